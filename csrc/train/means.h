/* The gather and scatter of subwords. */

INLINE void gather_stretch(float *const *rows, float *const *ahead, int count, vec *mean, vec *copy,
                           long k, const int vecs) {
    vec sum[8] = {0};
    for (long i = 0; i < count; i++) {
        prefetch_vecs(ROW(ahead[i]) + k, 0, vecs);
        const vec *row = ROW(rows[i]) + k;
        HOLD_POINTER(row);
        UNROLL for (int v = 0; v < vecs; v++) sum[v] += row[v];
    }
    UNROLL for (int v = 0; v < vecs; v++) mean[k + v] = copy[k + v] = sum[v] * (1.0f / count);
}

static TARGET void gather(float *const *rows, float *const *ahead, int count, int width, float *mean,
                          float *copy) {
    FOR_EACH_STRETCH(width, gather_stretch, rows, ahead, count, ROW(mean), ROW(copy))
}

INLINE void scatter_stretch(float *const *rows, float *const *ahead, const float *shares, int count,
                            const vec *mean, const vec *copy, long k, const int vecs) {
    vec change[8];
    UNROLL for (int v = 0; v < vecs; v++) change[v] = mean[k + v] - copy[k + v];
    for (long i = 0; i < count; i++) {
        prefetch_vecs(ROW(ahead[i]) + k, 0, vecs);
        vec *row = ROW(rows[i]) + k, share = splat(shares[i]);
        HOLD_POINTER(row);
        UNROLL for (int v = 0; v < vecs; v++) row[v] += share * change[v];
    }
}

static TARGET void scatter(float *const *rows, float *const *ahead, const float *shares, int count,
                           int width, const float *mean, const float *copy) {
    FOR_EACH_STRETCH(width, scatter_stretch, rows, ahead, shares, count, ROW(mean), ROW(copy))
}
