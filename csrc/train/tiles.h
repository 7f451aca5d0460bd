/* The one step of word2vec, on a tile: a few input rows against a few target rows. */

/* A tile has W2V_TILE_TARGETS scores for each input, one after another. */
#define PLACES(inputs) ((inputs) * W2V_TILE_TARGETS)
#define MOST_PLACES 64 /* a whole number of vectors of any build */
#define CENTRE (W2V_TILE_TARGETS - 1) /* the place of an input's own centre word, if it has one */

#define HELD_INPUTS 6 /* that an update has the registers for */
#define STRIP_QUADS 3  /* a strip is two inputs, whose scores fill three quads */

_Static_assert(PLACES(2) == 4 * STRIP_QUADS && PLACES(W2V_TILE_INPUTS) <= MOST_PLACES, "tile size");
_Static_assert(W2V_GROUP <= HELD_INPUTS && W2V_TILE_INPUTS <= 2 * HELD_INPUTS, "inputs a tile");

/* What becomes of an input's change. */
enum { ADD_TO_INPUT, ADD_TO_RESULT, REPLACE_INPUT /* in a tile with centres */ };

typedef struct {
    W2VRow *const *inputs;
    W2VRow *const *results; /* a row for each input */
    W2VRow *const *targets; /* shared by the inputs, and followed by those to prefetch */
    W2VRow *const *centres; /* a target of its own for each input */
    const float *decays;   /* the share by which each of those shrinks */
    int input_count, target_count;
    int labels; /* bit j is set where target j is a true one */
    long vecs;
    float rate, shift;
} Tile;

/* Scores `inputs` (1 or 2) rows from `first` on, and leaves their quads for `join_quads`. The
 * counts are constants wherever this is inlined, so the sums stay in registers. */
INLINE void score_strip(const Tile *t, int first, const int inputs, const int targets,
                       const int has_centres, vec *quads) {
    vec sums[PLACES(2)] = {0};
    const stored *in[2], *centres[2], *out[W2V_TILE_TARGETS];
    UNROLL for (int j = 0; j < targets; j++) out[j] = STORED(t->targets[j]);
    UNROLL for (int i = 0; i < inputs; i++) {
        in[i] = STORED(t->inputs[first + i]);
        if (has_centres) centres[i] = STORED(t->centres[first + i]);
    }
    for (long k = 0; k < t->vecs; k++) {
        if (has_centres) prefetch_in_turn(t->centres + first + W2V_LOOKAHEAD, inputs, k);
        vec input[2];
        UNROLL for (int i = 0; i < inputs; i++) {
            input[i] = load(in[i] + k);
            HOLD(input[i]);
            if (has_centres) sums[PLACES(i) + CENTRE] += input[i] * load(centres[i] + k);
        }
        UNROLL for (int j = 0; j < targets; j++) {
            vec target = load(out[j] + k);
            HOLD(target);
            UNROLL for (int i = 0; i < inputs; i++) sums[PLACES(i) + j] += input[i] * target;
        }
    }
    UNROLL for (int q = 0; q < STRIP_QUADS; q++) quads[q] = sum_four(sums + 4 * q, 4);
}

INLINE void score_strips(const Tile *t, const int has_centres, vec *quads, const int targets) {
    int i = 0;
    for (; i + 2 <= t->input_count; i += 2, quads += STRIP_QUADS)
        score_strip(t, i, 2, targets, has_centres, quads);
    if (i < t->input_count) score_strip(t, i, 1, targets, has_centres, quads);
}

/* Moves every row by its gradients, a vector at a time, with the inputs in registers. A row may be
 * here twice, so each change is added to what is in memory by then. */
INLINE void update_rows(const Tile *t, const int mode, int first, const float *gradients,
                        const int inputs) {
    const int has_centres = mode == REPLACE_INPUT;
    const long vecs = t->vecs, targets = t->target_count;
    W2VRow *const *ahead = t->targets + W2V_LOOKAHEAD, *const *next = t->inputs + inputs;
    stored *in[HELD_INPUTS], *results[HELD_INPUTS], *centres[HELD_INPUTS], *out[W2V_TILE_TARGETS];
    vec keeps[HELD_INPUTS];
    UNROLL for (int j = 0; j < W2V_TILE_TARGETS; j++) out[j] = STORED(t->targets[j]);
    UNROLL for (int i = 0; i < inputs; i++) {
        in[i] = STORED(t->inputs[first + i]);
        results[i] = mode == ADD_TO_RESULT ? STORED(t->results[first + i]) : in[i];
        if (!has_centres) continue;
        centres[i] = STORED(t->centres[first + i]);
        keeps[i] = splat(1.0f - t->decays[first + i]);
    }
    const uvec dither = dither_from(splat(gradients[0]));
    HOLD_POINTER(gradients); /* or each gradient gets a pointer of its own */
    for (long k = 0; k < vecs; k++) {
        prefetch_in_turn(ahead, W2V_TILE_TARGETS - has_centres, k);
        if (has_centres) prefetch_in_turn(next, inputs, k);
        vec input[HELD_INPUTS], change[HELD_INPUTS];
        UNROLL for (int i = 0; i < inputs; i++) {
            input[i] = load(in[i] + k);
            if (!has_centres) continue;
            vec centre = load(centres[i] + k), gradient = splat(gradients[PLACES(i) + CENTRE]);
            change[i] = gradient * centre;
            store(centres[i] + k, keeps[i] * centre + gradient * input[i], dither);
        }
        UNROLL for (int j = 0; j < W2V_TILE_TARGETS - has_centres; j++) {
            if (j && j == targets) break;
            vec target = load(out[j] + k), moved = target;
            UNROLL for (int i = 0; i < inputs; i++) {
                vec gradient = splat_from(gradients + PLACES(i) + j);
                HOLD(gradient);
                change[i] = j || has_centres ? change[i] + gradient * target : gradient * target;
                moved += gradient * input[i];
            }
            store(out[j] + k, moved, dither);
        }
        UNROLL for (int i = 0; i < inputs; i++) {
            if (has_centres) store(in[i] + k, change[i], dither);
            else store(results[i] + k, load(results[i] + k) + change[i], dither);
        }
    }
}

