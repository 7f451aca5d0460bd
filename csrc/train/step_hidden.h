/* CBOW's step: a few hidden vectors, each against targets of its own and all against the noise. */

/* Leaves each own target's score spread over the lanes of its vector in `sums`. */
INLINE void score_stretch(W2VHidden s, long k, const int vecs) {
    for (long w = 0, j = 0; w < s.count; w++) {
        vec hidden[8];
        UNROLL for (int v = 0; v < vecs; v++)
            ROW(s.copies[w])[k + v] = hidden[v] = ROW(s.hidden[w])[k + v];
        for (; j < s.own_ends[w]; j++) {
            const vec *row = ROW(s.targets[j]) + k;
            HOLD_POINTER(row);
            vec sum = k ? ROW(s.sums)[j] : (vec){0};
            UNROLL for (int v = 0; v < vecs; v++) sum += hidden[v] * row[v];
            ROW(s.sums)[j] = sum;
        }
    }
}

/* By now `sums` begins with the gradients. */
INLINE void update_stretch(W2VHidden s, long k, const int vecs) {
    for (long w = 0, j = 0; w < s.count; w++) {
        vec hidden[8], error[8] = {0}, *place = ROW(s.hidden[w]) + k;
        UNROLL for (int v = 0; v < vecs; v++) hidden[v] = place[v];
        for (; j < s.own_ends[w]; j++) {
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
        UNROLL for (int v = 0; v < vecs; v++) place[v] = error[v];
        prefetch_vecs(ROW(s.hidden[w + s.count]) + k, 0, vecs);
    }
}

static TARGET float step_hidden(const W2VHidden *s) {
    const int own = s->own_ends[s->count - 1];
    FOR_EACH_STRETCH(s->width, score_stretch, *s)
    vec losses = {0}, signs;
    for (int j = 0; j < own; j += LANES) {
        memcpy(&signs, s->signs + j, sizeof signs);
        vec *scores = ROW(s->sums + j);
        *scores = sum_each(ROW(s->sums) + j);
        losses += (vec)((LANE_NUMBERS + j < own) & (ivec)logistic(scores, signs, s->rate));
    }
    FOR_EACH_STRETCH(s->width, update_stretch, *s)

    const W2VPairs noise = {s->copies, s->targets + own, s->signs + own, s->copies[0],
                            s->count,  s->negatives,     s->width,       s->rate};
    return sum_lanes(losses + step_blocks(&noise, s->hidden));
}
