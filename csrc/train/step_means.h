/* Means of rows: CBOW's step, and the gather and scatter of subwords. */

/* Rows are taken in stretches of up to 8 vectors, which stay in registers. This calls
 * `function(..., k, vecs)` for each: `k` is its first vector, and `vecs` is a constant. */
#define FOR_EACH_STRETCH(width, function, ...) \
    for (long k = 0; k < VECS(width); k += 8) { \
        switch (VECS(width) - k) { \
        case 1: function(__VA_ARGS__, k, 1); break; \
        case 2: function(__VA_ARGS__, k, 2); break; \
        case 3: function(__VA_ARGS__, k, 3); break; \
        case 4: function(__VA_ARGS__, k, 4); break; \
        case 5: function(__VA_ARGS__, k, 5); break; \
        case 6: function(__VA_ARGS__, k, 6); break; \
        case 7: function(__VA_ARGS__, k, 7); break; \
        default: function(__VA_ARGS__, k, 8); \
        } \
    }

/* A window's context, or any other rows as the context of a centre that follows them. */
#define CONTEXT_ROW(rows, window, i) ROW((rows)[(i) + ((i) >= (window).centre)])
#define ALL_OF(count) ((W2VWindow){0, count, count, 0})

INLINE void average(float *const *rows, W2VWindow window, vec *mean, long k, const int vecs) {
    UNROLL for (int v = 0; v < vecs; v++) mean[v] = (vec){0};
    for (long i = window.first; i < window.last; i++) {
        const vec *row = CONTEXT_ROW(rows, window, i) + k;
        HOLD_POINTER(row);
        UNROLL for (int v = 0; v < vecs; v++) mean[v] += row[v];
    }
    UNROLL for (int v = 0; v < vecs; v++) mean[v] *= 1.0f / (window.last - window.first);
}

INLINE void add_to_each(float *const *rows, W2VWindow window, const vec *change, long k,
                        const int vecs) {
    for (long i = window.first; i < window.last; i++) {
        vec *row = CONTEXT_ROW(rows, window, i) + k;
        HOLD_POINTER(row);
        UNROLL for (int v = 0; v < vecs; v++) row[v] += change[v];
    }
}

INLINE void gather_stretch(float *const *rows, int count, vec *mean, vec *copy, long k,
                           const int vecs) {
    vec found[8];
    average(rows, ALL_OF(count), found, k, vecs);
    UNROLL for (int v = 0; v < vecs; v++) mean[k + v] = copy[k + v] = found[v];
}

static TARGET void gather(float *const *rows, int count, int width, float *mean, float *copy) {
    FOR_EACH_STRETCH(width, gather_stretch, rows, count, ROW(mean), ROW(copy))
}

INLINE void scatter_stretch(float *const *rows, int count, const vec *mean, const vec *copy,
                            float share, long k, const int vecs) {
    vec change[8];
    UNROLL for (int v = 0; v < vecs; v++) change[v] = share * (mean[k + v] - copy[k + v]);
    add_to_each(rows, ALL_OF(count), change, k, vecs);
}

static TARGET void scatter(float *const *rows, int count, int width, const float *mean,
                           const float *copy, float share) {
    FOR_EACH_STRETCH(width, scatter_stretch, rows, count, ROW(mean), ROW(copy), share)
}

INLINE long targets_end(W2VMeans s, int w) {
    return w + 1 < s.window_count ? s.windows[w].targets_end : s.targets_stop;
}

/* How much of a row ahead is prefetched while scoring; the update does the rest. With narrower vectors,
 * scoring has no loads to spare. */
#define FETCHED_EARLY(vecs) (LANES == 16 ? (vecs) / 2 : 0)

/* Keeps the means, and leaves each target's score spread over the lanes of its vector in `sums`. */
INLINE void score_stretch(W2VMeans s, long k, const int vecs) {
    long j = s.targets_start;
    for (int w = 0; w < s.window_count; w++) {
        vec mean[8], *kept = ROW(s.means) + w * VECS(s.width) + k;
        average(s.inputs, s.windows[w], mean, k, vecs);
        UNROLL for (int v = 0; v < vecs; v++) kept[v] = mean[v];
        for (const long end = targets_end(s, w); j < end; j++) {
            prefetch_vecs(ROW(s.targets[j + W2V_LOOKAHEAD]) + k, 0, FETCHED_EARLY(vecs));
            const vec *row = ROW(s.targets[j]) + k;
            HOLD_POINTER(row);
            vec *total = ROW(s.sums) + (j - s.targets_start), sum = k ? *total : (vec){0};
            UNROLL for (int v = 0; v < vecs; v++) sum += mean[v] * row[v];
            *total = sum;
        }
    }
}

/* By now `sums` begins with the gradients. */
INLINE void update_stretch(W2VMeans s, long k, const int vecs) {
    long j = s.targets_start;
    for (int w = 0; w < s.window_count; w++) {
        vec mean[8], change[8] = {0}, *kept = ROW(s.means) + w * VECS(s.width) + k;
        UNROLL for (int v = 0; v < vecs; v++) mean[v] = kept[v];
        for (const long end = targets_end(s, w); j < end; j++) {
            prefetch_vecs(ROW(s.targets[j + W2V_LOOKAHEAD]) + k, FETCHED_EARLY(vecs), vecs);
            vec *row = ROW(s.targets[j]) + k, gradient = splat(s.sums[j - s.targets_start]);
            HOLD_POINTER(row);
            UNROLL for (int v = 0; v < vecs; v++) {
                vec target = row[v];
                HOLD(target);
                change[v] += gradient * target;
                row[v] = target + gradient * mean[v];
            }
        }
        prefetch_vecs(ROW(s.upcoming[w]) + k, 0, vecs);
        add_to_each(s.inputs, s.windows[w], change, k, vecs);
    }
}

static TARGET float step_means(const W2VMeans *s) {
    FOR_EACH_STRETCH(s->width, score_stretch, *s)
    const int targets = s->targets_stop - s->targets_start;
    vec losses = {0}, signs;
    for (int j = 0; j < targets; j += LANES) {
        memcpy(&signs, s->signs + s->targets_start + j, sizeof signs);
        vec *scores = ROW(s->sums + j);
        *scores = sum_each(ROW(s->sums) + j);
        losses += (vec)((LANE_NUMBERS + j < targets) & (ivec)logistic(scores, signs, s->rate));
    }
    FOR_EACH_STRETCH(s->width, update_stretch, *s)
    return sum_lanes(losses);
}
