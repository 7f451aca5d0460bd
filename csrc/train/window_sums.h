/* CBOW's running sums: from input rows to hidden vectors, and from their errors back again. */

#define ROWS_AHEAD 12 /* how far past the window the row to prefetch is */

/* Sums vectors k..k+vecs of one half of every word's row. The halves seldom meet at the edge of a
 * vector, so the second begins with the vector in which they meet. */
INLINE void sum_stretch(const W2VWindowSums w, const int is_backward, const int is_second, long k,
                        const int vecs) {
    const int half = w.width / 2;
    const ivec is_of_first_half = LANE_NUMBERS < (k ? 0 : half % LANES);
    k += is_second * (half / LANES);
    const stored *zeros = STORED(w.zeros);
    W2VRow *const *table_rows = is_backward ? w.results : w.rows;
    const long lead = ROWS_AHEAD + (is_backward ? 0 : w.radius);
#define ROW_IF(condition, t) ((condition) ? STORED(w.rows[t]) + k : zeros)
    for (long start = 0, stop; start < w.count; start = stop) {
        stop = w.sentence_stops[start];
        vec sum[8] = {0};
        for (long t = start; t < start + w.radius && t < stop; t++)
            UNROLL for (int v = 0; v < vecs; v++) sum[v] += load(STORED(w.rows[t]) + k + v);

        const stored *before = zeros, *centre = STORED(w.rows[start]) + k;
        for (long t = start; t < stop; t++) {
            if (t + lead < w.count) prefetch_vecs(STORED(table_rows[t + lead]) + k, vecs);
            const stored *entering = ROW_IF(t + w.radius < stop, t + w.radius);
            const stored *leaving = ROW_IF(t - w.radius > start, t - w.radius - 1);
            const stored *after = ROW_IF(t + 1 < stop, t + 1);
            const stored *first = is_backward ? after : before;
            const stored *second = is_backward ? before : after;
            const vec window_gain = splat(w.window_gains[t]), gain = splat(w.neighbour_gains[t]);
            const vec keep = splat(w.keeps[t]);
            stored *place = STORED(w.results[t]) + k;
            const uvec dither = dither_from(sum[0] + window_gain);
            HOLD_POINTER(place);
            UNROLL for (int v = 0; v < vecs; v++) {
                sum[v] += load(entering + v) - load(leaving + v);
                vec neighbour = load(is_second ? second + v : first + v);
                if (is_second && !v) neighbour = pick(is_of_first_half, load(first), neighbour);
                vec result = gain * neighbour;
                if (is_backward) result += keep * load(place + v);
                store(place + v, result + window_gain * (sum[v] - load(centre + v)), dither);
            }
            before = centre, centre = after;
        }
    }
}

INLINE void sum_halves(const W2VWindowSums *w, const int is_backward) {
    const long first = w->width / 2 / LANES * LANES;
    FOR_EACH_STRETCH(first, sum_stretch, *w, is_backward, 0)
    FOR_EACH_STRETCH(w->width - first, sum_stretch, *w, is_backward, 1)
}

static TARGET void window_sums(const W2VWindowSums *w) {
    if (w->is_backward)
        sum_halves(w, 1);
    else
        sum_halves(w, 0);
}
