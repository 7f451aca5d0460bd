"""Adds up one item's pairs at a time, and keeps its strongest."""

from libc.stdint cimport int32_t, int64_t

from w2vcli.training.kernels._chunks cimport prefetch
from w2vcli.vectors._tally cimport Tally, add

import numpy as np

cdef enum:
    EVENTS_AHEAD = 8  # whose places in the log are prefetched


cdef struct Event:
    int32_t item, session


def add_pairs(
    const int32_t[:, ::1] log,
    const int64_t[::1] events,
    const float[::1] weights,
    int32_t[:, ::1] partners,
    float[:, ::1] counts,
):
    cdef double[::1] sums = np.zeros(partners.shape[0])
    cdef int32_t[::1] touched = np.empty(partners.shape[0] + 1, np.int32)
    cdef Tally tally = Tally(&sums[0], &touched[0], 0)
    cdef const Event *first = <const Event *>&log[0, 0]
    cdef Py_ssize_t at = 0, slot, place, ahead, reach = weights.shape[0] // 2
    cdef int32_t item
    with nogil:
        while at < events.shape[0]:
            item, tally.size = events[at] >> 32, 0
            for slot in range(partners.shape[1]):
                if counts[item, slot]:
                    add(&tally, partners[item, slot], counts[item, slot])
            while at < events.shape[0] and events[at] >> 32 == item:
                ahead = <int32_t>events[min(at + EVENTS_AHEAD, events.shape[0] - 1)]
                prefetch(first + max(ahead - 4, 0))
                prefetch(first + min(ahead + 4, log.shape[0]))
                place = <int32_t>events[at]
                walk(&tally, first + place, 1, min(reach, log.shape[0] - 1 - place), &weights[0])
                walk(&tally, first + place, -1, min(reach, place), &weights[reach])
                at += 1
            keep_strongest(&tally, &partners[item, 0], &counts[item, 0], partners.shape[1])


cdef inline void walk(
    Tally *tally, const Event *event, int step, Py_ssize_t places, const float *weights
) noexcept nogil:
    """Adds the items on one side of an event, as far as its session goes."""
    cdef int32_t session = event.session
    cdef Py_ssize_t distance
    for distance in range(places):
        event += step
        if event.session != session:
            break
        add(tally, event.item, weights[distance])


cdef void keep_strongest(
    Tally *tally, int32_t *partners, float *counts, Py_ssize_t slots
) noexcept nogil:
    """Empties the tally into a row. If they do not all fit, the row is a heap, weakest first."""
    cdef Py_ssize_t index, slot, child
    cdef int32_t partner
    cdef float count
    for slot in range(slots):
        partners[slot], counts[slot] = 0, 0
    for index in range(tally.size):
        partner = tally.touched[index]
        count, tally.sums[partner] = tally.sums[partner], 0
        if tally.size <= slots:
            partners[index], counts[index] = partner, count
        elif count > counts[0]:
            slot = 0
            while 2 * slot + 1 < slots:
                child = 2 * slot + 1
                child += child + 1 < slots and counts[child + 1] < counts[child]
                if counts[child] >= count:
                    break
                partners[slot], counts[slot], slot = partners[child], counts[child], child
            partners[slot], counts[slot] = partner, count
