/* The arithmetic of training, compiled once per instruction set. No I/O and no Python.
 *
 * A row is `width` floats, aligned to 64 bytes and padded with zeros to a multiple of 16.
 */
#ifndef W2V_KERNELS_H
#define W2V_KERNELS_H

/* `step_pairs` works through blocks of at most this many inputs and targets, one after another. */
#define W2V_BLOCK_INPUTS 10
#define W2V_BLOCK_TARGETS 6

/* While a step updates target j it prefetches target j + W2V_LOOKAHEAD, so `targets` and `signs`
 * must have that many more entries than the step uses. */
#define W2V_LOOKAHEAD 24

typedef struct {
    float *const *inputs;  /* (input_count) rows */
    float *const *targets; /* (target_count) rows */
    const float *signs;    /* (target_count) +1 for a true pair, -1 for a false one */
    const float *upcoming; /* one more row to prefetch */
    int input_count, target_count, width;
    float rate;
} W2VPairs;

/* `step_means` takes at most this many windows and targets. Each window's step would wait on one long
 * chain of arithmetic; two share the wait, and more gain little. */
#define W2V_MEANS_WINDOWS 2
#define W2V_MEANS_TARGETS 32

typedef struct {
    int first, centre, last; /* positions of words: first..last, the centre included */
    int targets_end;         /* its targets follow the previous window's, up to here */
} W2VWindow;

typedef struct {
    const W2VWindow *windows; /* (window_count) */
    float *const *inputs;     /* the row of the word at each position */
    float *const *targets;
    const float *signs;
    float *const *upcoming; /* (window_count) more rows to prefetch */
    float *means;           /* scratch: a row for each window */
    float *sums;            /* scratch: (W2V_MEANS_TARGETS, 16) */
    int window_count, width;
    int targets_start, targets_stop; /* the step's own, which may be only part of one window's */
    float rate;
} W2VMeans;

/* Other threads have changed each row by `shared - start` while this one trained `own` from `start`.
 * The merged row is `own` plus that change times exp(-pull): see merging.py. Row r's pull is
 * `pairs[r] * along` in the direction of `axis`, and `pairs[r] * across` in all others. */
typedef struct {
    float *shared, *own, *start; /* (count) rows each, one after another */
    const float *pairs;          /* (count) */
    const float *axis;           /* a row of length 1 */
    int count, stride;
    float along, across;
} W2VExchange;

/* AdaGrad divides a step by sqrt(1 + gain * the sum of squared gradients). With a gain of 1 the rate
 * of frequent words falls too soon. */
#define W2V_ADAGRAD_GAIN 0.01f

/* A GloVe row's bias, and what is under that root: for the row as a whole, and for the bias. */
typedef struct {
    float bias, row_squares, bias_squares, unused;
} W2VScalars;

typedef struct {
    const char *name;

    /* G = (labels - sigmoid(In . Out^T)) * rate;  In += G . Out;  Out += G^T . In.
     * A row that is given twice gets both changes; the second may be worked out from the first's
     * result. Returns the summed log loss from before the update. */
    float (*step_pairs)(const W2VPairs *step);

    /* The same, where each window's In is the mean of its rows but the centre's, against its own
     * targets. Each of those rows gets the whole of the mean's change. */
    float (*step_means)(const W2VMeans *step);

    /* Both `mean` and `copy` become the mean of the rows. */
    void (*gather)(float *const *rows, int count, int width, float *mean, float *copy);

    /* Adds `share` of `mean - copy`, the change since `gather`, to each of the rows. */
    void (*scatter)(float *const *rows, int count, int width, const float *mean, const float *copy,
                    float share);

    /* Starts to fetch the rows, for writing. */
    void (*prefetch)(float *const *rows, int count, int width);

    /* Merges a thread's own rows with the shared ones, and makes all three versions equal. */
    void (*exchange)(const W2VExchange *rows);

    /* One AdaGrad step on weight / 2 * (word . context + both biases - target)^2.
     * Returns that loss from before the update. */
    float (*fit)(float *word, W2VScalars *word_scalars, float *context, W2VScalars *context_scalars,
                 int width, float target, float weight, float rate);
} W2VKernels;

/* The kernels that this CPU can run, fastest first; NULL past the last. */
const W2VKernels *w2v_kernels(int rank);

/* Makes this thread treat denormal numbers, which are slow, as zero. Returns the mode to restore. */
unsigned long w2v_flush_denormals(void);
void w2v_restore_denormals(unsigned long mode);

#endif
