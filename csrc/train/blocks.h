/* The one step of word2vec, on a block: a few input rows against a few target rows. */

/* A block has W2V_BLOCK_TARGETS scores for each input, one after another. */
#define PLACES(inputs) ((inputs) * W2V_BLOCK_TARGETS)
#define MOST_PLACES 64 /* a whole number of vectors of any build */
#define CENTRE (W2V_BLOCK_TARGETS - 1) /* the place of an input's own centre word, if it has one */

#define HELD_INPUTS 6 /* that an update has the registers for */
#define TILE_QUADS 3  /* a tile is two inputs, whose scores fill three quads */

_Static_assert(PLACES(2) == 4 * TILE_QUADS && PLACES(W2V_BLOCK_INPUTS) <= MOST_PLACES, "block size");
_Static_assert(W2V_GROUP <= HELD_INPUTS && W2V_BLOCK_INPUTS <= 2 * HELD_INPUTS, "inputs a block");

/* What becomes of an input's change. */
enum { ADD_TO_INPUT, ADD_TO_RESULT, REPLACE_INPUT /* in a block with centres */ };

typedef struct {
    float *const *inputs;
    float *const *results; /* a row for each input */
    float *const *targets; /* shared by the inputs, and followed by those to prefetch */
    float *const *centres; /* a target of its own for each input */
    const float *decays;   /* the share by which each of those shrinks */
    int input_count, target_count;
    int labels; /* bit j is set where target j is a true one */
    long vecs;
    float rate, shift;
} Block;

/* Scores `inputs` (1 or 2) rows from `first` on, and leaves their quads for `join_quads`. The
 * counts are constants wherever this is inlined, so the sums stay in registers. */
INLINE void score_tile(const Block *b, int first, const int inputs, const int targets,
                       const int has_centres, vec *quads) {
    vec sums[PLACES(2)] = {0};
    const vec *in[2], *centres[2], *out[W2V_BLOCK_TARGETS];
    UNROLL for (int j = 0; j < targets; j++) out[j] = ROW(b->targets[j]);
    UNROLL for (int i = 0; i < inputs; i++) {
        in[i] = ROW(b->inputs[first + i]);
        if (has_centres) centres[i] = ROW(b->centres[first + i]);
        if (has_centres) prefetch_vecs(ROW(b->centres[first + i + W2V_LOOKAHEAD]), 0, b->vecs);
    }
    for (long k = 0; k < b->vecs; k++) {
        vec input[2];
        UNROLL for (int i = 0; i < inputs; i++) {
            input[i] = in[i][k];
            HOLD(input[i]);
            if (has_centres) sums[PLACES(i) + CENTRE] += input[i] * centres[i][k];
        }
        UNROLL for (int j = 0; j < targets; j++) {
            vec target = out[j][k];
            HOLD(target);
            UNROLL for (int i = 0; i < inputs; i++) sums[PLACES(i) + j] += input[i] * target;
        }
    }
    UNROLL for (int q = 0; q < TILE_QUADS; q++) quads[q] = sum_four(sums + 4 * q, 4);
}

INLINE void score_tiles(const Block *b, const int has_centres, vec *quads, const int targets) {
    int i = 0;
    for (; i + 2 <= b->input_count; i += 2, quads += TILE_QUADS)
        score_tile(b, i, 2, targets, has_centres, quads);
    if (i < b->input_count) score_tile(b, i, 1, targets, has_centres, quads);
}

/* Moves every row by its gradients, a vector at a time, with the inputs in registers. A row may be
 * here twice, so each change is added to what is in memory by then. */
INLINE void update_rows(const Block *b, const int mode, int first, const float *gradients,
                        const int inputs) {
    const int has_centres = mode == REPLACE_INPUT;
    const long vecs = b->vecs, targets = b->target_count;
    float *const *ahead = b->targets + W2V_LOOKAHEAD, *const *next = b->inputs + inputs;
    vec *in[HELD_INPUTS], *results[HELD_INPUTS], *centres[HELD_INPUTS], *out[W2V_BLOCK_TARGETS];
    vec keeps[HELD_INPUTS];
    UNROLL for (int j = 0; j < W2V_BLOCK_TARGETS; j++) out[j] = ROW(b->targets[j]);
    UNROLL for (int i = 0; i < inputs; i++) {
        in[i] = ROW(b->inputs[first + i]);
        results[i] = mode == ADD_TO_RESULT ? ROW(b->results[first + i]) : in[i];
        if (!has_centres) continue;
        centres[i] = ROW(b->centres[first + i]);
        keeps[i] = splat(1.0f - b->decays[first + i]);
    }
    HOLD_POINTER(gradients); /* or each gradient gets a pointer of its own */
    for (long k = 0; k < vecs; k++) {
        prefetch_in_turn(ahead, W2V_BLOCK_TARGETS - has_centres, k);
        if (has_centres) prefetch_in_turn(next, inputs, k);
        vec input[HELD_INPUTS], change[HELD_INPUTS];
        UNROLL for (int i = 0; i < inputs; i++) {
            input[i] = in[i][k];
            if (!has_centres) continue;
            vec centre = centres[i][k], gradient = splat(gradients[PLACES(i) + CENTRE]);
            change[i] = gradient * centre;
            centres[i][k] = keeps[i] * centre + gradient * input[i];
        }
        UNROLL for (int j = 0; j < W2V_BLOCK_TARGETS - has_centres; j++) {
            if (j && j == targets) break;
            vec target = out[j][k], moved = target;
            UNROLL for (int i = 0; i < inputs; i++) {
                vec gradient = splat(gradients[PLACES(i) + j]);
                HOLD(gradient);
                change[i] = j || has_centres ? change[i] + gradient * target : gradient * target;
                moved += gradient * input[i];
            }
            out[j][k] = moved;
        }
        UNROLL for (int i = 0; i < inputs; i++) {
            if (has_centres) in[i][k] = change[i];
            else results[i][k] += change[i];
        }
    }
}

