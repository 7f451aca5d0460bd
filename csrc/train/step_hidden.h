/* CBOW's step: a few hidden vectors, each against targets of its own and all against the noise. */

/* Leaves the score of each node of the paths spread over the lanes of its vector in `sums`. */
INLINE void score_paths(W2VHidden s, long k, const int vecs) {
    for (long w = 0, j = 0; w < s.count; w++) {
        vec hidden[8];
        UNROLL for (int v = 0; v < vecs; v++) hidden[v] = load(STORED(s.hidden[w]) + k + v);
        for (; j < s.path_ends[w]; j++) {
            const stored *row = STORED(s.targets[j]) + k;
            HOLD_POINTER(row);
            vec sum = k ? ROW(s.sums)[j] : (vec){0};
            UNROLL for (int v = 0; v < vecs; v++) sum += hidden[v] * load(row + v);
            ROW(s.sums)[j] = sum;
        }
    }
}

/* By now `sums` begins with the gradients. */
INLINE void update_paths(W2VHidden s, W2VRow *const *errors, long k, const int vecs) {
    for (long w = 0, j = 0; w < s.count; w++) {
        vec hidden[8], error[8] = {0};
        UNROLL for (int v = 0; v < vecs; v++) hidden[v] = load(STORED(s.hidden[w]) + k + v);
        for (; j < s.path_ends[w]; j++) {
            prefetch_vecs(STORED(s.targets[j + W2V_LOOKAHEAD]) + k, vecs);
            stored *row = STORED(s.targets[j]) + k;
            const vec gradient = splat(s.sums[j]);
            const uvec dither = dither_from(gradient);
            HOLD_POINTER(row);
            UNROLL for (int v = 0; v < vecs; v++) {
                vec target = load(row + v);
                HOLD(target);
                error[v] += gradient * target;
                store(row + v, target + gradient * hidden[v], dither);
            }
        }
        UNROLL for (int v = 0; v < vecs; v++)
            store(STORED(errors[w]) + k + v, error[v], dither_from(error[0]));
        prefetch_vecs(STORED(s.hidden[w + s.count]) + k, vecs);
    }
}

/* Each window against its Huffman path. The errors overwrite the rows of `errors`. */
APART vec step_paths(const W2VHidden *s, W2VRow *const *errors, float rate) {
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
    W2VRow *const *negatives = s->targets + nodes + early;
    const Tile tile = {
        .inputs = s->hidden, .targets = negatives, .centres = negatives + last, .decays = s->decays,
        .input_count = s->count, .target_count = last, .labels = 1 << CENTRE, .vecs = VECS(s->width),
        .rate = rate, .shift = s->shift,
    };
    losses += step_tile(&tile, REPLACE_INPUT);
    for (int w = 0; uses_spares && w < s->count; w++) {
        stored *errors = STORED(s->hidden[w]);
        for (long k = 0; k < tile.vecs; k++) {
            const vec error = load(errors + k) + load(STORED(s->spares[w]) + k);
            store(errors + k, error, dither_from(error));
        }
    }
    return sum_lanes(losses);
}
