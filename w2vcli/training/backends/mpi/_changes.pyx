"""Packs the changes of scattered rows for sending, adds them up, and merges in what comes back.

A packed row is `dim` changes and then a count of the ranks that changed it. They travel as
bfloat16, the upper half of a float32, whose rounding is far below the noise of training.
`agreed` holds the rows as they were after their last exchange, and is of the table's type.
"""

from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memcpy

from w2vcli.training.kernels._curvature cimport dot
from w2vcli.training.kernels._kernels cimport Kernels, W2VRow

import numpy as np

cdef enum:
    AHEAD = 4  # rows
    STRETCH = 1024  # numbers that are added up at once


cdef inline uint16_t narrowed(float number) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &number, 4)
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16  # to the nearest, or else to even


cdef inline float widened(uint16_t half) noexcept nogil:
    cdef uint32_t bits = <uint32_t>half << 16
    cdef float number
    memcpy(&number, &bits, 4)
    return number


def pack_changes(Kernels kernels, table, const int64_t[::1] rows, agreed, uint16_t[:, ::1] packed):
    """`packed[i]` becomes `table[rows[i]] - agreed[i]`."""
    cdef W2VRow[:, ::1] new_rows = table.view(np.uint8), old_rows = agreed.view(np.uint8)
    cdef int64_t index, count = rows.shape[0]
    cdef int k, dim = packed.shape[1] - 1, width = table.shape[1]
    cdef float[:, ::1] numbers = np.empty((2, width), np.float32)
    cdef float *old = &numbers[0, 0]
    cdef float *new = &numbers[1, 0]
    cdef uint16_t changed
    cdef uint16_t *change
    cdef W2VRow *ahead
    with nogil:
        for index in range(count):
            ahead, change = &new_rows[rows[min(index + AHEAD, count - 1)], 0], &packed[index, 0]
            kernels.calls.prefetch(&ahead, 1, width)
            kernels.calls.read(&new_rows[rows[index], 0], new, width)
            kernels.calls.read(&old_rows[index, 0], old, width)
            changed = 0
            for k in range(dim):
                change[k] = narrowed(new[k] - old[k])
                changed |= change[k]
            change[dim] = narrowed(changed != 0)


def add_parts(const uint16_t[:, ::1] parts):
    """The sum of each rank's part of the packed changes."""
    total = np.empty(parts.shape[1], np.uint16)
    cdef uint16_t[::1] out = total
    cdef float[STRETCH] sums
    cdef int64_t k, rank, size, start = 0
    with nogil:
        while start < parts.shape[1]:
            size = min(STRETCH, parts.shape[1] - start)
            for k in range(size):
                sums[k] = widened(parts[0, start + k])
            for rank in range(1, parts.shape[0]):
                for k in range(size):
                    sums[k] += widened(parts[rank, start + k])
            for k in range(size):
                out[start + k] = narrowed(sums[k])
            start += size
    return total


def changing_ranks(const uint16_t[:, ::1] summed):
    """How many ranks changed each row."""
    return (np.asarray(summed)[:, summed.shape[1] - 1].astype(np.uint32) << 16).view(np.float32)


def merge_changes(
    Kernels kernels, table, const int64_t[::1] rows, agreed, const uint16_t[:, ::1] summed,
    const float[::1] axis, const float[::1] along, const float[::1] across,
):
    """Adds a share of `summed[i]` to `agreed[i]`, and copies that to `table[rows[i]]`.

    The share is `along[i]` along the unit vector `axis`, and `across[i]` in every other direction.
    """
    cdef W2VRow[:, ::1] new_rows = table.view(np.uint8), old_rows = agreed.view(np.uint8)
    cdef int64_t index
    cdef int k, dim = summed.shape[1] - 1, width = table.shape[1]
    cdef float[:, ::1] numbers = np.empty((2, width), np.float32)
    cdef float *merged = &numbers[0, 0]
    cdef float *change = &numbers[1, 0]
    cdef float share, correction
    cdef const float *unit = &axis[0]
    with nogil:
        for index in range(rows.shape[0]):
            if not summed[index, dim]:
                continue
            for k in range(dim):
                change[k] = widened(summed[index, k])
            share = across[index]
            correction = (along[index] - share) * dot(change, unit, dim)
            kernels.calls.read(&old_rows[index, 0], merged, width)
            for k in range(dim):
                merged[k] += share * change[k] + correction * unit[k]
            kernels.calls.write(&old_rows[index, 0], merged, width)
            kernels.calls.write(&new_rows[rows[index], 0], merged, width)
