"""Counts the neighbours of one word at a time, through an index of where each word stands."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.corpus._tokens cimport STARTS_SENTENCE
from w2vcli.training.kernels._chunks cimport prefetch

import numpy as np


cdef struct Tally:
    uint64_t *sums  # (words) zero between rows
    uint32_t *touched  # the columns whose sum is not zero
    int64_t size


cdef inline void add(Tally *tally, uint32_t column, uint64_t weight) noexcept nogil:
    tally.touched[tally.size] = column
    tally.size += tally.sums[column] == 0
    tally.sums[column] += weight


@cython.final
cdef class Segment:
    """A stretch of the corpus. `tokens[first:stop]` are its own; the rest are only neighbours."""

    cdef const uint32_t[::1] tokens
    cdef const uint64_t[::1] weights  # by distance, from 1
    cdef uint32_t[::1] starts, positions  # word w is at positions[starts[w]:starts[w + 1]]

    def __init__(self, tokens, int64_t first, int64_t stop, int64_t words, weights):
        self.tokens, self.weights = tokens, weights
        self.starts = np.zeros(words + 2, np.uint32)
        self.positions = np.empty(stop - first, np.uint32)
        cdef int64_t index
        cdef uint32_t word
        with nogil:
            for index in range(first, stop):
                self.starts[(self.tokens[index] & ~STARTS_SENTENCE) + 2] += 1
            for index in range(words):
                self.starts[index + 2] += self.starts[index + 1]
            for index in range(first, stop):
                word = self.tokens[index] & ~STARTS_SENTENCE
                self.positions[self.starts[word + 1]] = index
                self.starts[word + 1] += 1

    def count(self, uint32_t first_row, uint32_t stop_row):
        """(keys, sums) of these rows' cells up to the diagonal; a key is column << 32 | row."""
        cdef uint64_t[::1] sums = np.zeros(stop_row + 1, np.uint64)
        cdef uint32_t[::1] touched = np.empty(stop_row + 2, np.uint32)
        cdef Tally tally = Tally(&sums[0], &touched[0], 0)
        cdef int64_t index, size = 0, occurrences = self.starts[stop_row] - self.starts[first_row]
        cdef int64_t most = min(
            2 * self.weights.shape[0] * occurrences, <int64_t>(stop_row - first_row) * stop_row
        )
        cells = np.empty((2, most + 1), np.uint64)
        cdef uint64_t[:, ::1] out = cells
        cdef uint32_t row, column
        with nogil:
            for row in range(first_row, stop_row):
                tally.size = 0
                self.count_row(row, &tally)
                for index in range(tally.size):
                    column = tally.touched[index]
                    out[0, size], out[1, size] = <uint64_t>column << 32 | row, tally.sums[column]
                    size += column <= row
                    tally.sums[column] = 0
        return cells[0, :size], cells[1, :size]

    cdef void count_row(self, uint32_t row, Tally *result) noexcept nogil:
        """Every column past the diagonal counts as row + 1, which saves a branch."""
        cdef Tally tally = result[0]
        cdef const uint32_t *tokens = &self.tokens[0]
        cdef const uint64_t *weights = &self.weights[0]
        cdef int64_t index, place, distance, window = self.weights.shape[0]
        cdef int64_t stop = self.starts[row + 1]
        for index in range(self.starts[row], stop):
            place = self.positions[min(index + 8, stop - 1)]
            prefetch(tokens + max(place - 8, 0))
            prefetch(tokens + min(place + 8, self.tokens.shape[0]))
            place = self.positions[index]
            for distance in range(min(window, place)):
                if tokens[place - distance] & STARTS_SENTENCE:
                    break
                add(
                    &tally,
                    min(tokens[place - distance - 1] & ~STARTS_SENTENCE, row + 1),
                    weights[distance],
                )
            for distance in range(min(window, self.tokens.shape[0] - place - 1)):
                if tokens[place + distance + 1] & STARTS_SENTENCE:
                    break
                add(&tally, min(tokens[place + distance + 1], row + 1), weights[distance])
        result[0] = tally
