"""Reads and changes the input rows of a span's words once, however often each word occurs.

CBOW takes this way where a visit is dear: with subwords, whose words have about twenty rows each,
and under --repeatable, where a change crosses between threads.
"""

cimport cython
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy, memset

from w2vcli.system._random cimport below
from w2vcli.training.kernels._chunks cimport prefetch, scratch
from w2vcli.training.kernels._kernels cimport W2VRow
from w2vcli.training.word2vec._loop cimport TableView, Word2VecLoop, look_up_pages, row_at
from w2vcli.training.word2vec._repeats cimport Repeats, count_changes, repeat_share

import numpy as np

cdef enum:
    ROWS_AHEAD = 32  # how far on the row to prefetch is


cdef inline bint is_owned(uint32_t row, int owner, int owners) noexcept nogil:
    return below(row * 2654435761U, owners) == <uint32_t>owner


cdef inline void end_rows(Visit *visit, int64_t count) noexcept nogil:
    """Gives the last rows something to prefetch."""
    cdef int64_t index
    for index in range(count, count + ROWS_AHEAD):
        visit.rows[index] = visit.zeros


@cython.final
cdef class InputRows:
    def __init__(self, Word2VecLoop loop, decays, most_words):
        """`most_words` is of a span."""
        self.kernels, self.dim, self.row_bytes = loop.kernels, loop.dim, loop.row_bytes
        self.part_starts, self.parts = loop.part_starts, loop.parts
        self.word_shares, self.decays = loop.word_shares, decays
        self.most_words = self.most_rows = most_words
        self.word_slots = 2 << most_words.bit_length()
        if loop.most_parts:
            self.most_rows = np.sort(np.diff(loop.part_starts))[::-1][:most_words].sum()

    cdef int allocate_words(self, DistinctWords *distinct, list owner) except -1:
        cdef size_t words = self.most_words
        distinct.which = <int *>scratch(owner, words * sizeof(int))
        distinct.words = <uint32_t *>scratch(owner, words * sizeof(uint32_t))
        distinct.occurrences = <float *>scratch(owner, words * sizeof(float))
        distinct.shares = <float *>scratch(owner, words * sizeof(float))
        distinct.vectors = <W2VRow *>scratch(owner, words * self.row_bytes)
        distinct.rows = <uint32_t *>scratch(owner, self.most_rows * sizeof(uint32_t))
        distinct.starts = <int64_t *>scratch(owner, (words + 1) * sizeof(int64_t))
        return 0

    cdef int allocate_visit(self, Visit *visit, list owner) except -1:
        cdef size_t rows = self.most_rows + ROWS_AHEAD
        visit.places = <int *>scratch(owner, self.word_slots * sizeof(int))
        visit.rows = <W2VRow **>scratch(owner, rows * sizeof(W2VRow *))
        visit.shares = <float *>scratch(owner, rows * sizeof(float))
        visit.starts = <int64_t *>scratch(owner, (self.most_words + 1) * sizeof(int64_t))
        visit.zeros = <W2VRow *>scratch(owner, self.row_bytes)
        return 0

    cdef void find(
        self, Visit *visit, const uint32_t *words, int count, DistinctWords *distinct
    ) noexcept nogil:
        cdef DistinctWords found = distinct[0]
        cdef int *places = visit.places
        cdef uint32_t word, slot, mask = self.word_slots - 1
        cdef int index
        memset(places, -1, self.word_slots * sizeof(int))
        found.count = 0
        for index in range(count):
            word = words[index]
            slot = word * 2654435761U & mask
            while places[slot] >= 0 and found.words[places[slot]] != word:
                slot = (slot + 1) & mask
            if places[slot] < 0:
                places[slot] = found.count
                found.words[found.count], found.occurrences[found.count] = word, 0
                found.count += 1
            found.occurrences[places[slot]] += 1
            found.which[index] = places[slot]
        distinct.count = found.count
        self.list_rows(distinct)

    cdef void list_rows(self, DistinctWords *distinct) noexcept nogil:
        cdef DistinctWords own = distinct[0]
        cdef int64_t index, first, size, total = 0
        if self.parts is None:
            for index in range(own.count):
                own.rows[index], own.starts[index + 1] = own.words[index], index + 1
                own.shares[index] = 1
            return
        for index in range(own.count):
            first = self.part_starts[own.words[index]]
            total += self.part_starts[own.words[index] + 1] - first
            own.starts[index + 1], own.shares[index] = total, self.word_shares[own.words[index]]
            prefetch(&self.parts[first])
            prefetch(&self.parts[self.part_starts[own.words[index] + 1] - 1])
        for index in range(own.count):
            size = own.starts[index + 1] - own.starts[index]
            first = self.part_starts[own.words[index]]
            memcpy(own.rows + own.starts[index], &self.parts[first], size * sizeof(uint32_t))

    cdef void gather(self, Visit *visit, TableView table, DistinctWords *distinct) noexcept nogil:
        cdef DistinctWords own = distinct[0]
        cdef W2VRow **rows = visit.rows
        cdef W2VRow *mean
        cdef int64_t index, first, row_bytes = self.row_bytes
        for index in range(own.starts[own.count]):
            rows[index] = row_at(&table, own.rows[index] * row_bytes)
        end_rows(visit, own.starts[own.count])
        for index in range(own.count):
            first, mean = own.starts[index], own.vectors + index * row_bytes
            self.kernels.gather(
                rows + first, rows + first + ROWS_AHEAD, own.starts[index + 1] - first, self.dim,
                mean, mean,
            )

    cdef void count_repeats(self, Repeats repeats, const DistinctWords *distinct) noexcept nogil:
        cdef DistinctWords own = distinct[0]
        cdef int64_t index, part
        cdef float changes
        for index in range(own.count):
            changes = own.occurrences[index] * own.shares[index]
            for part in range(own.starts[index], own.starts[index + 1]):
                count_changes(repeats, own.rows[part], changes)

    cdef void add_changes(
        self, Visit *visit, TableView table, const DistinctWords *distinct, float rate,
        Repeats repeats, int owner, int owners,
    ) noexcept nogil:
        """Adds the words' changes to those of their rows that fall to `owner`."""
        cdef DistinctWords own = distinct[0]
        cdef Visit chosen = visit[0]
        cdef uint32_t row
        cdef int64_t index, part, first, count = 0, row_bytes = self.row_bytes
        cdef float share, decay
        for index in range(own.count):
            share = own.shares[index]
            for part in range(own.starts[index], own.starts[index + 1]):
                row = own.rows[part]
                chosen.rows[count] = row_at(&table, row * row_bytes)
                chosen.shares[count] = share * repeat_share(repeats, row)
                count += is_owned(row, owner, owners)  # a branch would be mispredicted
            chosen.starts[index + 1] = count
        end_rows(visit, count)
        if self.parts is None:  # a word's n-grams are fetched together anyway
            look_up_pages(chosen.rows, count)
        for index in range(own.count):
            first, count = chosen.starts[index], chosen.starts[index + 1] - chosen.starts[index]
            if not count:
                continue
            # Only a word's own row, its first, decays. Its n-grams have other words to fit.
            decay = 0
            if is_owned(own.rows[own.starts[index]], owner, owners):
                decay = rate * self.decays[own.words[index]] * own.occurrences[index]
            self.kernels.scatter(
                chosen.rows + first, chosen.rows + first + ROWS_AHEAD, chosen.shares + first,
                max(1 - decay * chosen.shares[first], 0), count, self.dim,
                own.vectors + index * row_bytes, chosen.zeros,
            )