/* These stay apart from their callers, where the compiler would keep the sums in memory. */
APART void score_shared(const Block *b, vec *quads) {
    WITH_CONSTANT(b->target_count, W2V_BLOCK_TARGETS, score_tiles, b, 0, quads)
}

APART void score_with_centres(const Block *b, vec *quads) {
    WITH_CONSTANT(b->target_count, CENTRE, score_tiles, b, 1, quads)
}

APART void update_inputs(const Block *b, const float *gradients) {
    const int parts = b->input_count > HELD_INPUTS ? 2 : 1;
    for (int part = 0, first = 0; part < parts; part++) {
        const int count = parts == 1 ? b->input_count : (b->input_count + part) / 2;
        WITH_CONSTANT(count, HELD_INPUTS, update_rows, b, ADD_TO_INPUT, first,
                      gradients + PLACES(first))
        first += count;
    }
}

APART void update_results(const Block *b, const float *gradients) {
    WITH_CONSTANT(b->input_count, W2V_GROUP, update_rows, b, ADD_TO_RESULT, 0, gradients)
}

APART void update_with_centres(const Block *b, const float *gradients) {
    WITH_CONSTANT(b->input_count, W2V_GROUP, update_rows, b, REPLACE_INPUT, 0, gradients)
}

/* Returns the pairs' losses. */
INLINE vec step_block(const Block *b, const int mode) {
#define BITS 1, 2, 4, 8, 16, 32, 1, 2, 4, 8, 16, 32
    static const int target_bits[MOST_PLACES] __attribute__((aligned(64))) = {BITS, BITS, BITS,
                                                                              BITS, BITS};
    const int has_centres = mode == REPLACE_INPUT, places = PLACES(b->input_count);
    vec scores[MOST_PLACES / LANES], losses = {0};
    /* The last vector of scores may take in a few more quads than the tiles fill. */
    vec quads[MOST_PLACES / 4 + LANES / 4];
    const int filled = (b->input_count + 1) / 2 * TILE_QUADS;
    UNROLL for (int q = 0; q < LANES / 4 - 1; q++) quads[filled + q] = (vec){0};
    (has_centres ? score_with_centres : score_shared)(b, quads);

    const int used = ((1 << b->target_count) - 1) | has_centres << CENTRE;
    for (int v = 0; v < VECS(places); v++) {
        const ivec bits = ((const ivec *)target_bits)[v];
        const ivec is_pair = ((bits & used) != 0) & (LANE_NUMBERS + v * LANES < places);
        scores[v] = join_quads(quads + v * LANES / 4);
        if (mode != ADD_TO_INPUT) scores[v] -= b->shift;
        losses += (vec)(is_pair & (ivec)logistic(scores + v, (bits & b->labels) != 0, b->rate));
    }
    if (mode == ADD_TO_INPUT) {
        /* Such inputs change with every block. They are measured only now, while the sigmoids keep
         * the processor waiting. */
        const float rate = stable_rate(b->inputs, b->input_count, b->vecs * LANES, b->rate);
        for (int v = 0; rate < b->rate && v < VECS(places); v++) scores[v] *= rate / b->rate;
        update_inputs(b, (float *)scores);
    }
    if (mode == ADD_TO_RESULT) update_results(b, (float *)scores);
    if (mode == REPLACE_INPUT) update_with_centres(b, (float *)scores);
    return losses;
}

/* Steps through any number of rows, a block after another. */
INLINE vec step_blocks(const W2VPairs *s, const int mode, float *const *results, float shift) {
    vec losses = {0};
    for (int i = 0; i < s->input_count; i += W2V_BLOCK_INPUTS) {
        for (int j = 0; j < s->target_count; j += W2V_BLOCK_TARGETS) {
            Block block = {s->inputs + i, results + i, s->targets + j, .vecs = VECS(s->width)};
            block.input_count = least(s->input_count - i, W2V_BLOCK_INPUTS);
            block.target_count = least(s->target_count - j, W2V_BLOCK_TARGETS);
            UNROLL for (int bit = 0; bit < W2V_BLOCK_TARGETS; bit++)
                block.labels |= (s->labels[j + bit] & 1) << bit;
            block.rate = s->rate, block.shift = shift;
            losses += step_block(&block, mode);
        }
    }
    return losses;
}

static TARGET float step_pairs(const W2VPairs *s) {
    prefetch_vecs(ROW(s->upcoming), 0, VECS(s->width));
    return sum_lanes(step_blocks(s, ADD_TO_INPUT, s->inputs, 0));
}
