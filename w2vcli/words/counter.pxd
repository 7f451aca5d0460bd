from libc.stdint cimport int64_t, uint64_t

from w2vcli.words.index cimport Slot, Word, WordIndex, find_slot, likely


cdef class WordCounter(WordIndex):
    cdef int64_t text_capacity
    cdef int64_t *tallies  # (size)

    cdef int64_t insert(self, Slot *slot, Word word) except -1 nogil
    cdef int grow(self, uint64_t slot_count) except -1 nogil


cdef inline int64_t row_of(WordCounter counter, Word word) except -1 nogil:
    """Adds the word if it is new. Tallying is quicker in a loop of its own, so it does none."""
    cdef Slot *slot = find_slot(counter, word)
    return slot.row if likely(slot.tail) else counter.insert(slot, word)
