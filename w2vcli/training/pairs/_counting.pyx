"""Adds up one item's pairs at a time, and keeps its strongest."""

from libc.stdint cimport int32_t, int64_t

from w2vcli.training.kernels._chunks cimport prefetch
from w2vcli.vectors._tally cimport Tally, add

import numpy as np

cdef enum:
    EVENTS_AHEAD = 8  # whose places in the log are prefetched


cdef struct Event:
    int32_t item, session


cdef struct Meeting:  # the latest one between the item at hand and some partner
    int32_t visit  # a number for that item in one session
    float weight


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
    cdef Py_ssize_t at = 0, slot, place, ahead, after, reach = weights.shape[0] // 2
    cdef int32_t item, session, visit = 0
    cdef int32_t[:, ::1] meeting_rows = np.zeros((partners.shape[0], 2), np.int32)
    cdef Meeting *meetings = <Meeting *>&meeting_rows[0, 0]
    with nogil:
        while at < events.shape[0]:
            item, session, tally.size = events[at] >> 32, -1, 0
            for slot in range(partners.shape[1]):
                if counts[item, slot]:
                    add(&tally, partners[item, slot], counts[item, slot])
            while at < events.shape[0] and events[at] >> 32 == item:
                ahead = <int32_t>events[min(at + EVENTS_AHEAD, events.shape[0] - 1)]
                prefetch(first + max(ahead - 4, 0))
                prefetch(first + min(ahead + 4, log.shape[0]))
                place = <int32_t>events[at]
                visit += first[place].session != session
                session, after = first[place].session, min(reach, log.shape[0] - 1 - place)
                walk(&tally, meetings, visit, first + place, 1, after, &weights[0])
                walk(&tally, meetings, visit, first + place, -1, min(reach, place), &weights[reach])
                at += 1
            keep_strongest(&tally, &partners[item, 0], &counts[item, 0], partners.shape[1])


cdef inline void walk(
    Tally *tally,
    Meeting *meetings,
    int32_t visit,
    const Event *event,
    int step,
    Py_ssize_t places,
    const float *weights,
) noexcept nogil:
    """Adds the items on one side of an event, as far as its session goes.

    A session counts a pair once, at its greatest weight. One visitor who goes to and fro between
    two items says little of the others.
    """
    cdef Meeting *met
    cdef float counted
    cdef int32_t session = event.session
    cdef Py_ssize_t distance
    for distance in range(places):
        event += step
        if event.session != session:
            break
        met = meetings + event.item
        counted = met.weight if met.visit == visit else 0
        if weights[distance] > counted:
            add(tally, event.item, <double>weights[distance] - counted)
            met.visit, met.weight = visit, weights[distance]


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
