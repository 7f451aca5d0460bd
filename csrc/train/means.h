/* The gather and scatter of subwords. */

INLINE void gather_stretch(W2VRow *const *rows, W2VRow *const *ahead, int count, stored *mean,
                           stored *copy, long k, const int vecs) {
    vec sum[8] = {0};
    for (long i = 0; i < count; i++) {
        prefetch_vecs(STORED(ahead[i]) + k, vecs);
        const stored *row = STORED(rows[i]) + k;
        HOLD_POINTER(row);
        UNROLL for (int v = 0; v < vecs; v++) sum[v] += load(row + v);
    }
    const uvec dither = dither_from(sum[0]);
    UNROLL for (int v = 0; v < vecs; v++)
        mean[k + v] = copy[k + v] = rounded(sum[v] * (1.0f / count), dither);
}

static TARGET void gather(W2VRow *const *rows, W2VRow *const *ahead, int count, int width,
                          W2VRow *mean, W2VRow *copy) {
    FOR_EACH_STRETCH(width, gather_stretch, rows, ahead, count, STORED(mean), STORED(copy))
}

INLINE void scatter_stretch(W2VRow *const *rows, W2VRow *const *ahead, const float *shares,
                            float first_keep, int count, const stored *mean, const stored *copy,
                            long k, const int vecs) {
    vec change[8];
    UNROLL for (int v = 0; v < vecs; v++) change[v] = load(mean + k + v) - load(copy + k + v);
    for (long i = 0; i < count; i++) {
        prefetch_vecs(STORED(ahead[i]) + k, vecs);
        stored *row = STORED(rows[i]) + k;
        const vec share = splat(shares[i]), keep = splat(i ? 1.0f : first_keep);
        const uvec dither = dither_from(load(row) + change[0]);
        HOLD_POINTER(row);
        UNROLL for (int v = 0; v < vecs; v++)
            store(row + v, keep * load(row + v) + share * change[v], dither);
    }
}

static TARGET void scatter(W2VRow *const *rows, W2VRow *const *ahead, const float *shares,
                           float first_keep, int count, int width, const W2VRow *mean,
                           const W2VRow *copy) {
    FOR_EACH_STRETCH(width, scatter_stretch, rows, ahead, shares, first_keep, count, STORED(mean),
                     STORED(copy))
}
