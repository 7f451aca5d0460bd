/* The kernels of kernels.h, written once. The including file chooses a build from ../simd. */
#include <string.h>

#include "kernels.h"

#include "stored.h" /* these two before those that build on them */
#include "rows.h"

#include "tiles.h"
#include "means.h"
#include "window_sums.h"

#include "step_hidden.h" /* after those that it builds on */

static TARGET void prefetch(W2VRow *const *rows, int count, int width) {
    for (int i = 0; i < count; i++) prefetch_vecs(STORED(rows[i]), VECS(width));
}

static TARGET void exchange(const W2VExchange *e) {
    const long vecs = VECS(e->stride);
    const vec *axis = ROW(e->axis), curvatures = {e->along, e->across};
    stored *shared = STORED(e->shared), *own = STORED(e->own), *start = STORED(e->start);
    for (int r = 0; r < e->count; r++, shared += vecs, own += vecs, start += vecs) {
        prefetch_vecs(shared + 4 * vecs, vecs);
        const vec kept = exp_negative(e->pairs[r] * curvatures);
        vec products = {0};
        for (long k = 0; k < vecs; k++) products += (load(shared + k) - load(start + k)) * axis[k];
        const float correction = (kept[0] - kept[1]) * sum_lanes(products);
        for (long k = 0; k < vecs; k++) {
            const vec theirs = load(shared + k) - load(start + k);
            const vec merged = load(own + k) + kept[1] * theirs + correction * axis[k];
            shared[k] = own[k] = start[k] = rounded(merged, dither_from(merged));
        }
    }
}

static TARGET float product(const W2VRow *first, const W2VRow *second, int width) {
    vec sums = {0};
    for (long k = 0; k < VECS(width); k++) sums += load(STORED(first) + k) * load(STORED(second) + k);
    return sum_lanes(sums);
}

INLINE void read_vec(const W2VRow *row, float *floats, long first, long count) {
    stored numbers = {0};
    memcpy(&numbers, row + first * sizeof numbers[0], count * sizeof numbers[0]);
    const vec wide = load(&numbers);
    memcpy(floats + first, &wide, count * sizeof(float));
}

static TARGET void read_row(const W2VRow *row, float *floats, int width) {
    long first = 0;
    for (; first + LANES <= width; first += LANES) read_vec(row, floats, first, LANES);
    read_vec(row, floats, first, width - first);
}

INLINE void write_vec(W2VRow *row, const float *floats, long first, long count) {
    vec wide = {0};
    memcpy(&wide, floats + first, count * sizeof(float));
    const stored numbers = rounded(wide, (uvec){0} + (1 << (EXTRA_BITS - 1)));
    memcpy(row + first * sizeof numbers[0], &numbers, count * sizeof numbers[0]);
}

static TARGET void write_row(W2VRow *row, const float *floats, int width) {
    long first = 0;
    for (; first + LANES <= width; first += LANES) write_vec(row, floats, first, LANES);
    write_vec(row, floats, first, width - first);
}

static TARGET float fit(W2VRow *word, W2VScalars *word_scalars, W2VRow *context,
                        W2VScalars *context_scalars, int width, float target, float weight,
                        float rate) {
    const int vecs = VECS(width);
    vec parts[3] = {{0}, {0}, {0}};
    for (int k = 0; k < vecs; k++) {
        vec w = load(STORED(word) + k), c = load(STORED(context) + k);
        parts[0] += c * c;
        parts[1] += w * w;
        parts[2] += w * c;
    }
    vec sums = sum_quads(sum_four(parts, 3));
    float error = sums[2] + word_scalars->bias + context_scalars->bias - target;
    float slope = weight * error, squared = W2V_ADAGRAD_GAIN * slope * slope;

    float squares[4] = {word_scalars->row_squares += squared / width * sums[0],
                        context_scalars->row_squares += squared / width * sums[1],
                        word_scalars->bias_squares += squared,
                        context_scalars->bias_squares += squared};
    float steps[4];
    for (int i = 0; i < 4; i++) steps[i] = rate * slope / __builtin_sqrtf(squares[i]);
    word_scalars->bias -= steps[2];
    context_scalars->bias -= steps[3];
    const uvec dither = dither_from(splat(slope));
    for (int k = 0; k < vecs; k++) {
        vec w = load(STORED(word) + k), c = load(STORED(context) + k);
        store(STORED(word) + k, w - steps[0] * c, dither);
        store(STORED(context) + k, c - steps[1] * w, dither);
    }
    return 0.5f * slope * error;
}

const W2VKernels KERNELS = {
    NAME, step_pairs, step_hidden, window_sums, gather, scatter, prefetch, exchange, product,
    read_row, write_row, fit,
};
