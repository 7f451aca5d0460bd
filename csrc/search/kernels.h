/* The arithmetic of a search, compiled once per instruction set. No I/O and no Python.
 *
 * In `measure_rows` and `offer_block` every build adds in one order, so all give the same bits.
 */
#ifndef W2V_SEARCH_KERNELS_H
#define W2V_SEARCH_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* A block's width is a multiple of this, so that every build can score it in whole registers. */
#define W2V_WIDTH_MULTIPLE 128

/* A mapped file does not align its rows. */
typedef float unaligned_float __attribute__((aligned(1), may_alias));

/* A query's best rows so far, as a binary heap with the worst of them first. */
typedef struct {
    float *scores;
    int64_t *rows;
    ptrdiff_t size;
} Heap;

/* The vectors that a query combines, as rows of a block's products, each with its weight. */
typedef struct {
    const int64_t *terms;
    const float *weights;
    ptrdiff_t count;
    int multiply; /* 3CosMul, and otherwise 3CosAdd */
} Query;

/* products[term * width + r] * scales[r] is the cosine of a term and row first_row + r.
 * A scale of NaN marks padding. */
typedef struct {
    const float *products;
    const float *scales;
    ptrdiff_t width;
    int64_t first_row;
} Block;

typedef struct {
    const char *name;

    /* The length of the row at each offset, and its products with a few `vectors` (count x rows). */
    void (*measure_rows)(const uint8_t *data, const int64_t *offsets, ptrdiff_t rows, ptrdiff_t dim,
                         const float *vectors, ptrdiff_t count, double *lengths, float *products);

    /* Scores the rows of a block, and keeps those that beat the heap's worst. */
    void (*offer_block)(Block block, Query query, Heap heap);

    /* Multiplies rows by a panel of queries (dim x panel_queries, aligned to 64 bytes), of which the
     * first `count` are real, and keeps the best rows in their heaps, which lie one after another. */
    void (*offer_rows)(const uint8_t *data, const int64_t *offsets, const float *scales,
                       ptrdiff_t rows, ptrdiff_t dim, int64_t first_row, const float *panel,
                       ptrdiff_t count, Heap heaps);
    int panel_queries; /* 0 if this build has no `offer_rows` */
} W2VSearchKernels;

/* The kernels that this CPU can run, fastest first; NULL past the last. */
const W2VSearchKernels *w2v_search_kernels(int rank);

static inline void prefetch_row(const uint8_t *row, ptrdiff_t dim) {
    for (ptrdiff_t at = 0; at < 4 * dim; at += 64) __builtin_prefetch(row + at);
}

#endif
