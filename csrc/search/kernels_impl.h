/* The kernels of kernels.h, written once. The including file chooses a build from ../simd. */
#include <math.h>

#include "kernels.h"

typedef vec unaligned_vec __attribute__((aligned(1), may_alias));

/* Keeps sixteen partial sums, however many of them a register holds. */
INLINE float dot(const unaligned_float *a, const unaligned_float *b, ptrdiff_t dim) {
    vec parts[LINE_VECS] = {{0}};
    ptrdiff_t i = 0;
    for (; i + 16 <= dim; i += 16) {
        UNROLL for (int p = 0; p < LINE_VECS; p++)
            parts[p] += ((const unaligned_vec *)(a + i))[p] * ((const unaligned_vec *)(b + i))[p];
    }
    float tail = 0, sums[8];
    for (; i < dim; i++) tail += a[i] * b[i];
    UNROLL for (int k = 0; k < 8; k++)
        sums[k] = parts[k / LANES][k % LANES] + parts[(k + 8) / LANES][(k + 8) % LANES];
    tail += (sums[0] + sums[4]) + (sums[2] + sums[6]);
    return tail + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

static TARGET void measure_rows(const uint8_t *data, const int64_t *offsets, ptrdiff_t rows,
                               ptrdiff_t dim, const float *vectors, ptrdiff_t count,
                               double *lengths, float *products) {
    for (ptrdiff_t r = 0; r < rows; r++) {
        const unaligned_float *row = (const unaligned_float *)(data + offsets[r]);
        if (r + 4 < rows) prefetch_row(data + offsets[r + 4], dim);
        double squares = dot(row, row, dim);
        if (!(squares > 1e-25 && squares < INFINITY)) {  /* they may have left a float's range */
            squares = 0;
            for (ptrdiff_t i = 0; i < dim; i++) squares += (double)row[i] * row[i];
        }
        lengths[r] = sqrt(squares);
        for (ptrdiff_t v = 0; v < count; v++)
            products[v * rows + r] = dot(row, vectors + v * dim, dim);
    }
}

/* Of two rows with one score, the later is the worse. */
INLINE int is_worse(float score, int64_t row, float other, int64_t other_row) {
    return score < other || (score == other && row > other_row);
}

INLINE void replace_worst(Heap heap, float score, int64_t row) {
    float *scores = heap.scores;
    int64_t *rows = heap.rows;
    ptrdiff_t at = 0;
    for (ptrdiff_t child = 1; child < heap.size; at = child, child = 2 * child + 1) {
        if (child + 1 < heap.size)
            child += is_worse(scores[child + 1], rows[child + 1], scores[child], rows[child]);
        if (!is_worse(scores[child], rows[child], score, row)) break;
        scores[at] = scores[child];
        rows[at] = rows[child];
    }
    scores[at] = score;
    rows[at] = row;
}

enum { PARTS = 8 }; /* registers of scores that are worked out at a time */

#define EACH_PART UNROLL for (int p = 0; p < PARTS; p++)

INLINE int any_lane(ivec mask) {
    typedef int64_t pairs __attribute__((vector_size(sizeof(ivec))));
    int64_t bits = 0;
    UNROLL for (int i = 0; i < LANES / 2; i++) bits |= ((pairs)mask)[i];
    return bits != 0;
}

/* 3CosAdd: the weighted sum of the cosines. */
INLINE void add_terms(Block block, Query query, ptrdiff_t start, vec *scores) {
    const unaligned_vec *scales = (const unaligned_vec *)(block.scales + start);
    EACH_PART scores[p] = (vec){0};
    for (ptrdiff_t t = 0; t < query.count; t++) {
        const unaligned_vec *dots =
            (const unaligned_vec *)(block.products + query.terms[t] * block.width + start);
        EACH_PART scores[p] += query.weights[t] * dots[p];
    }
    EACH_PART scores[p] *= scales[p];
}

/* 3CosMul (Levy and Goldberg 2014): the cosines, moved to 0..1, multiplied or divided. */
INLINE void multiply_terms(Block block, Query query, ptrdiff_t start, vec *scores) {
    const unaligned_vec *scales = (const unaligned_vec *)(block.scales + start);
    vec divisors[PARTS];
    EACH_PART {
        scores[p] = pick(scales[p] != 0.0f, splat(1), splat(0)); /* a row of zeros scores 0 */
        divisors[p] = splat(1);
    }
    for (ptrdiff_t t = 0; t < query.count; t++) {
        const unaligned_vec *dots =
            (const unaligned_vec *)(block.products + query.terms[t] * block.width + start);
        if (query.weights[t] > 0) EACH_PART scores[p] *= 0.5f + 0.5f * dots[p] * scales[p];
        else EACH_PART divisors[p] *= 0.5f + 0.5f * dots[p] * scales[p];
    }
    EACH_PART scores[p] /= divisors[p] + 1e-6f;
}

static TARGET void offer_block(Block block, Query query, Heap heap) {
    for (ptrdiff_t start = 0; start < block.width; start += PARTS * LANES) {
        vec scores[PARTS];
        if (query.multiply) multiply_terms(block, query, start, scores);
        else add_terms(block, query, start, scores);
        ivec better = {0};
        EACH_PART better |= scores[p] > heap.scores[0];
        if (!any_lane(better)) continue; /* which is nearly always so */

        /* Indexing by a variable needs memory, so a copy lets `scores` stay in registers. */
        vec spilled[PARTS];
        EACH_PART spilled[p] = scores[p];
        for (int p = 0; p < PARTS; p++) {
            if (!any_lane(spilled[p] > heap.scores[0])) continue;
            for (int i = 0; i < LANES; i++)
                if (spilled[p][i] > heap.scores[0])
                    replace_worst(heap, spilled[p][i], block.first_row + start + LANES * p + i);
        }
    }
}

#include "product.h"

const W2VSearchKernels THIS_BUILD(w2v_search_kernels) = {
    NAME, measure_rows, offer_block, offer_rows, PANEL,
};
