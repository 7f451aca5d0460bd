"""Packs the changes of scattered rows for sending, and merges in what comes back.

A packed row is `dim` changes and then a count of the ranks that changed it.
"""

from libc.stdint cimport int64_t

from w2vcli.training.kernels._chunks cimport prefetch
from w2vcli.training.kernels._curvature cimport dot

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


def merge_changes(
    float[:, ::1] table, const int64_t[::1] rows, float[:, ::1] agreed,
    const float[:, ::1] summed, const float[::1] axis,
    const float[::1] along, const float[::1] across
):
    """Adds a share of `summed[i]` to `agreed[i]`, and copies that to `table[rows[i]]`.

    The share is `along[i]` along the unit vector `axis`, and `across[i]` in every other direction.
    """
    cdef int64_t index
    cdef int k, dim = agreed.shape[1]
    cdef float share, correction
    cdef float *row
    cdef float *old
    cdef const float *change
    cdef const float *unit = &axis[0]
    with nogil:
        for index in range(rows.shape[0]):
            row, old, change = &table[rows[index], 0], &agreed[index, 0], &summed[index, 0]
            if change[dim]:
                share = across[index]
                correction = (along[index] - share) * dot(change, unit, dim)
                for k in range(dim):
                    old[k] += share * change[k] + correction * unit[k]
                    row[k] = old[k]
