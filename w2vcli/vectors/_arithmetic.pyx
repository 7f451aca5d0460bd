"""The loops over rows that a matrix product does not do."""

from cython cimport floating
from libc.stdint cimport int64_t, uint8_t

import numpy as np

from w2vcli.system.simd import choose_build

cdef extern from "search/kernels.h" nogil:
    enum: W2V_WIDTH_MULTIPLE
    ctypedef float unaligned_float
    void prefetch_row(const uint8_t *row, Py_ssize_t dim)
    ctypedef struct Heap:
        float *scores
        int64_t *rows
        Py_ssize_t size
    ctypedef struct Query:
        const int64_t *terms
        const float *weights
        Py_ssize_t count
        int multiply
    ctypedef struct Block:
        const float *products
        const float *scales
        Py_ssize_t width
        int64_t first_row
    ctypedef struct W2VSearchKernels:
        const char *name
        void (*measure_rows)(
            const uint8_t *data, const int64_t *offsets, Py_ssize_t rows, Py_ssize_t dim,
            const float *vectors, Py_ssize_t count, double *lengths, float *products,
        ) noexcept nogil
        void (*offer_block)(Block block, Query query, Heap heap) noexcept nogil
        void (*offer_rows)(
            const uint8_t *data, const int64_t *offsets, const float *scales, Py_ssize_t rows,
            Py_ssize_t dim, int64_t first_row, const float *panel, Py_ssize_t count, Heap heaps,
        ) noexcept nogil
        int panel_queries
    const W2VSearchKernels *w2v_search_kernels(int rank)

cdef enum:
    CACHED_VALUES = 1 << 17  # so many of the rows' numbers meet every panel before the next do

# Asking the CPU what it can run is slow in a virtual machine, so it is asked once.
cdef const W2VSearchKernels *builds[4]
cdef dict ranks = {}
while w2v_search_kernels(len(ranks)) != NULL:
    rank = len(ranks)
    builds[rank] = w2v_search_kernels(rank)
    ranks[builds[rank].name.decode()] = rank


cdef const W2VSearchKernels *chosen_kernels() except NULL:
    return builds[choose_build(ranks)]


def measure(const uint8_t[::1] data, const int64_t[::1] offsets, const float[:, ::1] vectors):
    cdef Py_ssize_t rows = offsets.shape[0], count = vectors.shape[0]
    found = np.empty(rows), np.empty((count, rows), np.float32)
    cdef double[::1] lengths = found[0]
    cdef float[:, ::1] products = found[1]
    cdef const W2VSearchKernels *kernels = chosen_kernels()
    with nogil:
        kernels.measure_rows(
            &data[0], &offsets[0], rows, vectors.shape[1], &vectors[0, 0] if count else NULL,
            count, &lengths[0], &products[0, 0] if count else NULL,
        )
    return found


def add_rows(
    floating[:, ::1] sums,
    const uint8_t[:, :] table,
    const int64_t[::1] starts,
    const int64_t[::1] rows,
):
    cdef Py_ssize_t word, at, i, dim = sums.shape[1]
    cdef const unaligned_float *row
    cdef floating *total
    with nogil:
        for word in range(sums.shape[0]):
            total = &sums[word, 0]
            for at in range(starts[word], starts[word + 1]):
                if at + 8 < rows.shape[0] and rows[at + 8] >= 0:
                    prefetch_row(&table[rows[at + 8], 0], dim)
                if rows[at] >= 0:
                    row = <const unaligned_float *>&table[rows[at], 0]
                    for i in range(dim):
                        total[i] += row[i]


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
    cdef Py_ssize_t left_over = products.shape[1] % W2V_WIDTH_MULTIPLE
    if left_over:
        padding = W2V_WIDTH_MULTIPLE - left_over
        products = np.hstack([products, np.zeros((products.shape[0], padding), np.float32)])
        scales = np.hstack([scales, np.full(padding, np.nan, np.float32)])
    cdef Block block = Block(&products[0, 0], &scales[0], products.shape[1], first_row)
    cdef const W2VSearchKernels *kernels = chosen_kernels()
    cdef Py_ssize_t q, at
    with nogil:
        for q in range(starts.shape[0] - 1):
            at = starts[q]
            kernels.offer_block(
                block,
                Query(&terms[at], &weights[at], starts[q + 1] - at, multiply),
                Heap(&best_scores[q, 0], &best_rows[q, 0], best_rows.shape[1]),
            )


def panel_queries():
    return chosen_kernels().panel_queries


def keep_nearest(
    const uint8_t[::1] data,
    const int64_t[::1] offsets,
    const float[::1] scales,
    int64_t first_row,
    const float[:, :, ::1] panels,
    float[:, ::1] best_scores,
    int64_t[:, ::1] best_rows,
):
    cdef const W2VSearchKernels *kernels = chosen_kernels()
    cdef Py_ssize_t panel, q, row = 0, rows, dim = panels.shape[1]
    with nogil:
        while row < offsets.shape[0]:
            rows = min(CACHED_VALUES // dim + 1, offsets.shape[0] - row)
            for panel in range(panels.shape[0]):
                q = panel * kernels.panel_queries
                kernels.offer_rows(
                    &data[0], &offsets[row], &scales[row], rows, dim, first_row + row,
                    &panels[panel, 0, 0], best_rows.shape[0] - q,
                    Heap(&best_scores[q, 0], &best_rows[q, 0], best_rows.shape[1]),
                )
            row += rows
