/* Skip-gram and CBOW with negative sampling on a GPU. A block is one warp, which trains a chunk at
 * a time and keeps the window's input rows in a ring (after FULL-W2V, Randall et al. 2021).
 *
 * It is compiled for each job, with the constants of `kernel_options` in kernel.py. Each lane owns
 * some columns of every row, so lanes talk only by shuffles and through a slot's few numbers.
 */
#ifndef LANES
#define LANES 32 /* the tests also run narrower warps, on a CPU */
#endif

typedef unsigned int u32;
typedef unsigned long long u64;

constexpr u32 ALL_LANES = 0xFFFFFFFFu, STARTS_SENTENCE = 1u << 31, NO_WORD = 0xFFFFFFFFu;
constexpr int QUADS = STRIDE / 4, SLICES = (QUADS + LANES - 1) / LANES;
constexpr int SLOTS = 2 * WINDOW + 1;
constexpr float STEEPEST_SLOPE = 0.25f; /* of the sigmoid */

/* Targets are trained a block at a time: as many as leave their rows in registers. */
constexpr int FITTING = STRIDE <= 384 ? 6 : STRIDE <= 768 ? 3 : 1;
constexpr int BLOCK = NEGATIVE + 1 < FITTING ? NEGATIVE + 1 : FITTING;
/* Target j of a block is drawn and scored by lane j % LANES, in its place j / LANES. */
constexpr int SCORES = 8, PLACES = (SCORES + LANES - 1) / LANES;

#define INLINE __device__ __forceinline__
#define EACH(index, count) _Pragma("unroll 8") for (int index = 0; index < (count); index++)

struct Task { /* a chunk, as TASK in corpus.py */
    long long first;          /* where its tokens start, margin included */
    u64 seed;
    int start, stop, size;    /* from `first`: the centres are start..stop */
    float first_rate, last_rate, unused;
};

struct NoiseColumn { /* as NOISE_COLUMN in sampling.py */
    u32 threshold, start[2], size[2];
};

struct WindowWeights { /* a column of `Context.by_size` in context.py */
    float gain, window_return;
};

struct Table {
    float4 *rows;
    int *holders; /* (rows) how many copies of each are being trained */
};

struct Row { /* this lane's columns */
    float4 slice[SLICES];
};

struct Slot { /* a word in the window; as `ring_bytes` in kernel.py */
    float4 row[QUADS];
    float4 change[QUADS]; /* to the row, less the part that `close` adds */
    u32 word;
    int position, holders;
    float window_return, decay;
};

extern __shared__ Slot ring_on_chip[];

/* Draw `index` of a SplitMix64 stream. */
INLINE u64 random_bits(u64 seed, u64 index) {
    u64 bits = seed + (index + 1) * 0x9E3779B97F4A7C15ull;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ull;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBull;
    return bits ^ (bits >> 31);
}

INLINE u32 below(u32 bits, u32 bound) { return (u64)bits * bound >> 32; }

INLINE int draw_radius(u64 seed, u64 index) {
    return 1 + below((u32)random_bits(seed, index), WINDOW);
}

INLINE u32 draw_noise(const NoiseColumn *noise, u32 columns, u64 bits) {
    u64 place = (bits >> 32) * columns;
    const NoiseColumn *column = noise + (place >> 32);
    int run = (u32)place >= column->threshold;
    return column->start[run] + below((u32)bits, column->size[run]);
}

INLINE float4 plus_scaled(float4 a, float scale, float4 b) {
    return make_float4(a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z, a.w + scale * b.w);
}

INLINE void add_scaled(Row &sum, float scale, const Row &row) {
    EACH(s, SLICES) sum.slice[s] = plus_scaled(sum.slice[s], scale, row.slice[s]);
}

INLINE float partial_dot(const Row &first, const Row &second) {
    float4 sums = {};
    EACH(s, SLICES) {
        float4 a = first.slice[s], b = second.slice[s];
        sums.x += a.x * b.x, sums.y += a.y * b.y, sums.z += a.z * b.z, sums.w += a.w * b.w;
    }
    return (sums.x + sums.y) + (sums.z + sums.w);
}

