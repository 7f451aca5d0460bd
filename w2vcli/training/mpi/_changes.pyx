"""Packs the changes of scattered rows for sending, and merges in what comes back.

A packed row is `dim` changes and then a count of the ranks that changed it.
"""

from libc.math cimport expm1f
from libc.stdint cimport int64_t

from w2vcli.training._chunks cimport prefetch

cdef enum:
    AHEAD = 4  # rows


def pack_changes(
    const float[:, ::1] table, const int64_t[::1] rows, const float[:, ::1] agreed,
    float[:, ::1] packed
):
    """`packed[i]` becomes `table[rows[i]] - agreed[i]`."""
    cdef int64_t index, count = rows.shape[0]
    cdef int k, changed, dim = agreed.shape[1]
    cdef const float *row
    cdef const float *old
    cdef float *change
    with nogil:
        for index in range(count):
            row, old, change = &table[rows[index], 0], &agreed[index, 0], &packed[index, 0]
            for k in range(0, dim, 16):
                prefetch(&table[rows[min(index + AHEAD, count - 1)], k])
            changed = 0
            for k in range(dim):
                change[k] = row[k] - old[k]
                changed |= change[k] != 0
            change[dim] = changed


cdef inline float share(float pull, float ranks) noexcept nogil:
    """Turns the sum of the ranks' changes into the change that one process would have made.

    Training closes 1 - exp(-pull) of a row's gap, and each rank had an equal part of the pull. So
    this is 1 under a light pull, and 1/ranks under one that closes the gap on every rank.
    """
    pull = max(pull, 1e-6)
    return expm1f(-pull) / (ranks * expm1f(-pull / ranks))


cdef inline float dot(const float *first, const float *second, int size) noexcept nogil:
    cdef float[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]  # which the compiler can keep in vectors
    cdef int j, k = 0
    while k + 8 <= size:
        for j in range(8):
            sums[j] += first[k + j] * second[k + j]
        k += 8
    for j in range(k, size):
        sums[0] += first[j] * second[j]
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]


def merge_changes(
    float[:, ::1] table, const int64_t[::1] rows, float[:, ::1] agreed,
    const float[:, ::1] summed, const float[::1] doses,
    const float[::1] axis, float along, float across
):
    """Adds a share of `summed[i]` to `agreed[i]`, and copies that to `table[rows[i]]`.

    The row had a pull of `doses[i] * along` along the unit vector `axis`, and of
    `doses[i] * across` in every other direction.
    """
    cdef int64_t index
    cdef int k, dim = agreed.shape[1]
    cdef float ranks, most, excess
    cdef float *row
    cdef float *old
    cdef const float *change
    cdef const float *unit = &axis[0]
    with nogil:
        for index in range(rows.shape[0]):
            row, old, change = &table[rows[index], 0], &agreed[index, 0], &summed[index, 0]
            ranks = change[dim]
            if ranks:
                most = share(doses[index] * across, ranks)
                excess = (most - share(doses[index] * along, ranks)) * dot(change, unit, dim)
                for k in range(dim):
                    old[k] += most * change[k] - excess * unit[k]
                    row[k] = old[k]
