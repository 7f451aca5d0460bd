/* Skip-gram's step: each of a few input rows against each of a few target rows. */

/* A tile is two inputs against a block's targets. Its scores fill 16 places, 8 for each input. */
#define TILE 16
#define TILE_VECS (TILE / LANES)
#define PER_INPUT 8

/* Vectors of each row that an update holds at once: only AVX-512 has the registers for two. */
#define SLICES (LANES == 16 ? 2 : 1)

typedef union {
    vec vecs[TILE_VECS];
    float places[TILE];
} Tile;

/* The signs of the targets that vector `v` of a tile holds. */
INLINE vec tile_signs(const float *signs, int v) {
    vec loaded;
#if LANES == 16
    (void)v;
    typedef float half __attribute__((vector_size(32)));
    half eight;
    memcpy(&eight, signs, sizeof eight);
    loaded = (vec){eight[0], eight[1], eight[2], eight[3], eight[4], eight[5], eight[6], eight[7],
                   eight[0], eight[1], eight[2], eight[3], eight[4], eight[5], eight[6], eight[7]};
#else
    memcpy(&loaded, signs + v * LANES % PER_INPUT, sizeof loaded);
#endif
    return loaded;
}

/* Scores `inputs` (1 or 2) rows against `targets` rows. Both counts are constants wherever this is
 * inlined, so the sums stay in registers and are reduced together. */
INLINE void score_tile(float *const *in, const int inputs, float *const *out, const int targets,
                       int vecs, Tile *scores) {
    vec sums[2][W2V_BLOCK_TARGETS];
    UNROLL for (int i = 0; i < inputs; i++)
        UNROLL for (int j = 0; j < targets; j++) sums[i][j] = ROW(in[i])[0] * ROW(out[j])[0];
    for (int k = 1; k < vecs; k++) {
        UNROLL for (int j = 0; j < targets; j++) {
            vec target = ROW(out[j])[k];
            HOLD(target);
            UNROLL for (int i = 0; i < inputs; i++) sums[i][j] += ROW(in[i])[k] * target;
        }
    }
    vec quads[4];
    UNROLL for (int i = 0; i < 2; i++) {
        const vec *own = sums[i < inputs ? i : 0];
        quads[2 * i] = sum_four(own, targets);
        quads[2 * i + 1] = targets > 4 ? sum_four(own + 4, targets - 4) : quads[2 * i];
    }
#if LANES == 16
    scores->vecs[0] = fold_quads(fold_quads(quads[0], quads[1]), fold_quads(quads[2], quads[3]));
#elif LANES == 8
    UNROLL for (int i = 0; i < 2; i++) scores->vecs[i] = fold_quads(quads[2 * i], quads[2 * i + 1]);
#else
    UNROLL for (int v = 0; v < 4; v++) scores->vecs[v] = quads[v];
#endif
}

/* Turns the scores of `inputs` inputs into gradients, and returns the pairs' losses. */
INLINE vec to_gradients(vec *scores, int inputs, const int targets, const float *signs, float rate) {
    vec losses = {0};
    for (int v = 0; v * LANES < inputs * PER_INPUT; v++) {
        ivec place = LANE_NUMBERS + v * LANES;
        ivec real = ((place & (PER_INPUT - 1)) < targets) & (place < inputs * PER_INPUT);
        losses += (vec)(real & (ivec)logistic(scores + v, tile_signs(signs, v), rate));
    }
    return losses;
}

/* Updates `slices` vectors of every row from vector k on, with the targets in registers. */
INLINE void update_slices(float *const *in, float *const *sinks, int inputs, float *const *out,
                          const int targets, const float *gradients, int k, const int slices) {
    vec target[W2V_BLOCK_TARGETS][2], change[W2V_BLOCK_TARGETS][2];
    UNROLL for (int j = 0; j < targets; j++)
        UNROLL for (int s = 0; s < slices; s++) {
            target[j][s] = ROW(out[j])[k + s];
            change[j][s] = (vec){0};
        }
    int i = 0;
    do {
        vec *row = ROW(in[i]) + k, *sink = ROW(sinks[i]) + k, before[2], after[2];
        UNROLL for (int s = 0; s < slices; s++) before[s] = row[s], after[s] = sink[s];
        UNROLL for (int j = 0; j < targets; j++) {
            vec gradient = splat(gradients[i * PER_INPUT + j]);
            UNROLL for (int s = 0; s < slices; s++) {
                after[s] += gradient * target[j][s];
                change[j][s] += gradient * before[s];
            }
        }
        UNROLL for (int s = 0; s < slices; s++) sink[s] = after[s];
    } while (++i < inputs);
    /* Added to memory, not to `target`: a row may be here twice, or in another thread. */
    UNROLL for (int j = 0; j < targets; j++)
        UNROLL for (int s = 0; s < slices; s++) ROW(out[j])[k + s] += change[j][s];
}

INLINE vec step_block(float *const *in, float *const *sinks, int inputs,
                      float *const *targets_and_ahead, const int targets, const float *signs,
                      const float *upcoming, int vecs, float rate) {
    float *out[W2V_BLOCK_TARGETS], *const *ahead = targets_and_ahead + W2V_LOOKAHEAD;
    UNROLL for (int j = 0; j < targets; j++) out[j] = targets_and_ahead[j];

    /* Rows are prefetched whole, which is quickest from another core's cache, but one at a time. */
    Tile tiles[(W2V_BLOCK_INPUTS + 1) / 2];
    int i = 0, fetched = 0;
    for (; i + 2 <= inputs; i += 2) {
        if (fetched < targets) prefetch_vecs(ROW(ahead[fetched++]), 0, vecs);
        score_tile(in + i, 2, out, targets, vecs, tiles + i / 2);
    }
    prefetch_vecs(ROW(upcoming), 0, vecs);
    if (i < inputs) score_tile(in + i, 1, out, targets, vecs, tiles + i / 2);
    vec losses = to_gradients((vec *)tiles, inputs, targets, signs, rate);

    int k = 0;
    for (; k + SLICES <= vecs; k += SLICES) {
        if (fetched < targets) prefetch_vecs(ROW(ahead[fetched++]), 0, vecs);
        update_slices(in, sinks, inputs, out, targets, (float *)tiles, k, SLICES);
    }
    if (k < vecs) update_slices(in, sinks, inputs, out, targets, (float *)tiles, k, 1);
    while (fetched < targets) prefetch_vecs(ROW(ahead[fetched++]), 0, vecs);
    return losses;
}

/* Each input's change is added to its row of `sinks`. */
INLINE vec step_blocks(const W2VPairs *s, float *const *sinks) {
    const int vecs = VECS(s->width);
    vec losses = {0};
    for (int i = 0; i < s->input_count; i += W2V_BLOCK_INPUTS) {
        int inputs = s->input_count - i < W2V_BLOCK_INPUTS ? s->input_count - i : W2V_BLOCK_INPUTS;
        for (int j = 0; j < s->target_count; j += W2V_BLOCK_TARGETS) {
#define BLOCK(count) \
    losses += step_block(s->inputs + i, sinks + i, inputs, s->targets + j, count, s->signs + j, \
                         s->upcoming, vecs, s->rate); \
    break
            switch (s->target_count - j) {
            case 1: BLOCK(1);
            case 2: BLOCK(2);
            case 3: BLOCK(3);
            case 4: BLOCK(4);
            case 5: BLOCK(5);
            default: BLOCK(6);
            }
        }
    }
    return losses;
}

static TARGET float step_pairs(const W2VPairs *s) { return sum_lanes(step_blocks(s, s->inputs)); }
