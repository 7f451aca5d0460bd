"""An index that grows: it gives words their rows in order of first appearance, and counts them."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy

from w2vcli.words.index cimport LOOK_AHEAD, Slot, WordIndex, hash_word, key_of, look_ahead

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
        self.starts[0] = 0

    def __dealloc__(self):
        free(self.slots)
        free(self.text)
        free(self.starts)
        free(self.tallies)

    cdef int64_t insert(self, Slot *slot, const uint8_t *word, int64_t length) except -1 nogil:
        cdef int64_t row = self.count, start = self.starts[row], end = start + length + 1
        if end > self.text_capacity:
            self.text = <uint8_t *>resized(self.text, 2 * end)
            self.text_capacity = 2 * end
        memcpy(self.text + start, word, length)
        self.text[end - 1] = c"\n"
        self.starts[row + 1] = end
        self.tallies[row] = 0
        slot[0] = Slot(key_of(word, length, word + length), row)
        self.count += 1
        if <uint64_t>self.count == self.slot_count // 2:
            self.grow(2 * self.slot_count)
        return row

    cdef int grow(self, uint64_t slot_count) except -1 nogil:
        self.starts = <int64_t *>resized(self.starts, (slot_count // 2 + 1) * sizeof(int64_t))
        self.tallies = <int64_t *>resized(self.tallies, slot_count // 2 * sizeof(int64_t))
        cdef Slot *slots = <Slot *>checked(calloc(slot_count, sizeof(Slot)))
        free(self.slots)
        self.fill(slots, slot_count, NULL)
        return 0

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
        cdef const uint8_t *word = packed
        cdef const uint8_t *limit = word + len(packed)
        cdef int64_t index, length
        cdef int64_t[LOOK_AHEAD] lengths
        with nogil:
            for index in range(counts.shape[0]):
                if index % LOOK_AHEAD == 0:
                    look_ahead(self, word, limit, lengths)
                length = lengths[index % LOOK_AHEAD]
                if parts == 1 or hash_word(word, length, limit) & (parts - 1) == part:
                    count_word(self, word, length, limit, counts[index])
                word += length + 1

    def counts(self):
        return np.array(<int64_t[:self.count]>self.tallies) if self.count else np.empty(0, np.int64)