INLINE float squared_length(const Row &row) {
    float sum = partial_dot(row, row);
    for (int bit = 1; bit < LANES; bit *= 2) sum += __shfl_xor_sync(ALL_LANES, sum, bit);
    return sum;
}

INLINE Row scaled(float scale, const Row &row) {
    Row result = {};
    add_scaled(result, scale, row);
    return result;
}

INLINE int own_quad(int slice) { return slice * LANES + threadIdx.x; }

/* The first half of the columns of one row, and the second half of another's. */
INLINE Row halves(const Row &first, const Row &second) {
    Row row;
    EACH(s, SLICES) {
        const int left = DIM / 2 - 4 * own_quad(s);
        float4 a = first.slice[s], b = second.slice[s];
        row.slice[s] = make_float4(left > 0 ? a.x : b.x, left > 1 ? a.y : b.y,
                                   left > 2 ? a.z : b.z, left > 3 ? a.w : b.w);
    }
    return row;
}

INLINE Row get(const float4 *kept) {
    Row row = {};
    EACH(s, SLICES) if (own_quad(s) < QUADS) row.slice[s] = kept[own_quad(s)];
    return row;
}

INLINE void put(float4 *kept, const Row &row) {
    EACH(s, SLICES) if (own_quad(s) < QUADS) kept[own_quad(s)] = row.slice[s];
}

/* Past the L1 cache, which does not see what other multiprocessors write. It has no branch, so
 * that the loads of several rows are in flight together. */
INLINE Row load_row(Table table, u32 word) {
    Row row;
    EACH(s, SLICES) {
        float4 quad = __ldcg(table.rows + (u64)word * QUADS + min(own_quad(s), QUADS - 1));
        row.slice[s] = own_quad(s) < QUADS ? quad : float4{};
    }
    return row;
}

/* Copies of a row that are trained at once, in other warps or in one window, all correct the same
 * error. So they are counted, which finds busy words and runs of one word alike. Returns how many
 * there are with the new one. */
INLINE int hold(Table table, u32 word) { return atomicAdd(table.holders + word, 1) + 1; }

/* Ends a hold, and returns how much of the copy's change to add, so that all the copies together
 * cannot overshoot (see merging.py). They are counted again, since the first of a run saw none. */
INLINE float release(Table table, u32 word, int holders, float pull) {
    holders = max(holders, atomicAdd(table.holders + word, -1));
    return __fdividef(1.0f, max(holders * pull, 1.0f));
}

INLINE void add_row(Table table, u32 word, float share, const Row &change) {
    EACH(s, SLICES) {
        if (own_quad(s) >= QUADS) continue;
        float4 *place = table.rows + (u64)word * QUADS + own_quad(s);
        float4 part = plus_scaled(float4{}, share, change.slice[s]);
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
        atomicAdd(place, part);
#else
        atomicAdd(&place->x, part.x), atomicAdd(&place->y, part.y);
        atomicAdd(&place->z, part.z), atomicAdd(&place->w, part.w);
#endif
    }
}

/* Sums each score over the lanes. Every shuffle halves the scores that a lane still has to carry,
 * and it ends with those of its own places. */
INLINE void sum_scores(float (&scores)[SCORES]) {
    EACH(level, 5) {
        const int bit = 1 << level, halved = SCORES / 2 >> level;
        if (bit >= LANES) break;
        if (!halved) scores[0] += __shfl_xor_sync(ALL_LANES, scores[0], bit);
        EACH(i, halved) {
            float even = scores[2 * i], odd = scores[2 * i + 1];
            bool keeps_odd = threadIdx.x & bit;
            scores[i] = (keeps_odd ? odd : even) +
                        __shfl_xor_sync(ALL_LANES, keeps_odd ? even : odd, bit);
        }
    }
}

/* A block of targets, and what the window's inputs have changed in them. */
struct Targets {
    u32 words[PLACES]; /* NO_WORD in a place that is not used */
    int holders[PLACES];
    bool has_centre; /* as target 0; all others are noise */
    Row rows[BLOCK], changes[BLOCK];
    Row input_sum;
    int input_count;

