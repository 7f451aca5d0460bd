"""A hash table that numbers words in order of first appearance, and counts them.

Lists of words cross to Python as "spellings": bytes in which a newline follows each word.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memcpy

import numpy as np


cdef void *checked(void *block) except NULL nogil:
    if block == NULL:
        with gil:
            raise MemoryError
    return block


cdef void *resized(void *block, size_t size) except NULL nogil:
    return checked(realloc(block, size))


cdef inline int64_t word_length(const uint8_t *word, const uint8_t *limit) noexcept nogil:
    return <const uint8_t *>memchr(word, c"\n", limit - word) - word


@cython.final
cdef class WordTable:
    def __cinit__(self):
        self.rehash(64 - 10)
        self.starts[0] = 0

    def __dealloc__(self):
        free(self.slots)
        free(self.text)
        free(self.starts)
        free(self.tallies)

    cdef int64_t insert(self, Slot *slot, const uint8_t *word, int64_t length) except -1 nogil:
        cdef int64_t number = self.size, start = self.starts[number], end = start + length + 1
        if end > self.text_capacity:
            self.text = <uint8_t *>resized(self.text, 2 * end)
            self.text_capacity = 2 * end
        memcpy(self.text + start, word, length)
        self.text[end - 1] = c"\n"
        self.starts[number + 1] = end
        self.tallies[number] = 0
        slot[0] = Slot(prefix_of(word, length, word + length), length, number)
        self.size += 1
        if self.size == <int64_t>1 << (63 - self.shift):  # half full
            self.rehash(self.shift - 1)
        return number

    cdef int rehash(self, int shift) except -1 nogil:
        cdef int64_t slot_count = <int64_t>1 << (64 - shift), number, length
        cdef const uint8_t *word
        cdef const uint8_t *limit
        self.starts = <int64_t *>resized(self.starts, (slot_count // 2 + 1) * sizeof(int64_t))
        self.tallies = <int64_t *>resized(self.tallies, slot_count // 2 * sizeof(int64_t))
        cdef Slot *slots = <Slot *>checked(calloc(slot_count, sizeof(Slot)))
        free(self.slots)
        self.slots, self.shift = slots, shift
        for number in range(self.size):
            word, limit = self.text + self.starts[number], self.text + self.starts[self.size]
            length = self.starts[number + 1] - self.starts[number] - 1
            find_slot(self, word, length, limit)[0] = Slot(
                prefix_of(word, length, limit), length, number
            )
        return 0

    @property
    def spelling_bytes(self):
        return self.starts[self.size]

    def add(self, bytes spellings, const int64_t[::1] counts, uint64_t part=0, uint64_t parts=1):
        """Counts those words whose hash is `part` modulo `parts`, a power of two."""
        cdef const uint8_t *word = spellings
        cdef const uint8_t *limit = word + len(spellings)
        cdef int64_t index, length
        with nogil:
            for index in range(counts.shape[0]):
                length = word_length(word, limit)
                # Slots are chosen by the hash's high bits, so parts take its low ones.
                if hash_word(word, length, prefix_of(word, length, limit)) & (parts - 1) == part:
                    count_word(self, word, length, limit, counts[index])
                word += length + 1

    def find(self, bytes spellings):
        """Each word's number, or -1. Threads may call this at once."""
        numbers = np.empty(spellings.count(b"\n"), np.int32)
        cdef int32_t[::1] found = numbers
        cdef const uint8_t *word = spellings
        cdef const uint8_t *limit = word + len(spellings)
        cdef int64_t index, length
        cdef Slot *slot
        with nogil:
            for index in range(found.shape[0]):
                length = word_length(word, limit)
                slot = find_slot(self, word, length, limit) if length else NULL
                found[index] = <int32_t>slot.word if slot and slot.length else -1
                word += length + 1
        return numbers

    def counts(self):
        return np.array(<int64_t[:self.size]>self.tallies) if self.size else np.empty(0, np.int64)

    def spellings(self, const int64_t[::1] numbers=None):
        """The words with these numbers, or all of them."""
        if numbers is None:
            return self.text[:self.starts[self.size]] if self.size else b""
        cdef bytearray chosen = bytearray()
        cdef int64_t number
        for number in numbers:
            chosen += self.text[self.starts[number]:self.starts[number + 1]]
        return bytes(chosen)
