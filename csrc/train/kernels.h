/* The arithmetic of training, compiled for each instruction set and each stored type.
 * No I/O and no Python.
 *
 * A row is `width` numbers of the stored type, padded with zeros and aligned to 16 numbers.
 */
#ifndef W2V_KERNELS_H
#define W2V_KERNELS_H

#include <stdint.h>

typedef uint8_t W2VRow; /* a row's first byte */

/* A step works through tiles of at most this many inputs and targets, one after another. */
#define W2V_TILE_INPUTS 10
#define W2V_TILE_TARGETS 6
/* This many of CBOW's windows share their negatives. On wiki100, 8 lose a point of analogies. */
#define W2V_GROUP 4

/* While a step updates target j it prefetches target j + W2V_LOOKAHEAD. So `targets` and `labels`
 * must have W2V_OVERRUN more entries than the step uses. */
#define W2V_LOOKAHEAD 18
#define W2V_OVERRUN (W2V_LOOKAHEAD + W2V_TILE_TARGETS)

typedef struct {
    W2VRow *const *inputs;   /* (input_count) rows */
    W2VRow *const *targets;  /* (target_count) rows */
    const uint32_t *labels; /* (target_count) odd for a true pair, even for a false one */
    const W2VRow *upcoming; /* one more row to prefetch */
    int input_count, target_count, width;
    float rate;
} W2VPairs;

/* A group of CBOW's windows. Each has targets of its own, and all share the negatives. */
typedef struct {
    W2VRow *const *hidden;  /* (count) rows, and then as many more to prefetch */
    const float *decays;   /* (count) the share by which each centre word's row shrinks */
    W2VRow *const *spares;  /* (count) rows of scratch */
    const int *path_ends;  /* (count) each window's Huffman path follows the last one's, up to here */
    W2VRow *const *targets; /* the paths, and then any negatives followed by the centre words */
    const uint32_t *labels; /* of the paths and the negatives */
    float *sums; /* scratch: (nodes of the paths + 16, 16) */
    int count, negatives, width;
    float rate;
    float shift; /* is taken from the scores of the centre words and the negatives */
} W2VHidden;

/* Word t's result is `window_gains[t]` times the sum of the other rows within `radius` of it in its
 * sentence, plus `neighbour_gains[t]` times the first half of the row before and the second half of
 * the row after. Backward, the two halves change places, which makes that the transpose, and each
 * result is added to `keeps[t]` times what its row held. */
typedef struct {
    W2VRow *const *rows, *const *results;         /* (count) */
    const int *sentence_stops;                   /* (count) where each word's sentence stops */
    const float *window_gains, *neighbour_gains; /* (count) */
    const float *keeps;                          /* (count) */
    const W2VRow *zeros;                         /* a row */
    int count, radius, width;
    int is_backward;
} W2VWindowSums;

/* Other threads have changed each row by `shared - start` while this one trained `own` from `start`.
 * The merged row is `own` plus that change times exp(-pull): see merging.py. Row r's pull is
 * `pairs[r] * along` in the direction of `axis`, and `pairs[r] * across` in all others. */
typedef struct {
    W2VRow *shared, *own, *start; /* (count) rows each, one after another */
    const float *pairs;          /* (count) */
    const float *axis;           /* (stride) of length 1, aligned as a float32 row is */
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
     * The rate is lowered where it would overshoot: see `stable_rate`.
     * A row that is given twice gets both changes; the second may be worked out from the first's
     * result. Returns the summed log loss from before the update. */
    float (*step_pairs)(const W2VPairs *step);

    /* The same, but each hidden vector is replaced by its change, which is its error times the rate.
     * The paths are one tile, and the centre words are in that of the last five negatives. */
    float (*step_hidden)(const W2VHidden *step);

    void (*window_sums)(const W2VWindowSums *sums);

    /* Both `mean` and `copy` become the mean of the rows. As many rows `ahead` are prefetched. */
    void (*gather)(W2VRow *const *rows, W2VRow *const *ahead, int count, int width, W2VRow *mean,
                   W2VRow *copy);

    /* Adds to each row its share of `mean - copy`, the change since `gather`. The first row shrinks
     * to `first_keep` of itself before that. */
    void (*scatter)(W2VRow *const *rows, W2VRow *const *ahead, const float *shares,
                    float first_keep, int count, int width, const W2VRow *mean,
                    const W2VRow *copy);

    /* Starts to fetch the rows, for writing. */
    void (*prefetch)(W2VRow *const *rows, int count, int width);

    /* Merges a thread's own rows with the shared ones, and makes all three versions equal. */
    void (*exchange)(const W2VExchange *rows);

    /* The dot product of two rows. */
    float (*product)(const W2VRow *first, const W2VRow *second, int width);

    /* Copy a row's numbers to floats, and back to the nearest. These need no alignment or padding. */
    void (*read)(const W2VRow *row, float *floats, int width);
    void (*write)(W2VRow *row, const float *floats, int width);

    /* One AdaGrad step on weight / 2 * (word . context + both biases - target)^2.
     * Returns that loss from before the update. */
    float (*fit)(W2VRow *word, W2VScalars *word_scalars, W2VRow *context,
                 W2VScalars *context_scalars, int width, float target, float weight, float rate);
} W2VKernels;

/* The kernels that this CPU can run, fastest first; NULL past the last. */
const W2VKernels *w2v_float32_kernels(int rank);
const W2VKernels *w2v_float16_kernels(int rank);

/* Makes this thread treat denormal numbers, which are slow, as zero. Returns the mode to restore. */
unsigned long w2v_flush_denormals(void);
void w2v_restore_denormals(unsigned long mode);

#endif
