/* What the kernels of training share: walking along rows, and the bound on a step's rate. */

/* Rows are taken in stretches of up to 8 vectors, which stay in registers. This calls
 * `function(..., k, vecs)` for each: `k` is its first vector, and `vecs` is a constant. */
#define FOR_EACH_STRETCH(width, function, ...) \
    for (long k = 0; k < VECS(width); k += 8) { \
        WITH_CONSTANT(VECS(width) - k, 8, function, __VA_ARGS__, k) \
    }

INLINE void square_sum(W2VRow *const *rows, int count, vec *squares, long k, const int vecs) {
    vec sum[8];
    UNROLL for (int v = 0; v < vecs; v++) sum[v] = load(STORED(rows[0]) + k + v);
    for (long i = 1; i < count; i++) {
        const stored *row = STORED(rows[i]) + k;
        HOLD_POINTER(row);
        UNROLL for (int v = 0; v < vecs; v++) sum[v] += load(row + v);
    }
    UNROLL for (int v = 0; v < vecs; v++) *squares += sum[v] * sum[v];
}

/* The rate, or the highest at which these inputs cannot push a target past where they want it.
 *
 * The inputs all push at once, and none sees the others' changes. Where they are alike, as in a run
 * of one token, the target overshoots and grows long. A long row makes its partners overshoot in
 * turn, until all are noise. Along the inputs' common direction the loss's curvature is at most
 * |their sum|^2 / count, times the sigmoid's steepest slope. Prose seldom comes near this bound. */
INLINE float stable_rate(W2VRow *const *inputs, int count, int width, float rate) {
    const float steepest_slope = 0.25f;
    vec squares = {0};
    FOR_EACH_STRETCH(width, square_sum, inputs, count, &squares)
    const float curvature = steepest_slope * sum_lanes(squares);
    /* A branch, since the step can then go on before the sum is known. */
    return __builtin_expect(rate * curvature > count, 0) ? count / curvature : rate;
}
