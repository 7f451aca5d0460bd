/* CBOW's running sums: from input rows to hidden vectors, and from their errors back again. */

#define ROWS_AHEAD 8 /* how far past the window the row to prefetch is */

/* Sums vectors k..k+vecs of every word, from vector `offset` on. Their neighbour is `side` words
 * away, except in the first `other_lanes` lanes, which are still of the row's other half. */
INLINE void sum_stretch(const W2VWindowSums w, const int adds, long offset, long side,
                        int other_lanes, long k, const int vecs) {
    k += offset;
    const ivec is_other = LANE_NUMBERS < (k == offset ? other_lanes : 0);
    const long fetched = k ? vecs : VECS(w.width); /* whole rows come quickest from far away */
    const vec *zeros = ROW(w.zeros);
#define ROW_IF(condition, t) ((condition) ? ROW(w.rows[t]) + k : zeros)
    for (long start = 0, stop; start < w.count; start = stop) {
        stop = w.sentence_stops[start];
        vec sum[8] = {0};
        for (long t = start; t < start + w.radius && t < stop; t++)
            UNROLL for (int v = 0; v < vecs; v++) sum[v] += ROW(w.rows[t])[k + v];

        for (long t = start; t < stop; t++) {
            const long ahead = t + ROWS_AHEAD + (adds ? 0 : w.radius);
            if (ahead < w.count) prefetch_vecs(ROW((adds ? w.results : w.rows)[ahead]), k, k + fetched);
            const vec *entering = ROW_IF(t + w.radius < stop, t + w.radius);
            const vec *leaving = ROW_IF(t - w.radius > start, t - w.radius - 1);
            const vec *neighbour = ROW_IF(t + side >= start && t + side < stop, t + side);
            const vec *other = ROW_IF(t - side >= start && t - side < stop, t - side);
            const vec *centre = ROW(w.rows[t]) + k;
            const vec window_gain = splat(w.window_gains[t]), gain = splat(w.neighbour_gains[t]);
            vec *place = ROW(w.results[t]) + k;
            UNROLL for (int v = 0; v < vecs; v++) {
                sum[v] += entering[v] - leaving[v];
                vec result = gain * (v ? neighbour[v] : pick(is_other, other[0], neighbour[0]));
                if (adds) result += place[v];
                place[v] = result + window_gain * (sum[v] - centre[v]);
            }
        }
    }
}

INLINE void sum_halves(const W2VWindowSums *w, const int adds) {
    const long half = w->width / 2, middle = half / LANES;
    for (long is_second = 0; is_second < 2; is_second++) {
        const long side = is_second == w->is_backward ? -1 : 1;
        const long width = is_second ? w->width - middle * LANES : middle * LANES;
        FOR_EACH_STRETCH(width, sum_stretch, *w, adds, is_second * middle, side,
                         is_second * (half % LANES))
    }
}

static TARGET void window_sums(const W2VWindowSums *w) {
    if (w->adds)
        sum_halves(w, 1);
    else
        sum_halves(w, 0);
}
