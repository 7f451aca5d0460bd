/* A vector of LANES floats, and the little that the compiler's vector extension lacks. */

#define INLINE static inline __attribute__((always_inline)) TARGET
#define APART static __attribute__((noinline)) TARGET

#define ROW(pointer) ((vec *)(pointer))
#define VECS(width) (((width) + LANES - 1L) / LANES) /* in a row */
#define LINE_VECS (16 / LANES)                       /* in a cache line */

typedef float vec __attribute__((vector_size(4 * LANES), may_alias));
typedef int ivec __attribute__((vector_size(4 * LANES), may_alias));

#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#define UNROLL_TWICE _Pragma("clang loop unroll_count(2)")
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL_TWICE _Pragma("GCC unroll 2")
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

/* Shuffles are cheapest within a quad, four adjacent lanes, or of whole quads. */
#define QUAD(n) 4 * (n), 4 * (n) + 1, 4 * (n) + 2, 4 * (n) + 3
#define PAIRS(n) n, n + 2, LANES + n, LANES + n + 2
#if LANES == 16
#define LANE_NUMBERS ((ivec){QUAD(0), QUAD(1), QUAD(2), QUAD(3)})
#define ALTERNATE_LANES(odd) PAIRS(odd), PAIRS(4 + odd), PAIRS(8 + odd), PAIRS(12 + odd)
#define ALTERNATE_QUADS(odd) QUAD(odd), QUAD(2 + odd), QUAD(4 + odd), QUAD(6 + odd)
#elif LANES == 8
#define LANE_NUMBERS ((ivec){QUAD(0), QUAD(1)})
#define ALTERNATE_LANES(odd) PAIRS(odd), PAIRS(4 + odd)
#define ALTERNATE_QUADS(odd) QUAD(odd), QUAD(2 + odd)
#else
#define LANE_NUMBERS ((ivec){QUAD(0)})
#define ALTERNATE_LANES(odd) PAIRS(odd)
#define ALTERNATE_QUADS(odd) QUAD(odd)
#endif

/* Calls `function(..., n)`, where the constant n is `count`, or `most` (3 to 8) if that is less.
 * A case past `most` falls through to the last. */
#define WITH_CONSTANT(count, most, function, ...) \
    switch (count) { \
    case 1: function(__VA_ARGS__, 1); break; \
    case 2: function(__VA_ARGS__, 2); break; \
    case 3: function(__VA_ARGS__, 3); break; \
    case 4: if (most > 4) { function(__VA_ARGS__, 4); break; } \
    case 5: if (most > 5) { function(__VA_ARGS__, 5); break; } \
    case 6: if (most > 6) { function(__VA_ARGS__, 6); break; } \
    case 7: if (most > 7) { function(__VA_ARGS__, 7); break; } \
    default: function(__VA_ARGS__, most); \
    }

/* Keeps a value in a register. For AVX2, GCC would load or work it out again at each use. */
#if LANES == 8
#define HOLD(value) __asm__("" : "+x"(value))
#else
#define HOLD(value)
#endif

#if defined(__aarch64__) && !defined(__clang__)
#define GCC_FOR_NEON
#endif

#if LANES == 8 || defined(GCC_FOR_NEON)
#define HOLD_POINTER(pointer) __asm__("" : "+r"(pointer))
#else
#define HOLD_POINTER(pointer)
#endif

INLINE int least(int a, int b) { return a < b ? a : b; }

INLINE vec splat(float x) { return x - (vec){0}; }

INLINE vec splat_from(const float *place) {
    float x = *place;
#ifdef GCC_FOR_NEON /* whose load into every lane takes no offset, and so a register for each place */
    __asm__("" : "+w"(x));
#endif
    return splat(x);
}

INLINE vec pick(ivec mask, vec yes, vec no) {
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

INLINE vec fold_lanes(vec a, vec b) {
    return SHUFFLE(a, b, ALTERNATE_LANES(0)) + SHUFFLE(a, b, ALTERNATE_LANES(1));
}

INLINE vec fold_quads(vec a, vec b) {
    return SHUFFLE(a, b, ALTERNATE_QUADS(0)) + SHUFFLE(a, b, ALTERNATE_QUADS(1));
}

/* In each quad, lane i of the result is the sum of that quad of parts[i], for i below `count`. */
INLINE vec sum_four(const vec *parts, int count) {
    vec low = fold_lanes(parts[0], parts[count > 1]);
    return fold_lanes(low, count > 2 ? fold_lanes(parts[2], parts[2 + (count > 3)]) : low);
}

/* The first quad of the result is the sum of the quads. */
INLINE vec sum_quads(vec v) {
    UNROLL for (int lanes = 4; lanes < LANES; lanes *= 2) v = fold_quads(v, v);
    return v;
}

INLINE float sum_lanes(vec v) { return sum_quads(sum_four(&v, 1))[0]; }

/* The sums that LANES / 4 results of `sum_four` stand for, one after another. */
INLINE vec join_quads(const vec *quads) {
    if (LANES == 4) return quads[0];
    const vec low = fold_quads(quads[0], quads[LANES > 4]);
    return LANES == 8 ? low : fold_quads(low, fold_quads(quads[LANES / 8], quads[LANES / 4 - 1]));
}

/* Lane i of the result is the sum of parts[i]. */
INLINE vec sum_each(const vec *parts) {
    vec quads[LANES / 4];
    UNROLL for (int q = 0; q < LANES / 4; q++) quads[q] = sum_four(parts + 4 * q, 4);
    return join_quads(quads);
}

/* e^-x for x >= 0, to a relative 4e-6; it levels off at e^-40. */
INLINE vec exp_negative(vec x) {
    const float shift = 12582912.0f; /* 1.5 * 2^23: adding it rounds to an integer */
    vec power = pick(x < 40.0f, x, splat(40.0f)) * -1.44269504f;
    vec rounded = power + shift;
    vec f = power - (rounded - shift), f2 = f * f;
    vec fraction = (0.9999992f + 0.6931220f * f) + f2 * ((0.2402498f + 0.0559170f * f) + f2 * 0.0095605f);
    return (vec)((ivec)fraction + ((ivec)rounded << 23));
}

/* log(1 + x) for x from 0 to 1, to a relative 1e-4. */
INLINE vec log_one_plus(vec x) {
    vec x2 = x * x;
    return x * ((0.9999347f - 0.4967309f * x) + x2 * ((0.3051301f - 0.1556161f * x) + x2 * 0.0404629f));
}

/* Replaces scores with rate * (label - sigmoid(score)), and returns their log losses. */
INLINE vec logistic(vec *scores, ivec is_true, float rate) {
    /* The margin is the score, signed so that positive is right. With e = exp(-|margin|), the
     * error is sigmoid(-margin) and the loss is max(-margin, 0) + log(1 + e). */
    const ivec flip = ~is_true & (int)0x80000000;
    vec margin = (vec)((ivec)*scores ^ flip);
    vec size = (vec)((ivec)*scores & 0x7FFFFFFF), e = exp_negative(size);
    *scores = (vec)((ivec)(rate * pick(margin < 0.0f, splat(1.0f), e) / (1.0f + e)) ^ flip);
    return (size - margin) * 0.5f + log_one_plus(e);
}
