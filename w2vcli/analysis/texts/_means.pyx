"""The mean vector of each of many texts."""

from libc.stdint cimport int64_t

import numpy as np


def mean_rows(
    const float[:, ::1] matrix,
    const int64_t[::1] sizes,
    const int64_t[::1] terms,
    const int64_t[::1] ends,
):
    cdef Py_ssize_t dim = matrix.shape[1], text, at = 0, count, waiting, i
    found = np.empty((ends.shape[0], dim), np.float32), np.empty(ends.shape[0], np.int64)
    cdef float[:, ::1] means = found[0]
    cdef int64_t[::1] known = found[1]
    cdef const float[::1] zeros = np.zeros(dim, np.float32)
    cdef double[::1] sums = np.zeros(dim)
    cdef double *total = &sums[0]
    cdef double share
    cdef float *mean
    cdef const float *rows[4]
    with nogil:
        for text in range(ends.shape[0]):
            count = 0
            while at < ends[text]:
                # A long text needs a sum of doubles, but converting is slow, so four rows share it.
                rows[0] = rows[1] = rows[2] = rows[3] = &zeros[0]
                waiting = 0
                while waiting < 4 and at < ends[text]:
                    if terms[at] >= 0:
                        rows[waiting] = &matrix[terms[at], 0]
                        waiting += 1
                        count += sizes[terms[at]]
                    at += 1
                for i in range(dim):
                    total[i] += (rows[0][i] + rows[1][i]) + (rows[2][i] + rows[3][i])
            known[text] = count
            mean, share = &means[text, 0], 1.0 / max(count, 1)
            for i in range(dim):
                mean[i] = total[i] * share
                total[i] = 0
    return found
