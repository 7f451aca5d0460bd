"""Raises the scores of the few candidates that a query has evidence for, after a dense search."""

from libc.math cimport log1pf
from libc.stdint cimport int32_t, int64_t

from w2vcli.vectors._tally cimport Tally, add

import numpy as np

cdef enum:
    LANES = 16  # separate sums, which the compiler can keep in vector registers


def boost(
    const float[:, ::1] candidates,
    const float[:, ::1] queries,
    const int64_t[::1] starts,
    const int64_t[::1] sources,
    const float[::1] weights,
    const int32_t[:, ::1] partners,
    const float[:, ::1] evidence,
    int64_t[:, ::1] best_rows,
    float[:, ::1] best_scores,
):
    cdef double[::1] sums = np.zeros(candidates.shape[0])
    cdef int32_t[::1] touched = np.empty(candidates.shape[0] + 1, np.int32)
    cdef Tally tally = Tally(&sums[0], &touched[0], 0)
    cdef Py_ssize_t q, at, slot, last = best_rows.shape[1] - 1
    cdef int64_t row
    cdef double amount
    cdef float score
    with nogil:
        for q in range(queries.shape[0]):
            tally.size = 0
            for at in range(starts[q], starts[q + 1]):
                for slot in range(partners.shape[1]):
                    amount = <double>weights[at] * evidence[sources[at], slot]
                    if amount > 0 and partners[sources[at], slot] >= 0:
                        add(&tally, partners[sources[at], slot], amount)
            # Those that are among the best already move up.
            for at in range(last + 1):
                row = best_rows[q, at]
                score, sums[row] = best_scores[q, at] + log1pf(sums[row]), 0
                insert(&best_rows[q, 0], &best_scores[q, 0], at, row, score)
            for at in range(tally.size):
                row = touched[at]
                if sums[row]:
                    score = dot(&queries[q, 0], &candidates[row, 0], queries.shape[1])
                    score, sums[row] = score + log1pf(sums[row]), 0
                    if score > best_scores[q, last]:
                        insert(&best_rows[q, 0], &best_scores[q, 0], last, row, score)


cdef inline void insert(
    int64_t *rows, float *scores, Py_ssize_t at, int64_t row, float score
) noexcept nogil:
    """Puts a row in place of the one at `at`, and moves it up past all lower scores."""
    while at and scores[at - 1] < score:
        rows[at], scores[at] = rows[at - 1], scores[at - 1]
        at -= 1
    rows[at], scores[at] = row, score


cdef inline float dot(const float *a, const float *b, Py_ssize_t size) noexcept nogil:
    cdef float[LANES] lanes
    cdef Py_ssize_t run, i, whole = size - size % LANES
    cdef float total = 0
    for i in range(LANES):
        lanes[i] = 0
    for run in range(size // LANES):
        for i in range(LANES):
            lanes[i] += a[run * LANES + i] * b[run * LANES + i]
    for i in range(whole, size):
        total += a[i] * b[i]
    for i in range(LANES):
        total += lanes[i]
    return total
