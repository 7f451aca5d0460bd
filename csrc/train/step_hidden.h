/* CBOW's step: a few hidden vectors, each against targets of its own and all against the noise. */

/* Leaves the score of each node of the paths spread over the lanes of its vector in `sums`. */
INLINE void score_paths(W2VHidden s, long k, const int vecs) {
    for (long w = 0, j = 0; w < s.count; w++) {
        vec hidden[8];
        UNROLL for (int v = 0; v < vecs; v++) hidden[v] = ROW(s.hidden[w])[k + v];
        for (; j < s.path_ends[w]; j++) {
            const vec *row = ROW(s.targets[j]) + k;
            HOLD_POINTER(row);
            vec sum = k ? ROW(s.sums)[j] : (vec){0};
            UNROLL for (int v = 0; v < vecs; v++) sum += hidden[v] * row[v];
            ROW(s.sums)[j] = sum;
        }
    }
}

/* By now `sums` begins with the gradients. */
INLINE void update_paths(W2VHidden s, float *const *errors, long k, const int vecs) {
    for (long w = 0, j = 0; w < s.count; w++) {
        vec hidden[8], error[8] = {0};
        UNROLL for (int v = 0; v < vecs; v++) hidden[v] = ROW(s.hidden[w])[k + v];
        for (; j < s.path_ends[w]; j++) {
            prefetch_vecs(ROW(s.targets[j + W2V_LOOKAHEAD]) + k, 0, vecs);
            vec *row = ROW(s.targets[j]) + k, gradient = splat(s.sums[j]);
            HOLD_POINTER(row);
            UNROLL for (int v = 0; v < vecs; v++) {
                vec target = row[v];
                HOLD(target);
                error[v] += gradient * target;
                row[v] = target + gradient * hidden[v];
            }
        }
        UNROLL for (int v = 0; v < vecs; v++) ROW(errors[w])[k + v] = error[v];
        prefetch_vecs(ROW(s.hidden[w + s.count]) + k, 0, vecs);
    }
}

/* Each window against its Huffman path. The errors overwrite the rows of `errors`. */
APART vec step_paths(const W2VHidden *s, float *const *errors, float rate) {
    const int nodes = s->path_ends[s->count - 1];
    FOR_EACH_STRETCH(s->width, score_paths, *s)
    vec losses = {0};
    for (int j = 0; j < nodes; j += LANES) {
        ivec labels;
        memcpy(&labels, s->labels + j, sizeof labels);
        vec *scores = ROW(s->sums + j);
        *scores = sum_each(ROW(s->sums) + j);
        const vec loss = logistic(scores, (labels & 1) != 0, rate);
        losses += (vec)((LANE_NUMBERS + j < nodes) & (ivec)loss);
    }
    FOR_EACH_STRETCH(s->width, update_paths, *s, errors)
    return losses;
}

static TARGET float step_hidden(const W2VHidden *s) {
    const float rate = stable_rate(s->hidden, s->count, s->width, s->rate);
    if (!s->negatives) return sum_lanes(step_paths(s, s->hidden, rate));

    /* The last tile, that of the centre words, replaces the hidden vectors. Where there are more
     * targets than it holds, their errors wait in the spare rows until then. */
    const int nodes = s->path_ends[s->count - 1], last = least(s->negatives, CENTRE);
    const int early = s->negatives - last, uses_spares = nodes || early;
    vec losses = {0};
    if (uses_spares) {
        const W2VPairs noise = {
            .inputs = s->hidden, .targets = s->targets + nodes, .labels = s->labels + nodes,
            .input_count = s->count, .target_count = early, .width = s->width, .rate = rate,
        };
        losses = step_paths(s, s->spares, rate); /* which clears them, where there are no paths */
        losses += step_tiles(&noise, ADD_TO_RESULT, s->spares, s->shift);
    }
    float *const *negatives = s->targets + nodes + early;
    const Tile tile = {
        .inputs = s->hidden, .targets = negatives, .centres = negatives + last, .decays = s->decays,
        .input_count = s->count, .target_count = last, .labels = 1 << CENTRE, .vecs = VECS(s->width),
        .rate = rate, .shift = s->shift,
    };
    losses += step_tile(&tile, REPLACE_INPUT);
    for (int w = 0; uses_spares && w < s->count; w++)
        for (long k = 0; k < tile.vecs; k++) ROW(s->hidden[w])[k] += ROW(s->spares[w])[k];
    return sum_lanes(losses);
}
