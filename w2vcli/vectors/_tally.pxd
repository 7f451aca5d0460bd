"""Sums for a few items of many, which can be listed and cleared without a pass over them all."""

from libc.stdint cimport int32_t


cdef struct Tally:
    double *sums  # (items) zero between uses
    int32_t *touched  # (items + 1) those whose sum is not zero
    Py_ssize_t size


cdef inline void add(Tally *tally, int32_t item, double weight) noexcept nogil:
    """`weight` must be above zero."""
    tally.touched[tally.size] = item
    tally.size += tally.sums[item] == 0
    tally.sums[item] += weight