/* These stay apart from their callers, where the compiler would keep the sums in memory. */
APART void score_shared(const Tile *t, vec *quads) {
    WITH_CONSTANT(t->target_count, W2V_TILE_TARGETS, score_strips, t, 0, quads)
}

APART void score_with_centres(const Tile *t, vec *quads) {
    WITH_CONSTANT(t->target_count, CENTRE, score_strips, t, 1, quads)
}

APART void update_inputs(const Tile *t, const float *gradients) {
    const int parts = t->input_count > HELD_INPUTS ? 2 : 1;
    for (int part = 0, first = 0; part < parts; part++) {
        const int count = parts == 1 ? t->input_count : (t->input_count + part) / 2;
        WITH_CONSTANT(count, HELD_INPUTS, update_rows, t, ADD_TO_INPUT, first,
                      gradients + PLACES(first))
        first += count;
    }
}

APART void update_results(const Tile *t, const float *gradients) {
    WITH_CONSTANT(t->input_count, W2V_GROUP, update_rows, t, ADD_TO_RESULT, 0, gradients)
}

APART void update_with_centres(const Tile *t, const float *gradients) {
    WITH_CONSTANT(t->input_count, W2V_GROUP, update_rows, t, REPLACE_INPUT, 0, gradients)
}

/* Returns the pairs' losses. */
INLINE vec step_tile(const Tile *t, const int mode) {
#define BITS 1, 2, 4, 8, 16, 32, 1, 2, 4, 8, 16, 32
    static const int target_bits[MOST_PLACES] __attribute__((aligned(64))) = {BITS, BITS, BITS,
                                                                              BITS, BITS};
    const int has_centres = mode == REPLACE_INPUT, places = PLACES(t->input_count);
    vec scores[MOST_PLACES / LANES], losses = {0};
    /* The last vector of scores may take in a few more quads than the strips fill. */
    vec quads[MOST_PLACES / 4 + LANES / 4];
    const int filled = (t->input_count + 1) / 2 * STRIP_QUADS;
    UNROLL for (int q = 0; q < LANES / 4 - 1; q++) quads[filled + q] = (vec){0};
    (has_centres ? score_with_centres : score_shared)(t, quads);

    const int used = ((1 << t->target_count) - 1) | has_centres << CENTRE;
    for (int v = 0; v < VECS(places); v++) {
        const ivec bits = ((const ivec *)target_bits)[v];
        const ivec is_pair = ((bits & used) != 0) & (LANE_NUMBERS + v * LANES < places);
        scores[v] = join_quads(quads + v * LANES / 4);
        if (mode != ADD_TO_INPUT) scores[v] -= t->shift;
        losses += (vec)(is_pair & (ivec)logistic(scores + v, (bits & t->labels) != 0, t->rate));
    }
    if (mode == ADD_TO_INPUT) {
        /* Such inputs change with every tile. They are measured only now, while the sigmoids keep
         * the processor waiting. */
        const float rate = stable_rate(t->inputs, t->input_count, t->vecs * LANES, t->rate);
        for (int v = 0; rate < t->rate && v < VECS(places); v++) scores[v] *= rate / t->rate;
        update_inputs(t, (float *)scores);
    }
    if (mode == ADD_TO_RESULT) update_results(t, (float *)scores);
    if (mode == REPLACE_INPUT) update_with_centres(t, (float *)scores);
    return losses;
}

/* Steps through any number of rows, a tile after another. */
INLINE vec step_tiles(const W2VPairs *s, const int mode, W2VRow *const *results, float shift) {
    vec losses = {0};
    for (int i = 0; i < s->input_count; i += W2V_TILE_INPUTS) {
        for (int j = 0; j < s->target_count; j += W2V_TILE_TARGETS) {
            Tile tile = {s->inputs + i, results + i, s->targets + j, .vecs = VECS(s->width)};
            tile.input_count = least(s->input_count - i, W2V_TILE_INPUTS);
            tile.target_count = least(s->target_count - j, W2V_TILE_TARGETS);
            UNROLL for (int bit = 0; bit < W2V_TILE_TARGETS; bit++)
                tile.labels |= (s->labels[j + bit] & 1) << bit;
            tile.rate = s->rate, tile.shift = shift;
            losses += step_tile(&tile, mode);
        }
    }
    return losses;
}

static TARGET float step_pairs(const W2VPairs *s) {
    prefetch_vecs(STORED(s->upcoming), VECS(s->width));
    return sum_lanes(step_tiles(s, ADD_TO_INPUT, s->inputs, 0));
}
