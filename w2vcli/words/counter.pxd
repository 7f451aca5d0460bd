from libc.stdint cimport int64_t, uint8_t, uint64_t

from w2vcli.words.index cimport Slot, WordIndex, find_slot


cdef class WordCounter(WordIndex):
    cdef int64_t text_capacity
    cdef int64_t *tallies  # (size)

    cdef int64_t insert(self, Slot *slot, const uint8_t *word, int64_t length) except -1 nogil
    cdef int grow(self, uint64_t slot_count) except -1 nogil


cdef inline int64_t count_word(
    WordCounter counter, const uint8_t *word, int64_t length, const uint8_t *limit, int64_t times
) except -1 nogil:
    """Counts the word `times` more times, and returns its row."""
    cdef Slot *slot = find_slot(counter, word, length, limit)
    cdef int64_t row = slot.row if slot.key else counter.insert(slot, word, length)
    counter.tallies[row] += times
    return row
