/* `widened` turns float16 numbers into float32, and `truncated` turns them back, towards zero. */

#if LANES == 16 && !defined(W2V_EMULATE_AVX512)
#include <immintrin.h>

INLINE vec widened(stored numbers) { return (vec)_mm512_cvtph_ps((__m256i)numbers); }

INLINE stored truncated(vec numbers) {
    return (stored)_mm512_cvtps_ph((__m512)numbers, _MM_FROUND_TO_ZERO);
}

#elif LANES == 8
#include <immintrin.h>

INLINE vec widened(stored numbers) { return (vec)_mm256_cvtph_ps((__m128i)numbers); }

INLINE stored truncated(vec numbers) {
    stored narrow = (stored)_mm256_cvtps_ph((__m256)numbers, _MM_FROUND_TO_ZERO);
    HOLD(narrow); /* on AMD's CPUs, converting straight into memory takes twice as long */
    return narrow;
}

#elif LANES == 4 && defined(__aarch64__)
#include <arm_neon.h>

INLINE vec widened(stored numbers) { return (vec)vcvt_f32_f16((float16x4_t)numbers); }

INLINE stored truncated(vec numbers) {
    return (stored)vcvt_f16_f32((float32x4_t)((uvec)numbers & ~0u << EXTRA_BITS));
}

#else /* SSE2 has no such instructions */

#define EXPONENT_GAP ((127 - 15) << 23)
#define LEAST_NORMAL 0x1p-14f /* below this, a float16 is a count of 2^-24 */

INLINE vec widened(stored numbers) {
    const ivec bits = __builtin_convertvector(numbers, ivec), size = bits & 0x7FFF;
    const ivec is_not_finite = size >= 0x7C00;
    const vec normal = (vec)((size << EXTRA_BITS) + EXPONENT_GAP + (is_not_finite & EXPONENT_GAP));
    const vec tiny = __builtin_convertvector(size, vec) * 0x1p-24f;
    return (vec)((uvec)pick(tiny < LEAST_NORMAL, tiny, normal) | (uvec)(bits ^ size) << 16);
}

INLINE stored truncated(vec numbers) {
    const vec size = (vec)((ivec)numbers & 0x7FFFFFFF);
    const ivec is_tiny = size < LEAST_NORMAL, fits = size < 0x1p16f;
    const ivec tiny = __builtin_convertvector(pick(is_tiny, size, splat(0)) * 0x1p24f, ivec);
    const ivec normal = ((ivec)size - EXPONENT_GAP) >> EXTRA_BITS;
    const ivec bits = tiny | (normal & fits & ~is_tiny) | (0x7C00 & ~fits);
    return __builtin_convertvector(bits | ((ivec)numbers >> 16 & 0x8000), stored);
}

#endif