    template <typename T> static INLINE T of_target(const T (&places)[PLACES], int j) {
        return __shfl_sync(ALL_LANES, places[j / LANES], j % LANES);
    }

    /* A place that is not used loads row 0, which its gradient of 0 then leaves out. */
    INLINE void load(Table table) {
        u32 sources[PLACES], targets[BLOCK];
        EACH(place, PLACES) sources[place] = words[place] == NO_WORD ? 0 : words[place];
        EACH(j, BLOCK) targets[j] = of_target(sources, j);
        EACH(j, BLOCK) rows[j] = load_row(table, targets[j]), changes[j] = Row{};
        input_sum = Row{}, input_count = 0;
        EACH(place, PLACES) if (words[place] != NO_WORD) holders[place] = hold(table, words[place]);
    }

    /* One input against the block. The loss and the pairs are this lane's part. */
    INLINE void train(Row &input, float rate, float &loss, int &pairs) {
        float scores[SCORES] = {}, gradients[PLACES] = {};
        EACH(j, BLOCK) scores[j] = partial_dot(input, rows[j]);
        sum_scores(scores);
        EACH(place, PLACES) {
            if (words[place] == NO_WORD) continue;
            float sign = has_centre && place == 0 && threadIdx.x == 0 ? 1.0f : -1.0f;
            float margin = sign * (scores[place] - SCORE_SHIFT);
            float size = fabsf(margin), e = __expf(-size);
            gradients[place] = sign * rate * __fdividef(margin < 0.0f ? 1.0f : e, 1.0f + e);
            loss += 0.5f * (size - margin) + __logf(1.0f + e);
            pairs++;
        }
        const Row before = input;
        add_scaled(input_sum, 1.0f, before), input_count++;
        EACH(j, BLOCK) {
            float gradient = of_target(gradients, j);
            add_scaled(input, gradient, rows[j]);
            add_scaled(changes[j], gradient, before);
        }
    }

    INLINE void store(Table table, float rate) const {
        /* The most that the inputs can have pulled a target, as in `stable_rate` of rows.h. */
        const float pull = STEEPEST_SLOPE * rate * squared_length(input_sum) / input_count;
        float shares[PLACES] = {};
        EACH(place, PLACES) {
            if (words[place] == NO_WORD) continue;
            shares[place] = release(table, words[place], holders[place], pull);
        }
        EACH(j, BLOCK) {
            u32 target = of_target(words, j);
            float share = of_target(shares, j);
            if (target != NO_WORD) add_row(table, target, share, changes[j]);
        }
    }
};

/* The tokens of a task that subsampling keeps, one by one. The lanes each judge one at a time. */
struct Reader {
    const u32 *tokens, *keep;
    u64 seed;
    int size, judged;
    u32 own_word, kept, starts; /* of the last LANES tokens judged; a bit for each one not passed */
    u32 word;                   /* NO_WORD at the end */
    int position;
    bool starts_sentence;

    INLINE void advance() {
        starts_sentence = false;
        while (!kept) {
            word = NO_WORD;
            if (judged >= size) return;
            starts_sentence |= starts != 0; /* at a token that was dropped */
            int own = judged + threadIdx.x;
            u32 token = own < size ? tokens[own] : 0;
            own_word = token & ~STARTS_SENTENCE;
            bool stays = own < size && (u32)random_bits(seed, 2ull * own) <= keep[own_word];
            kept = __ballot_sync(ALL_LANES, stays);
            starts = __ballot_sync(ALL_LANES, token != own_word);
            judged += LANES;
        }
        int lane = __ffs(kept) - 1;
        u32 passed = kept ^ (kept - 1);
        starts_sentence |= (starts & passed) != 0;
        kept &= ~passed, starts &= ~passed;
        word = __shfl_sync(ALL_LANES, own_word, lane);
        position = judged - LANES + lane;
    }
};

/* Kept tokens are numbered through a task, and number n has slot n % SLOTS while it is open.
 *
 * CBOW is that of `Context` in context.py, and costs the same at any window. A word is open for just
 * the windows that it is in, so their errors are what `error_sum` gains between `open` and `close`.
 */
