"""The loops of a search that a matrix product does not do."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

import numpy as np

cdef enum:
    LANES = 32  # independent sums, which the compiler turns into vector instructions


def lengths(const float[:, ::1] matrix):
    found = np.empty(matrix.shape[0])
    cdef double[::1] out = found
    cdef Py_ssize_t row
    with nogil:
        for row in range(matrix.shape[0]):
            out[row] = length(&matrix[row, 0], matrix.shape[1])
    return found


cdef double length(const float *values, Py_ssize_t dim) noexcept nogil:
    cdef float sums[16]
    cdef double total = 0
    cdef Py_ssize_t i, block, whole = dim // 16
    for i in range(16):
        sums[i] = 0
    for block in range(whole):
        for i in range(16):
            sums[i] += values[16 * block + i] * values[16 * block + i]
    for i in range(16 * whole, dim):
        total += <double>values[i] * values[i]
    for i in range(4):
        total += (sums[i] + sums[i + 4]) + (sums[i + 8] + sums[i + 12])
    if not 1e-25 < total < INFINITY:  # the squares may have left the range of a float
        total = 0
        for i in range(dim):
            total += <double>values[i] * values[i]
    return sqrt(total)


def keep_best(
    const float[:, ::1] products,
    const float[::1] scales,
    int64_t first_row,
    const int64_t[::1] starts,
    const int64_t[::1] terms,
    const float[::1] weights,
    bint multiply,
    float[:, ::1] best_scores,
    int64_t[:, ::1] best_rows,
):
    cdef Py_ssize_t query, at, width = products.shape[1]
    cdef float[:, ::1] scratch = np.empty((2, width), np.float32)
    with nogil:
        for query in range(starts.shape[0] - 1):
            at = starts[query]
            (multiply_terms if multiply else add_terms)(
                &products[0, 0], &scales[0], width, &terms[at], &weights[at],
                starts[query + 1] - at, &scratch[0, 0],
            )
            offer(
                &scratch[0, 0], width, first_row,
                &best_scores[query, 0], &best_rows[query, 0], best_rows.shape[1],
            )


cdef void add_terms(
    const float *products, const float *scales, Py_ssize_t width,
    const int64_t *terms, const float *weights, Py_ssize_t count, float *scores,
) noexcept nogil:
    """3CosAdd: the weighted sum of the cosines."""
    cdef Py_ssize_t i, term
    cdef const float *product = products + terms[0] * width
    cdef float weight = weights[0]
    for i in range(width):
        scores[i] = weight * product[i] * scales[i]
    for term in range(1, count):
        product, weight = products + terms[term] * width, weights[term]
        for i in range(width):
            scores[i] += weight * product[i] * scales[i]


cdef void multiply_terms(
    const float *products, const float *scales, Py_ssize_t width,
    const int64_t *terms, const float *weights, Py_ssize_t count, float *scores,
) noexcept nogil:
    """3CosMul (Levy and Goldberg 2014): cosines moved to 0..1, then multiplied or divided."""
    cdef Py_ssize_t i, term
    cdef float *divisors = scores + width
    cdef float *factors
    cdef const float *product
    cdef float half = 0.5, tiny = 1e-6
    for i in range(width):
        scores[i] = scales[i] != 0  # a row of zeros scores 0
        divisors[i] = 1
    for term in range(count):
        product = products + terms[term] * width
        factors = scores if weights[term] > 0 else divisors
        for i in range(width):
            factors[i] *= half + half * product[i] * scales[i]
    for i in range(width):
        scores[i] /= divisors[i] + tiny


cdef void offer(
    const float *scores, Py_ssize_t width, int64_t first_row,
    float *heap, int64_t *rows, Py_ssize_t size,
) noexcept nogil:
    """Puts each score that beats the heap's worst in its place. Few do, so look in bulk first."""
    cdef Py_ssize_t i, start = 0
    cdef int better
    cdef float worst
    while start < width:
        better = 1
        if start + LANES <= width:
            better, worst = 0, heap[0]
            for i in range(LANES):
                better += scores[start + i] > worst
        if better:
            for i in range(start, min(start + LANES, width)):
                if scores[i] > heap[0]:
                    replace_worst(heap, rows, size, scores[i], first_row + i)
        start += LANES


cdef void replace_worst(
    float *heap, int64_t *rows, Py_ssize_t size, float score, int64_t row
) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size and is_worse(
            heap[child + 1], rows[child + 1], heap[child], rows[child]
        ):
            child += 1
        if not is_worse(heap[child], rows[child], score, row):
            break
        heap[at], rows[at] = heap[child], rows[child]
        at, child = child, 2 * child + 1
    heap[at], rows[at] = score, row


cdef inline bint is_worse(float score, int64_t row, float other, int64_t other_row) noexcept nogil:
    return score < other or (score == other and row > other_row)
