"""Random walks, with node2vec's bias (Grover and Leskovec 2016).

A walk that came from `last` to `node` weighs each arc of `node` by a factor: 1/p if it goes back,
1 if it goes to a neighbour of `last`, and 1/q otherwise. No table holds those products. An arc is
drawn by its weight alone, and then accepted by its factor. Where that keeps failing, the step
finds the shared neighbours and draws exactly, which takes time as the lesser of the two degrees.

A node's arcs lie end to end on a line, each as long as it weighs. A *point* is a place on it.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memmove

from w2vcli.corpus._tokens cimport LINE_END
from w2vcli.system._random cimport below, next_random

import numpy as np


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) nogil


cdef enum:
    LANES = 32  # walks that step in turn, so that they wait for memory together
    FEWEST_TRIES = 4


cdef uint32_t FREE = 0xFFFFFFFF


cdef struct Arcs:
    # Those of one node.
    const uint32_t *targets
    const double *cumulative  # NULL if each weighs 1
    int64_t size


cdef struct Walk:
    uint32_t *nodes
    int64_t length  # so far
    uint64_t state  # of its random numbers
    Arcs arcs  # of the node that it is at
    double back_weight  # of the arc to the node before, or 0
    # The step that it is trying.
    int64_t arc
    double point
    bint is_sure  # it needs no accepting
    int64_t tries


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


cdef int64_t exact_arc(
    Walk *walk, Arcs before, double back_factor, double far_factor
) noexcept nogil:
    """Draws among going back, the near arcs and the far ones, and then within that kind."""
    cdef Arcs arcs = walk.arcs
    cdef uint32_t last = walk.nodes[walk.length - 2]
    cdef Shared shared = Shared(arcs, before, 0)
    cdef int64_t back = arc_to(arcs, last), arc, far_arcs = arcs.size - (back >= 0)
    cdef double back_weight = weight_of(arcs, back) if back >= 0 else 0, near = 0, far = 0
    while (arc := next_shared(&shared, last)) >= 0:
        near += weight_of(arcs, arc)
        far_arcs -= 1
    if far_arcs:  # or rounding might leave a little
        far = max(0.0, start_of(arcs, arcs.size) - near - back_weight)
    cdef double returning = back_weight * back_factor
    cdef double point = uniform(&walk.state) * (returning + near + far * far_factor)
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
    point = uniform(&walk.state) * far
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


@cython.final
cdef class Walker:
    cdef const int64_t[::1] starts
    cdef const uint32_t[::1] targets
    cdef const double[::1] cumulative
    cdef uint32_t[::1] sets  # of each node's targets, hashed; it has two slots for each arc
    cdef bint is_weighted, is_directed, is_biased
    cdef double back_factor, far_factor, most_factor
    cdef int64_t length
    cdef uint64_t seed

    def __init__(self, graph, options):
        self.starts, self.targets, self.cumulative = graph.starts, graph.targets, graph.cumulative
        self.is_weighted, self.is_directed = graph.cumulative is not None, graph.is_directed
        self.back_factor, self.far_factor = 1 / options.p, 1 / options.q
        self.most_factor = max(1, self.far_factor)  # of the arcs that go on
        self.is_biased = options.p != 1 or options.q != 1
        self.length = options.walk_length
        cdef uint64_t state = options.seed
        self.seed = next_random(&state)
        if self.far_factor != 1:
            self.sets = np.full(2 * len(graph.targets), FREE, np.uint32)
            with nogil:
                self.fill_sets()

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

    cdef int64_t walk_lanes(self, int64_t first, int64_t count, uint32_t *out) noexcept nogil:
        """Returns how many ids it leaves in `out`."""
        cdef Walk[LANES] walks
        cdef Walk *going[LANES]
        cdef int64_t lane, left = count, kept, size = 0
        cdef uint64_t state
        for lane in range(count):
            state = self.seed + first + lane
            walks[lane].state = next_random(&state)
            walks[lane].nodes, walks[lane].length = out + lane * (self.length + 1), 0
            self.arrive(&walks[lane], (first + lane) % (self.starts.shape[0] - 1))
            going[lane] = &walks[lane]
        while left:
            # Each stage prefetches what the next one reads.
            kept = 0
            for lane in range(left):
                if going[lane].length < self.length and going[lane].arcs.size:
                    going[kept] = going[lane]
                    self.propose(going[kept])
                    kept += 1
            left = kept
            for lane in range(left):
                self.look(going[lane])
            for lane in range(left):
                self.decide(going[lane])
        for lane in range(count):
            if walks[lane].length > 1:
                memmove(out + size, walks[lane].nodes, walks[lane].length * sizeof(uint32_t))
                size += walks[lane].length + 1
                out[size - 1] = LINE_END
        return size

    cdef inline void arrive(self, Walk *walk, uint32_t node) noexcept nogil:
        walk.nodes[walk.length] = node
        walk.length += 1
        walk.arcs, walk.tries = self.arcs_of(node), 0

    cdef inline void propose(self, Walk *walk) noexcept nogil:
        cdef double total = start_of(walk.arcs, walk.arcs.size)
        walk.is_sure = True
        if self.is_biased and walk.length > 1 and walk.arcs.size > 1:
            self.propose_biased(walk, total)
        else:
            walk.arc = arc_at(walk.arcs, uniform(&walk.state) * total)
        prefetch(walk.arcs.targets + walk.arc)

    cdef inline void propose_biased(self, Walk *walk, double total) noexcept nogil:
        cdef uint32_t last = walk.nodes[walk.length - 2]
        cdef int64_t back
        if self.is_directed and not walk.tries:
            back = arc_to(walk.arcs, last)
            walk.back_weight = weight_of(walk.arcs, back) if back >= 0 else 0
        if walk.tries >= FEWEST_TRIES:
            if walk.tries >= min(walk.arcs.size, self.arcs_of(last).size):
                walk.arc = exact_arc(walk, self.arcs_of(last), self.back_factor, self.far_factor)
                return
        walk.tries += 1
        # Going back has a share of its own, so that p never causes a rejection.
        cdef double onward = total - walk.back_weight
        cdef double returning = walk.back_weight * self.back_factor / self.most_factor
        walk.point = uniform(&walk.state) * (onward + returning)
        if walk.point >= onward and walk.back_weight:
            walk.arc = arc_to(walk.arcs, last)
        else:
            walk.arc, walk.is_sure = arc_at(walk.arcs, walk.point), False

    cdef inline void look(self, Walk *walk) noexcept nogil:
        cdef uint32_t last
        if not walk.is_sure:
            # The point was drawn as if there were no arc back, so the later arcs move up.
            last = walk.nodes[walk.length - 2]
            walk.point += walk.back_weight * (walk.arcs.targets[walk.arc] >= last)
            walk.arc = arc_at(walk.arcs, walk.point)
            walk.is_sure = self.far_factor == 1
            if not walk.is_sure:
                prefetch(&self.sets[self.home(last, walk.arcs.targets[walk.arc])])
        prefetch(&self.starts[walk.arcs.targets[walk.arc]])

    cdef inline void decide(self, Walk *walk) noexcept nogil:
        cdef uint32_t target = walk.arcs.targets[walk.arc]
        cdef double height
        cdef bint is_near
        if not walk.is_sure:
            height = uniform(&walk.state) * self.most_factor
            is_near = self.sets[self.slot(walk.nodes[walk.length - 2], target)] != FREE
            if height >= (1.0 if is_near else self.far_factor):
                return
        walk.back_weight = weight_of(walk.arcs, walk.arc)  # an edge weighs the same both ways
        self.arrive(walk, target)

    cdef inline Arcs arcs_of(self, uint32_t node) noexcept nogil:
        cdef int64_t start = self.starts[node]
        cdef Arcs arcs = Arcs(&self.targets[0] + start, NULL, self.starts[node + 1] - start)
        if self.is_weighted:
            arcs.cumulative = &self.cumulative[0] + start
        return arcs

    cdef void fill_sets(self) noexcept nogil:
        cdef int64_t node, arc
        for node in range(self.starts.shape[0] - 1):
            for arc in range(self.starts[node], self.starts[node + 1]):
                self.sets[self.slot(node, self.targets[arc])] = self.targets[arc]

    cdef inline int64_t home(self, uint32_t node, uint32_t target) noexcept nogil:
        """The slot at which the search for `target` in the node's set starts."""
        cdef uint64_t state = target
        cdef int64_t start = 2 * self.starts[node], stop = 2 * self.starts[node + 1]
        return start + below(<uint32_t>next_random(&state), stop - start)

    cdef inline int64_t slot(self, uint32_t node, uint32_t target) noexcept nogil:
        """Where `target` is in the node's set, or else the free slot where it belongs."""
        cdef int64_t at = self.home(node, target)
        while self.sets[at] != target and self.sets[at] != FREE:
            at = at + 1 if at + 1 < 2 * self.starts[node + 1] else 2 * self.starts[node]
        return at


def count_visits(const uint32_t[::1] ids, int64_t[::1] counts):
    cdef int64_t index
    with nogil:
        for index in range(ids.shape[0]):
            if ids[index] != LINE_END:
                counts[ids[index]] += 1