struct Warp {
    Table inputs, targets;
    const NoiseColumn *noise;
    u32 noise_columns;
    const WindowWeights *by_size;
    const float *decays; /* `Word2Vec.decays` in model.py */
    float input_pull;    /* on one copy of an input row, at a learning rate of 1 */
    Slot *ring;
    float rate, loss;
    int pairs;
    int opened, closed; /* the words closed..opened are open, and are of one sentence */
    int last_reached;   /* by a window that has been trained */
    Row open_sum, error_sum, last_error; /* CBOW's, within the sentence */

    INLINE Slot &slot(int number) const { return ring[(u32)number % SLOTS]; }

    INLINE void open(u32 word, int position) {
        Slot &entering = slot(opened++);
        const Row row = load_row(inputs, word);
        const float decay = IS_CBOW ? decays[word] : 0.0f;
        const int holders = threadIdx.x == 0 ? hold(inputs, word) : 0;
        put(entering.row, row);
        put(entering.change, scaled(-1.0f, IS_CBOW ? error_sum : row));
        if (IS_CBOW) add_scaled(open_sum, 1.0f, row);
        __syncwarp();
        if (threadIdx.x == 0) {
            entering.word = word, entering.position = position;
            entering.holders = holders, entering.decay = decay;
        }
        __syncwarp();
    }

    INLINE void close() {
        const Slot &leaving = slot(closed);
        const float pull = min(rate * input_pull, 1.0f); /* one copy at most closes the gap */
        float share = threadIdx.x == 0 ? release(inputs, leaving.word, leaving.holders, pull) : 0;
        if (IS_CBOW) add_scaled(open_sum, -1.0f, get(leaving.row));
        if (closed++ > last_reached) return;
        Row change = get(leaving.change);
        if (IS_CBOW) add_scaled(change, leaving.window_return, error_sum);
        add_scaled(change, IS_CBOW ? -rate * leaving.decay : 1.0f, get(leaving.row));
        add_row(inputs, leaving.word, __shfl_sync(ALL_LANES, share, 0), change);
    }

    /* Targets `done` and up of a centre. Target k is drawn with draw `draws + 2 * k` of the seed. */
    INLINE Targets load_targets(int centre, int done, u64 seed, u64 draws) const {
        const u32 word = slot(centre).word;
        Targets block;
        block.has_centre = done == 0;
        EACH(place, PLACES) {
            int j = place * LANES + threadIdx.x, k = done + j;
            u32 drawn = word;
            if (k && j < BLOCK && k <= NEGATIVE)
                drawn = draw_noise(noise, noise_columns, random_bits(seed, draws + 2 * k));
            block.words[place] = k && drawn == word ? NO_WORD : drawn;
        }
        block.load(targets);
        return block;
    }

    INLINE void train_skip_gram(int centre, u64 seed, u64 draws) {
        const int radius = draw_radius(seed, draws);
        const int first = max(centre - radius, closed);
        const int last = min(centre + radius, opened - 1);
        if (first == last) return;
        for (int done = 0; done <= NEGATIVE; done += BLOCK) {
            Targets block = load_targets(centre, done, seed, draws);
            for (int n = first; n <= last; n++) {
                if (n == centre) continue;
                Row input = get(slot(n).row);
                block.train(input, rate, loss, pairs);
                put(slot(n).row, input);
            }
            block.store(targets, rate);
        }
    }

    /* Returns the error of the centre's hidden vector. */
    INLINE Row train_cbow(int centre, u64 seed, u64 draws) {
        const float gain = by_size[opened - closed - 1].gain;
        Row hidden = scaled(gain, open_sum), before = {}, after = {};
        add_scaled(hidden, -gain, get(slot(centre).row));
        if (centre > closed) before = get(slot(centre - 1).row);
        if (centre + 1 < opened) after = get(slot(centre + 1).row);
        add_scaled(hidden, NEIGHBOUR_GAIN, halves(before, after));

        Row moved = hidden;
        for (int done = 0; done <= NEGATIVE; done += BLOCK) {
            Targets block = load_targets(centre, done, seed, draws);
            if (!done) block.changes[0] = scaled(-rate * slot(centre).decay, block.rows[0]);
            block.train(moved, rate, loss, pairs);
            block.store(targets, rate);
        }
        add_scaled(moved, -1.0f, hidden);
        return moved;
    }

