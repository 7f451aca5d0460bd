/* CBOW's running sums: from input rows to hidden vectors, and from their errors back again. */

#define ROWS_AHEAD 6 /* how far past the window the row to prefetch is */

/* One word's part in the sums. Where a row is outside the sentence, zeros stand for it. */
typedef struct {
    const stored *entering, *leaving, *centre; /* the rows of the window's two ends and middle */
    const stored *ahead;
    stored *result;
    vec window_gain, neighbour_gain, keep;
    uvec dither;
} Slide;

/* Moves vector k of the window's sum on by a word, and stores that of the word's result. */
INLINE void slide_vec(const Slide s, const int is_backward, vec *sum, long k, vec neighbour) {
    __builtin_prefetch(s.ahead + k, 1);
    sum[k] += load(s.entering + k) - load(s.leaving + k);
    vec result = s.neighbour_gain * neighbour;
    if (is_backward) result += s.keep * load(s.result + k);
    store(s.result + k, result + s.window_gain * (sum[k] - load(s.centre + k)), s.dither);
}

/* The neighbour is the first half of one row and the second half of another. */
INLINE void slide_row(const Slide s, const int is_backward, vec *sum, int width,
                      const stored *first, const stored *second) {
    const long vecs = VECS(width), middle = width / 2 / LANES; /* in which the halves meet */
    const ivec is_first = LANE_NUMBERS < width / 2 % LANES;
    UNROLL_TWICE for (long k = 0; k < middle; k++)
        slide_vec(s, is_backward, sum, k, load(first + k));
    slide_vec(s, is_backward, sum, middle,
              pick(is_first, load(first + middle), load(second + middle)));
    UNROLL_TWICE for (long k = middle + 1; k < vecs; k++)
        slide_vec(s, is_backward, sum, k, load(second + k));
}

INLINE void sum_sentence(const W2VWindowSums w, const int is_backward, long start, long stop) {
    const stored *zeros = STORED(w.zeros);
#define ROW_IF(condition, rows, t) ((condition) ? STORED((rows)[t]) : zeros)
    vec sum[VECS(w.width)];
    for (long k = 0; k < VECS(w.width); k++) sum[k] = (vec){0};
    for (long t = start; t < start + w.radius && t < stop; t++)
        for (long k = 0; k < VECS(w.width); k++) sum[k] += load(STORED(w.rows[t]) + k);

    W2VRow *const *table_rows = is_backward ? w.results : w.rows;
    const long lead = ROWS_AHEAD + (is_backward ? 0 : w.radius);
    for (long t = start; t < stop; t++) {
        const Slide s = {
            .entering = ROW_IF(t + w.radius < stop, w.rows, t + w.radius),
            .leaving = ROW_IF(t - w.radius > start, w.rows, t - w.radius - 1),
            .centre = STORED(w.rows[t]),
            .ahead = ROW_IF(t + lead < w.count, table_rows, t + lead),
            .result = STORED(w.results[t]),
            .window_gain = splat(w.window_gains[t]),
            .neighbour_gain = splat(w.neighbour_gains[t]),
            .keep = splat(w.keeps[t]),
            .dither = dither_from(sum[0] + w.window_gains[t]),
        };
        const stored *before = ROW_IF(t > start, w.rows, t - 1);
        const stored *after = ROW_IF(t + 1 < stop, w.rows, t + 1);
        slide_row(s, is_backward, sum, w.width, is_backward ? after : before,
                  is_backward ? before : after);
    }
}

static TARGET void window_sums(const W2VWindowSums *w) {
    for (long start = 0; start < w->count; start = w->sentence_stops[start]) {
        if (w->is_backward)
            sum_sentence(*w, 1, start, w->sentence_stops[start]);
        else
            sum_sentence(*w, 0, start, w->sentence_stops[start]);
    }
}
