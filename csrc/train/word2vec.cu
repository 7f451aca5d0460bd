/* Skip-gram and CBOW with negative sampling on a GPU. A block is one warp, which trains a chunk at
 * a time and keeps the window's input rows in a ring (after FULL-W2V, Randall et al. 2021).
 *
 * It is compiled for each job, with STRIDE (floats in a row), WINDOW, NEGATIVE, IS_CBOW and
 * RING_ON_CHIP defined. Each lane owns some columns of every row, so lanes talk only by shuffles.
 */
#ifndef LANES
#define LANES 32 /* the tests also run narrower warps, on a CPU */
#endif

typedef unsigned int u32;
typedef unsigned long long u64;

constexpr u32 ALL_LANES = 0xFFFFFFFFu, STARTS_SENTENCE = 1u << 31, NO_WORD = 0xFFFFFFFFu;
constexpr int QUADS = STRIDE / 4, SLICES = (QUADS + LANES - 1) / LANES;
constexpr int SLOTS = 2 * WINDOW + 1;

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

struct Table {
    float4 *rows;
    const float *crowding; /* (rows) see `add_row` */
};

struct Row { /* this lane's columns */
    float4 slice[SLICES];
};

struct Slot { /* a word in the window; as `ring_bytes` in kernel.py */
    float4 now[SLICES][LANES], loaded[SLICES][LANES];
    u32 word[LANES];
    int position[LANES];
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

INLINE u32 draw_noise(const NoiseColumn *noise, u32 columns, u64 bits) {
    u64 scaled = (bits >> 32) * columns;
    const NoiseColumn *column = noise + (scaled >> 32);
    int run = (u32)scaled >= column->threshold;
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

INLINE Row get(const float4 (&kept)[SLICES][LANES]) {
    Row row;
    EACH(s, SLICES) row.slice[s] = kept[s][threadIdx.x];
    return row;
}

INLINE void put(float4 (&kept)[SLICES][LANES], const Row &row) {
    EACH(s, SLICES) kept[s][threadIdx.x] = row.slice[s];
}

/* Past the L1 cache, which does not see what other multiprocessors write. */
INLINE Row load_row(Table table, u32 word) {
    Row row = {};
    EACH(s, SLICES) {
        int quad = s * LANES + threadIdx.x;
        if (quad < QUADS) row.slice[s] = __ldcg(table.rows + (u64)word * QUADS + quad);
    }
    return row;
}

/* Warps that hold a row at once all correct the same error, and their sum would overshoot. So a
 * change is scaled by the rule of merging.py, for the pull that is expected of the others. */
INLINE void add_row(Table table, u32 word, const Row &change, float rate) {
    float pull = rate * table.crowding[word];
    float share = pull < 0.01f ? 1.0f - 0.5f * pull : __fdividef(1.0f - __expf(-pull), pull);
    EACH(s, SLICES) {
        int quad = s * LANES + threadIdx.x;
        if (quad >= QUADS) continue;
        float4 *place = table.rows + (u64)word * QUADS + quad;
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
    bool has_centre;   /* as target 0; all others are noise */
    Row rows[BLOCK], changes[BLOCK];

    INLINE u32 word(int j) const { return __shfl_sync(ALL_LANES, words[j / LANES], j % LANES); }

    INLINE void load(Table table) {
        EACH(j, BLOCK) {
            u32 target = word(j);
            rows[j] = changes[j] = Row{};
            if (target != NO_WORD) rows[j] = load_row(table, target);
        }
    }

    /* As `step` in kernels.h, for one input. The loss and the pairs are this lane's part. */
    INLINE void train(Row &input, float rate, float &loss, int &pairs) {
        float scores[SCORES] = {}, gradients[PLACES] = {};
        EACH(j, BLOCK) scores[j] = partial_dot(input, rows[j]);
        sum_scores(scores);
        EACH(place, PLACES) {
            if (words[place] == NO_WORD) continue;
            float sign = has_centre && place == 0 && threadIdx.x == 0 ? 1.0f : -1.0f;
            float margin = sign * scores[place], size = fabsf(margin), e = __expf(-size);
            gradients[place] = sign * rate * __fdividef(margin < 0.0f ? 1.0f : e, 1.0f + e);
            loss += 0.5f * (size - margin) + __logf(1.0f + e);
            pairs++;
        }
        const Row before = input;
        EACH(j, BLOCK) {
            float gradient = __shfl_sync(ALL_LANES, gradients[j / LANES], j % LANES);
            add_scaled(input, gradient, rows[j]);
            add_scaled(changes[j], gradient, before);
        }
    }

    INLINE void store(Table table, float rate) const {
        EACH(j, BLOCK) {
            u32 target = word(j);
            if (target != NO_WORD) add_row(table, target, changes[j], rate);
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

/* Kept tokens are numbered through a task, and number n has slot n % SLOTS while it is open. */
struct Warp {
    Table inputs, targets;
    const NoiseColumn *noise;
    u32 noise_columns;
    Slot *ring;
    float rate, loss;
    int pairs;

    INLINE Slot &slot(int number) const { return ring[(u32)number % SLOTS]; }

    INLINE void open(int number, u32 word, int position) {
        Slot &opened = slot(number);
        Row row = load_row(inputs, word);
        put(opened.now, row), put(opened.loaded, row);
        opened.word[threadIdx.x] = word, opened.position[threadIdx.x] = position;
    }

    INLINE void close(int number) {
        Row change = get(slot(number).now);
        add_scaled(change, -1.0f, get(slot(number).loaded));
        add_row(inputs, slot(number).word[threadIdx.x], change, rate);
    }

    /* The window is first..last. Target k is drawn with draw `draws + 2 * k` of the seed. */
    INLINE void train_window(int first, int centre, int last, u64 seed, u64 draws) {
        const u32 word = slot(centre).word[threadIdx.x];
        Row mean = {};
        for (int n = first; IS_CBOW && n <= last; n++)
            if (n != centre) add_scaled(mean, 1.0f / (last - first), get(slot(n).now));
        Row moved = mean;

        for (int done = 0; done <= NEGATIVE; done += BLOCK) {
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
            if (IS_CBOW) block.train(moved, rate, loss, pairs);
            for (int n = first; !IS_CBOW && n <= last; n++) {
                if (n == centre) continue;
                Row input = get(slot(n).now);
                block.train(input, rate, loss, pairs);
                put(slot(n).now, input);
            }
            block.store(targets, rate);
        }

        add_scaled(moved, -1.0f, mean);
        for (int n = first; IS_CBOW && n <= last; n++) {
            if (n == centre) continue;
            Row input = get(slot(n).now);
            add_scaled(input, 1.0f, moved);
            put(slot(n).now, input);
        }
    }

    INLINE void train_task(const Task task, const u32 *tokens, const u32 *keep) {
        const float slope = (task.last_rate - task.first_rate) / (task.stop - task.start);
        Reader next = {tokens + task.first, keep, task.seed, task.size};
        next.advance();
        rate = task.first_rate;
        int opened = 0, closed = 0, sentence_first = 0;
        for (int centre = 0;; centre++) {
            while (next.word != NO_WORD && opened <= centre + WINDOW) {
                if (next.starts_sentence && centre < opened) break;
                if (next.starts_sentence) sentence_first = opened;
                if (opened - closed == SLOTS) close(closed++);
                open(opened++, next.word, next.position);
                next.advance();
            }
            if (centre == opened) break;
            int position = slot(centre).position[threadIdx.x];
            if (position >= task.stop) break;
            if (position < task.start) continue;
            rate = task.first_rate + slope * (position - task.start);
            u64 draws = 2ull * position * (NEGATIVE + 1) + 1; /* the even ones are subsampling's */
            int radius = 1 + below((u32)random_bits(task.seed, draws), WINDOW);
            int first = max(centre - radius, sentence_first);
            int last = min(centre + radius, opened - 1);
            if (first < last) train_window(first, centre, last, task.seed, draws);
        }
        while (closed < opened) close(closed++);
    }
};

/* `claimed` counts tasks from 0, and `totals` gains the loss and the pairs. `rings` has a ring for
 * each block, unless they are on chip. */
extern "C" __global__ void __launch_bounds__(LANES)
    train(const Task *tasks, int task_count, const u32 *tokens, const u32 *keep,
          const NoiseColumn *noise, u32 noise_columns, float4 *inputs, const float *input_crowding,
          float4 *targets, const float *target_crowding, Slot *rings, int *claimed,
          double *totals) {
    Warp warp = {{inputs, input_crowding}, {targets, target_crowding}, noise, noise_columns};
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
