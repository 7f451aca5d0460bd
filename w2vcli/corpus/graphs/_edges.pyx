"""Collects edges from plain lines, and groups them by node."""

cimport cython
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport strtod
from libc.string cimport memchr

from w2vcli.words.counter cimport WordCounter, row_of
from w2vcli.words.index cimport Word, home_of, keyed

import numpy as np


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) nogil


cdef enum:
    MOST_WAITING = 32


cdef struct Cell:
    const uint8_t *start
    const uint8_t *end


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef inline bint is_plain(Cell *cell) noexcept nogil:
    """Takes off its padding, and quotes that go round all of it. Any other quote is not plain."""
    while cell.start < cell.end and cell.start[0] == c" ":
        cell.start += 1
    while cell.start < cell.end and (cell.end - 1)[0] == c" ":
        cell.end -= 1
    if cell.end - cell.start > 1 and cell.start[0] == c'"' and (cell.end - 1)[0] == c'"':
        cell.start += 1
        cell.end -= 1
        if cell.start[0] == c" " or (cell.end - 1)[0] == c" ":
            return False
    cdef const uint8_t *place = cell.start
    while place < cell.end:
        if place[0] == c'"' or place[0] < c" ":
            return False
        place += 1
    return True


@cython.final
cdef class EdgeScanner:
    """The edges of one block of whole lines, with their nodes as numbers in `nodes`.

    It reads only the lines that need no judgement. Its caller reads the rest, and calls `add`.
    """

    cdef WordCounter nodes
    cdef bytes text
    cdef const uint8_t *place
    cdef const uint8_t *limit
    cdef uint8_t delimiter
    cdef int64_t source, target, weight, width, size
    # The last few nodes are looked up together, since each is a cache miss in a large graph.
    cdef Word[MOST_WAITING] names
    cdef int64_t waiting
    cdef uint32_t[::1] ends
    cdef double[::1] weights
    cdef readonly int64_t lines  # read so far

    def __init__(self, WordCounter nodes, bytes text, str delimiter, columns):
        self.nodes, self.text = nodes, text
        self.place = text
        self.limit = self.place + len(text)
        self.delimiter = ord(delimiter) if len(delimiter) == 1 else 0  # no line holds a NUL
        self.source, self.target, self.width = columns.source, columns.target, columns.width
        self.weight = -1 if columns.weight is None else columns.weight
        most_edges = text.count(b"\n") + 1
        self.ends = np.empty(2 * most_edges, np.uint32)
        self.weights = np.empty(most_edges)

    def next_line(self):
        """The next line, whatever it holds, or None at the end."""
        if self.place >= self.limit:
            return None
        cdef const uint8_t *start = self.place
        cdef const uint8_t *end = self.line_end()
        self.place, self.lines = end + 1, self.lines + 1
        return start[:end - start]

    def next_odd_line(self, bytes header):
        """Reads plain lines up to one that is not, or whose first node is `header`."""
        cdef const uint8_t *end
        while self.place < self.limit:
            end = self.line_end()
            if not self.read_plain(self.place, end, header):
                break
            self.place, self.lines = end + 1, self.lines + 1
        return self.next_line()

    def add(self, bytes source, bytes target, double weight):
        cdef const uint8_t *first = source
        cdef const uint8_t *second = target
        self.append(Cell(first, first + len(source)), Cell(second, second + len(target)), weight)
        self.number_waiting()  # while the names exist

    def edges(self):
        """(ends, weights)"""
        self.number_waiting()
        return np.reshape(self.ends, (-1, 2))[:self.size], np.asarray(self.weights)[:self.size]

    cdef const uint8_t *line_end(self) noexcept:
        cdef const void *end = memchr(self.place, c"\n", self.limit - self.place)
        return <const uint8_t *>end if end else self.limit

    cdef int read_plain(self, const uint8_t *place, const uint8_t *end, bytes header) except -1:
        cdef Cell cell, source, target
        cdef double weight = 1
        cdef char *number_end
        cdef int64_t column
        while place < end and place[0] == c" ":
            place += 1
        if place == end or place[0] == c"#" or place[0] == c"%":
            return False
        for column in range(self.width):
            if place > end:
                return False
            cell.start = place
            if self.delimiter == c" ":
                while place < end and not is_blank(place[0]):
                    place += 1
                cell.end = place
                while place < end and is_blank(place[0]):
                    place += 1
                place += place == end
            else:
                while place < end and place[0] != self.delimiter:
                    place += 1
                cell.end = place
                place += 1
            if not is_plain(&cell):
                return False
            if column == self.source:
                source = cell
            elif column == self.target:
                target = cell
            elif column == self.weight:
                weight = strtod(<const char *>cell.start, &number_end)
                if cell.start == cell.end or <const uint8_t *>number_end != cell.end:
                    return False
        if place <= end or source.start == source.end or target.start == target.end:
            return False
        if not (isfinite(weight) and weight >= 0):
            return False
        if source.end - source.start == len(header) and source.start[0] == header[0]:
            if source.start[:len(header)] == header:
                return False
        self.append(source, target, weight)
        return True

    cdef int append(self, Cell source, Cell target, double weight) except -1:
        if self.waiting == MOST_WAITING:
            self.number_waiting()
        self.wait(source)
        self.wait(target)
        self.weights[self.size] = weight
        self.size += 1
        return 0

    cdef inline void wait(self, Cell node) noexcept:
        self.names[self.waiting] = keyed(node.start, node.end - node.start, node.end)
        prefetch(home_of(self.nodes, self.names[self.waiting]))
        self.waiting += 1

    cdef int number_waiting(self) except -1:
        cdef int64_t index, first = 2 * self.size - self.waiting
        for index in range(self.waiting):
            self.ends[first + index] = row_of(self.nodes, self.names[index])
        for index in range(first, first + self.waiting):
            self.nodes.tallies[self.ends[index]] += 1
        self.waiting = 0
        return 0


def group_arcs(
    const uint64_t[::1] arcs, int64_t nodes, const double[::1] weights, const int64_t[::1] order
):
    """(starts, targets, cumulative), as `Graph` has them, from sorted `source << 32 | target`.

    With `weights`, an arc's is at its place in `order`, modulo their number.
    """
    cdef bint is_weighted = weights is not None
    starts_array = np.zeros(nodes + 1, np.int64)
    targets_array = np.empty(arcs.shape[0], np.uint32)
    cumulative_array = np.empty(arcs.shape[0] if is_weighted else 0)
    cdef int64_t[::1] degrees = starts_array[1:]
    cdef uint32_t[::1] targets = targets_array
    cdef double[::1] cumulative = cumulative_array
    cdef int64_t index, source, size = 0
    cdef double total = 0
    with nogil:
        for index in range(arcs.shape[0]):
            source = arcs[index] >> 32
            if not degrees[source]:
                total = 0
            if not index or arcs[index] != arcs[index - 1]:
                targets[size] = <uint32_t>arcs[index]
                degrees[source] += 1
                size += 1
            if is_weighted:
                total += weights[order[index] % weights.shape[0]]
                cumulative[size - 1] = total
    cumulative_array = cumulative_array[:size] if is_weighted else None
    return starts_array.cumsum(), targets_array[:size], cumulative_array
