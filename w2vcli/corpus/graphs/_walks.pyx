"""Random walks, with node2vec's bias (Grover and Leskovec 2016).

A walk that came from `last` to `node` weighs each arc of `node` by a factor: 1/p if it goes back,
1 if it goes to a neighbour of `last`, and 1/q otherwise. No table holds those products. An arc is
drawn by its weight alone, and then accepted by its factor. Where that keeps failing, the step
finds the shared neighbours and draws exactly, which takes time as the lesser of the two degrees.

A node's arcs lie end to end on a line, each as long as it weighs. A *point* is a place on it.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.corpus._tokens cimport LINE_END
from w2vcli.system._random cimport next_random

import numpy as np


cdef enum:
    LANES = 32  # walks that step in turn, so that they wait for memory together
    FEWEST_TRIES = 4


cdef struct Arcs:
    # Those of one node.
    const uint32_t *targets
    const double *cumulative  # NULL if each weighs 1
    int64_t size


cdef struct Shared:
    # Goes through the arcs of `own` whose targets `other` has too.
    Arcs own
    Arcs other
    int64_t at  # in the shorter of the two


cdef inline double uniform(uint64_t *state) noexcept nogil:
    return <int64_t>(next_random(state) >> 11) * (1.0 / 9007199254740992.0)


cdef inline double start_of(Arcs arcs, int64_t arc) noexcept nogil:
    """The point at which an arc starts. That of arc number `size` is the total weight."""
    if arcs.cumulative == NULL or arc == 0:
        return arc
    return arcs.cumulative[arc - 1]


cdef inline double weight_of(Arcs arcs, int64_t arc) noexcept nogil:
    return start_of(arcs, arc + 1) - start_of(arcs, arc)


cdef inline int64_t arc_at(Arcs arcs, double point) noexcept nogil:
    if arcs.cumulative == NULL:
        return min(<int64_t>point, arcs.size - 1)
    cdef int64_t first = 0, size = arcs.size, half
    while size > 1:
        half = size >> 1
        first += half * (arcs.cumulative[first + half - 1] <= point)
        size -= half
    return first


cdef inline int64_t arc_to(Arcs arcs, uint32_t target) noexcept nogil:
    """-1 if there is none."""
    cdef int64_t first = 0, size = arcs.size, half
    while size > 1:
        half = size >> 1
        first = first + half if arcs.targets[first + half] <= target else first
        size -= half
    return first if arcs.targets[first] == target else -1


cdef inline int64_t next_shared(Shared *shared, uint32_t last) noexcept nogil:
    """The next such arc, in order, or -1. One that goes back to `last` does not count."""
    cdef bint is_own_shorter = shared.own.size <= shared.other.size
    cdef Arcs shorter = shared.own if is_own_shorter else shared.other
    cdef Arcs longer = shared.other if is_own_shorter else shared.own
    cdef int64_t found
    while shared.at < shorter.size:
        shared.at += 1
        if shorter.targets[shared.at - 1] != last:
            found = arc_to(longer, shorter.targets[shared.at - 1])
            if found >= 0:
                return shared.at - 1 if is_own_shorter else found
    return -1


@cython.final
cdef class Walker:
    cdef const int64_t[::1] starts
    cdef const uint32_t[::1] targets
    cdef const double[::1] cumulative
    cdef bint is_weighted, is_directed, is_biased
    cdef double back_factor, far_factor
    cdef int64_t length
    cdef uint64_t seed

    def __init__(self, graph, options):
        self.starts, self.targets, self.cumulative = graph.starts, graph.targets, graph.cumulative
        self.is_weighted, self.is_directed = graph.cumulative is not None, graph.is_directed
        self.back_factor, self.far_factor = 1 / options.p, 1 / options.q
        self.is_biased = options.p != 1 or options.q != 1
        self.length = options.walk_length
        cdef uint64_t state = options.seed
        self.seed = next_random(&state)

    def walk(self, int64_t first, int64_t stop):
        """The walks with these numbers, each followed by LINE_END. Threads may call this at once.

        Walk number n starts from node n modulo the nodes, and has a random stream of its own.
        """
        ids = np.empty((stop - first) * (self.length + 1), np.uint32)
        cdef uint32_t[::1] out = ids
        cdef int64_t size = 0, lanes
        with nogil:
            while first < stop:
                lanes = min(<int64_t>LANES, stop - first)
                size += self.walk_lanes(first, lanes, &out[size])
                first += lanes
        return ids[:size]

    cdef int64_t walk_lanes(self, int64_t first, int64_t lanes, uint32_t *out) noexcept nogil:
        """Returns how many ids it leaves in `out`."""
        cdef uint64_t[LANES] states
        cdef double[LANES] last_weights
        cdef int64_t[LANES] lengths
        cdef int64_t lane, step, arc, size = 0, stride = self.length + 1
        cdef uint32_t *walk
        cdef uint32_t last
        cdef Arcs arcs
        for lane in range(lanes):
            states[lane] = self.seed + first + lane
            states[lane] = next_random(&states[lane])
            out[lane * stride] = (first + lane) % (self.starts.shape[0] - 1)
            lengths[lane] = 1
        for step in range(1, self.length):
            for lane in range(lanes):
                if lengths[lane] < step:
                    continue
                walk = out + lane * stride
                arcs = self.arcs_of(walk[step - 1])
                if not arcs.size:
                    continue
                if self.is_biased and step > 1 and arcs.size > 1:
                    last = walk[step - 2]
                    arc = self.biased_arc(arcs, last, last_weights[lane], &states[lane])
                else:
                    arc = arc_at(arcs, uniform(&states[lane]) * start_of(arcs, arcs.size))
                walk[step], last_weights[lane] = arcs.targets[arc], weight_of(arcs, arc)
                lengths[lane] += 1
        for lane in range(lanes):
            if lengths[lane] > 1:
                for step in range(lengths[lane]):
                    out[size + step] = out[lane * stride + step]
                size += lengths[lane] + 1
                out[size - 1] = LINE_END
        return size

    cdef inline Arcs arcs_of(self, uint32_t node) noexcept nogil:
        cdef int64_t start = self.starts[node]
        cdef Arcs arcs = Arcs(&self.targets[0] + start, NULL, self.starts[node + 1] - start)
        if self.is_weighted:
            arcs.cumulative = &self.cumulative[0] + start
        return arcs

    cdef inline int64_t biased_arc(
        self, Arcs arcs, uint32_t last, double back_weight, uint64_t *state
    ) noexcept nogil:
        """`back_weight` is that of the arc just taken. If undirected, it is the same back."""
        cdef int64_t arc
        if self.is_directed:
            arc = arc_to(arcs, last)
            back_weight = weight_of(arcs, arc) if arc >= 0 else 0
        cdef Arcs before = self.arcs_of(last)
        cdef double most = max(1.0, self.far_factor), least = min(1.0, self.far_factor)
        cdef double onward = start_of(arcs, arcs.size) - back_weight, point, height
        # Going back has a share of its own, so that p never causes a rejection.
        cdef double span = onward + back_weight * self.back_factor / most
        for _ in range(max(<int64_t>FEWEST_TRIES, min(arcs.size, before.size))):
            point = uniform(state) * span
            if point >= onward and back_weight:
                return arc_to(arcs, last)
            arc = arc_at(arcs, point)
            if arcs.targets[arc] >= last:
                arc = arc_at(arcs, point + back_weight)
            height = uniform(state) * most
            if height < least:
                return arc
            if height < (1.0 if arc_to(before, arcs.targets[arc]) >= 0 else self.far_factor):
                return arc
        return self.exact_arc(arcs, before, last, state)

    cdef int64_t exact_arc(
        self, Arcs arcs, Arcs before, uint32_t last, uint64_t *state
    ) noexcept nogil:
        cdef Shared shared = Shared(arcs, before, 0)
        cdef int64_t back = arc_to(arcs, last), arc, far_arcs = arcs.size - (back >= 0)
        cdef double back_weight = weight_of(arcs, back) if back >= 0 else 0, near = 0, far = 0
        while (arc := next_shared(&shared, last)) >= 0:
            near += weight_of(arcs, arc)
            far_arcs -= 1
        if far_arcs:  # or rounding might leave a little
            far = max(0.0, start_of(arcs, arcs.size) - near - back_weight)
        cdef double returning = back_weight * self.back_factor
        cdef double point = uniform(state) * (returning + near + far * self.far_factor)
        if point < returning:
            return back
        point -= returning
        shared.at = 0
        if point < near:
            while (arc := next_shared(&shared, last)) >= 0:
                point -= weight_of(arcs, arc)
                if point < 0:
                    return arc
        # A point among the far arcs alone moves past each other arc that starts before it.
        point = uniform(state) * far
        shared.at = 0
        arc = next_shared(&shared, last)
        while True:
            if back >= 0 and start_of(arcs, back) <= point:
                point += back_weight
                back = -1
            elif arc >= 0 and start_of(arcs, arc) <= point:
                point += weight_of(arcs, arc)
                arc = next_shared(&shared, last)
            else:
                return arc_at(arcs, point)


def count_visits(const uint32_t[::1] ids, int64_t[::1] counts):
    cdef int64_t index
    with nogil:
        for index in range(ids.shape[0]):
            if ids[index] != LINE_END:
                counts[ids[index]] += 1
