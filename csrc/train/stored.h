/* Rows as they are stored: float32, or float16 where the including file defines W2V_FLOAT16.
 *
 * The kernels `load` a vector, work in float32, and `store` it with a dither. To the nearest
 * float16, a change of under a 4,000th of a number would be lost every time, as most are at a low
 * rate. So a number is rounded up or down at random, and is right on average.
 */

typedef unsigned uvec __attribute__((vector_size(4 * LANES), may_alias));

#define EXTRA_BITS 13 /* that a float32's fraction has beyond a float16's */

#ifndef W2V_FLOAT16

#define KERNELS THIS_BUILD(w2v_float32_kernels)
typedef vec stored;

INLINE vec load(const stored *place) { return *place; }

INLINE stored rounded(vec numbers, uvec dither) { return numbers; }

#else

#define KERNELS THIS_BUILD(w2v_float16_kernels)
typedef unsigned short stored __attribute__((vector_size(2 * LANES), may_alias));

#include "float16.h"

INLINE vec load(const stored *place) { return widened(*place); }

INLINE stored rounded(vec numbers, uvec dither) { return truncated((vec)((uvec)numbers + dither)); }

#endif

#define STORED(row) ((stored *)(row))
#define LINE_STORED (64 / (int)sizeof(stored)) /* in a cache line */

INLINE void store(stored *place, vec numbers, uvec dither) { *place = rounded(numbers, dither); }

/* Random extra bits, hashed from any numbers that differ from one use to the next. So there is no
 * state, and the same step gives the same bytes on any thread. */
INLINE uvec dither_from(vec noise) {
    return (uvec)noise * ((uvec)(2 * LANE_NUMBERS + 1) * 0x9E3779B1u) >> (32 - EXTRA_BITS);
}

/* Starts to fetch vectors 0..vecs of a row, for writing. Too many at once queue up and stall. */
INLINE void prefetch_vecs(const stored *row, long vecs) {
    for (long v = 0; v < vecs; v += LINE_STORED) __builtin_prefetch(row + v, 1);
    if (LINE_STORED > LINE_VECS) __builtin_prefetch(row + vecs - 1, 1); /* it may start mid-line */
}

/* Called for each k, this fetches the rows whole, and about as many lines at every call. */
INLINE void prefetch_in_turn(W2VRow *const *rows, const int count, long k) {
    UNROLL for (int turn = 0; turn < LINE_STORED; turn++) {
        if ((k & (LINE_STORED - 1)) != turn) continue;
        UNROLL for (int i = turn; i < count; i += LINE_STORED)
            __builtin_prefetch(STORED(rows[i]) + k, 1);
    }
}
