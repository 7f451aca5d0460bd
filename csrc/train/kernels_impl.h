/* The kernels of kernels.h, written once. The including file chooses a build from ../simd. */
#include <string.h>

#include "kernels.h"

#include "rows.h" /* before those that build on it */

#include "tiles.h"
#include "means.h"
#include "window_sums.h"

#include "step_hidden.h" /* after those that it builds on */

static TARGET void prefetch(float *const *rows, int count, int width) {
    for (int i = 0; i < count; i++) prefetch_vecs(ROW(rows[i]), 0, VECS(width));
}

static TARGET void exchange(const W2VExchange *e) {
    const long vecs = VECS(e->stride);
    const vec *axis = ROW(e->axis), curvatures = {e->along, e->across};
    vec *shared = ROW(e->shared), *own = ROW(e->own), *start = ROW(e->start);
    for (int r = 0; r < e->count; r++, shared += vecs, own += vecs, start += vecs) {
        prefetch_vecs(shared + 4 * vecs, 0, vecs);
        const vec kept = exp_negative(e->pairs[r] * curvatures);
        vec products = {0};
        for (long k = 0; k < vecs; k++) products += (shared[k] - start[k]) * axis[k];
        const float correction = (kept[0] - kept[1]) * sum_lanes(products);
        for (long k = 0; k < vecs; k++) {
            vec merged = own[k] + kept[1] * (shared[k] - start[k]) + correction * axis[k];
            shared[k] = own[k] = start[k] = merged;
        }
    }
}

static TARGET float fit(float *word, W2VScalars *word_scalars, float *context,
                        W2VScalars *context_scalars, int width, float target, float weight,
                        float rate) {
    const int vecs = VECS(width);
    vec parts[3] = {{0}, {0}, {0}};
    for (int k = 0; k < vecs; k++) {
        vec w = ROW(word)[k], c = ROW(context)[k];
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
    for (int k = 0; k < vecs; k++) {
        vec w = ROW(word)[k], c = ROW(context)[k];
        ROW(word)[k] = w - steps[0] * c;
        ROW(context)[k] = c - steps[1] * w;
    }
    return 0.5f * slope * error;
}

const W2VKernels THIS_BUILD(w2v_kernels) = {
    NAME, step_pairs, step_hidden, window_sums, gather, scatter, prefetch, exchange, fit,
};