    /* Passes a centre's error to the words of its window. The size of its own is known only now. */
    INLINE void return_error(int centre, const Row &error) {
        const float window_return = by_size[opened - closed - 1].window_return;
        Row change = scaled(window_return, get(slot(centre).change));
        add_scaled(change, -window_return, error); /* a word is not in its own window */
        add_scaled(change, NEIGHBOUR_RETURN, halves(Row{}, last_error));
        put(slot(centre).change, change);
        if (centre > closed) {
            change = get(slot(centre - 1).change);
            add_scaled(change, NEIGHBOUR_RETURN, halves(error, Row{}));
            put(slot(centre - 1).change, change);
        }
        add_scaled(error_sum, 1.0f, error);
        last_error = error;
        if (threadIdx.x == 0) slot(centre).window_return = window_return;
        __syncwarp();
    }

    INLINE void train_task(const Task task, const u32 *tokens, const u32 *keep) {
        const float slope = (task.last_rate - task.first_rate) / (task.stop - task.start);
        /* Running sums need one radius for the whole task. */
        const int radius = IS_CBOW && VARIES_RADIUS ? draw_radius(task.seed, 1) : WINDOW;
        Reader next = {tokens + task.first, keep, task.seed, task.size};
        next.advance();
        rate = task.first_rate;
        opened = closed = 0, last_reached = -1;
        for (int centre = 0;; centre++) {
            const bool starts_sentence = centre == opened; /* or it would be open already */
            while (closed < (starts_sentence ? centre : centre - radius)) close();
            if (starts_sentence) open_sum = error_sum = last_error = Row{};
            while (next.word != NO_WORD && opened <= centre + radius) {
                if (next.starts_sentence && centre < opened) break;
                open(next.word, next.position);
                next.advance();
            }
            if (centre == opened) break;
            const int position = slot(centre).position;
            if (position >= task.stop && centre > last_reached) break;

            Row error = {};
            if (task.start <= position && position < task.stop && opened - closed > 1) {
                rate = task.first_rate + slope * (position - task.start);
                last_reached = opened - 1;
                u64 draws = 2ull * position * (NEGATIVE + 1) + 1; /* subsampling has the even ones */
                if (IS_CBOW) error = train_cbow(centre, task.seed, draws);
                else train_skip_gram(centre, task.seed, draws);
            }
            if (IS_CBOW) return_error(centre, error);
        }
        while (closed < opened) close();
    }
};

/* `claimed` counts tasks from 0, and `totals` gains the loss and the pairs. `rings` has a ring for
 * each block, unless they are on chip. */
extern "C" __global__ void __launch_bounds__(LANES)
    train(const Task *tasks, int task_count, const u32 *tokens, const u32 *keep,
          const NoiseColumn *noise, u32 noise_columns, const WindowWeights *by_size,
          const float *decays, float input_pull, float4 *input_rows, int *input_holders,
          float4 *target_rows, int *target_holders, Slot *rings, int *claimed, double *totals) {
    const Table inputs = {input_rows, input_holders}, targets = {target_rows, target_holders};
    Warp warp = {inputs, targets, noise, noise_columns, by_size, decays, input_pull};
    warp.ring = RING_ON_CHIP ? ring_on_chip : rings + (u64)blockIdx.x * SLOTS;
    for (;;) {
        int index = threadIdx.x == 0 ? atomicAdd(claimed, 1) : 0;
        index = __shfl_sync(ALL_LANES, index, 0);
        if (index >= task_count) return;
        warp.loss = 0.0f, warp.pairs = 0;
        warp.train_task(tasks[index], tokens, keep);
        if (!warp.pairs) continue;
        atomicAdd(totals, (double)warp.loss), atomicAdd(totals + 1, (double)warp.pairs);
    }
}
