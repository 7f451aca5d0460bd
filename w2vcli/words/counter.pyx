"""An index that grows: it gives words their rows in order of first appearance, and counts them."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from w2vcli.words.index cimport LOOK_AHEAD, Slot, Word, WordIndex, hash_word, look_ahead

import numpy as np


cdef void *checked(void *block) except NULL nogil:
    if block == NULL:
        with gil:
            raise MemoryError
    return block


cdef void *resized(void *block, size_t size) except NULL nogil:
    return checked(realloc(block, size))


@cython.final
cdef class WordCounter(WordIndex):
    def __init__(self, int64_t room=0):
        """It has `room` for about so many words before it must grow."""
        self.grow(1024 + 2 * room)
        self.text = <uint8_t *>resized(self.text, 1)  # even a prefetch may not count from NULL
        self.starts[0] = 0

    def __dealloc__(self):
        free(self.text)
        free(self.starts)
        free(self.tallies)

    cdef int64_t insert(self, Slot *slot, Word word) except -1 nogil:
        cdef int64_t row = self.count, start = self.starts[row], end = start + word.length + 1
        if end > self.text_capacity:
            self.text = <uint8_t *>resized(self.text, 2 * end)
            self.text_capacity = 2 * end
        memcpy(self.text + start, word.start, word.length)
        self.text[end - 1] = c"\n"
        self.starts[row + 1] = end
        self.tallies[row] = 0
        slot[0] = Slot(word.head, word.tail, row)
        self.count += 1
        if <uint64_t>self.count == self.slot_count // 2:
            self.grow(2 * self.slot_count)
        return row

    cdef int grow(self, uint64_t slot_count) except -1 nogil:
        self.starts = <int64_t *>resized(self.starts, (slot_count // 2 + 1) * sizeof(int64_t))
        self.tallies = <int64_t *>resized(self.tallies, slot_count // 2 * sizeof(int64_t))
        return self.fill(slot_count, NULL)

    @property
    def packed(self):
        return self.text[:self.starts[self.count]] if self.count else b""

    @property
    def packed_bytes(self):
        return self.starts[self.count]

    @property
    def first_rows(self):
        return np.arange(self.count, dtype=np.int32)

    def add(self, bytes packed, const int64_t[::1] counts, uint64_t part=0, uint64_t parts=1):
        found = np.full(counts.shape[0], -1, np.int32)
        cdef int32_t[::1] rows = found
        cdef const uint8_t *start = packed
        cdef const uint8_t *limit = start + len(packed)
        cdef int64_t index
        cdef Word[LOOK_AHEAD] words
        cdef Word word
        with nogil:
            for index in range(counts.shape[0]):
                if index % LOOK_AHEAD == 0:
                    start = look_ahead(self, start, limit, words)
                word = words[index % LOOK_AHEAD]
                if parts == 1 or hash_word(word.start, word.length, limit) & (parts - 1) == part:
                    rows[index] = row_of(self, word)
            for index in range(counts.shape[0]):
                if rows[index] >= 0:
                    self.tallies[rows[index]] += counts[index]
        return found

    def counts(self):
        return np.array(<int64_t[:self.count]>self.tallies) if self.count else np.empty(0, np.int64)
