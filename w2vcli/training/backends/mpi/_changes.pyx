"""Packs the changes of scattered rows for sending, and merges in what comes back.

A packed row is `dim` changes and then a count of the ranks that changed it. `agreed` holds the rows
as they were after their last exchange, and is of the table's type.
"""

from libc.stdint cimport int64_t

from w2vcli.training.kernels._curvature cimport dot
from w2vcli.training.kernels._kernels cimport Kernels, W2VRow

import numpy as np

cdef enum:
    AHEAD = 4  # rows


def pack_changes(Kernels kernels, table, const int64_t[::1] rows, agreed, float[:, ::1] packed):
    """`packed[i]` becomes `table[rows[i]] - agreed[i]`."""
    cdef W2VRow[:, ::1] new_rows = table.view(np.uint8), old_rows = agreed.view(np.uint8)
    cdef int64_t index, count = rows.shape[0]
    cdef int k, changed, dim = agreed.shape[1]
    cdef float[::1] numbers = np.empty(dim, np.float32)
    cdef float *old = &numbers[0]
    cdef float *change
    cdef W2VRow *ahead
    with nogil:
        for index in range(count):
            ahead, change = &new_rows[rows[min(index + AHEAD, count - 1)], 0], &packed[index, 0]
            kernels.calls.prefetch(&ahead, 1, dim)
            kernels.calls.read(&new_rows[rows[index], 0], change, dim)
            kernels.calls.read(&old_rows[index, 0], old, dim)
            changed = 0
            for k in range(dim):
                change[k] -= old[k]
                changed |= change[k] != 0
            change[dim] = changed


def merge_changes(
    Kernels kernels, table, const int64_t[::1] rows, agreed, const float[:, ::1] summed,
    const float[::1] axis, const float[::1] along, const float[::1] across,
):
    """Adds a share of `summed[i]` to `agreed[i]`, and copies that to `table[rows[i]]`.

    The share is `along[i]` along the unit vector `axis`, and `across[i]` in every other direction.
    """
    cdef W2VRow[:, ::1] new_rows = table.view(np.uint8), old_rows = agreed.view(np.uint8)
    cdef int64_t index
    cdef int k, dim = agreed.shape[1]
    cdef float[::1] numbers = np.empty(dim, np.float32)
    cdef float *merged = &numbers[0]
    cdef float share, correction
    cdef const float *change
    cdef const float *unit = &axis[0]
    with nogil:
        for index in range(rows.shape[0]):
            change = &summed[index, 0]
            if not change[dim]:
                continue
            share = across[index]
            correction = (along[index] - share) * dot(change, unit, dim)
            kernels.calls.read(&old_rows[index, 0], merged, dim)
            for k in range(dim):
                merged[k] += share * change[k] + correction * unit[k]
            kernels.calls.write(&old_rows[index, 0], merged, dim)
            kernels.calls.write(&new_rows[rows[index], 0], merged, dim)
