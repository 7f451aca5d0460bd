from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy


cdef struct Slot:
    uint64_t prefix  # the first 8 bytes, which settle most comparisons
    uint32_t span  # the word's length with its newline; 0 marks a free slot
    uint32_t row


cdef class WordIndex:
    cdef Slot *slots
    cdef int shift  # 64 - log2(number of slots)
    cdef uint8_t *text  # the packed words
    cdef int64_t *starts  # (count + 1) offsets into text
    cdef int64_t count
    cdef bytes _packed
    cdef object _first_rows
    cdef object _arrays  # which own `slots` and `starts`

    cdef void fill(self, Slot *slots, int shift, int32_t *first_rows) noexcept nogil


cdef inline int64_t word_length(const uint8_t *word, const uint8_t *limit) noexcept nogil:
    return <const uint8_t *>memchr(word, c"\n", limit - word) - word


cdef inline uint64_t load8(const uint8_t *start, const uint8_t *limit) noexcept nogil:
    """The 8 bytes at `start`, with zeros for those past `limit`."""
    cdef uint64_t eight = 0
    if limit - start >= 8:
        memcpy(&eight, start, 8)
    else:
        memcpy(&eight, start, limit - start)
    return eight


cdef inline uint64_t prefix_of(
    const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    return load8(word, limit) & (~<uint64_t>0 >> (64 - 8 * min(length, 8))) if length else 0


cdef inline uint64_t hash_word(const uint8_t *word, int64_t length, uint64_t prefix) noexcept nogil:
    cdef uint64_t odd = 0x9E3779B97F4A7C15ULL, state = (prefix + length) * odd
    cdef int64_t done = 8
    while done < length:
        # The last step overlaps the one before it rather than read past the word.
        state ^= state >> 32
        state = (state + load8(word + min(done, length - 8), word + length)) * odd
        done += 8
    return (state ^ (state >> 32)) * odd


cdef inline Slot *find_slot(
    WordIndex index, const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    """The slot that holds the word, or else the free slot where it belongs."""
    cdef uint64_t prefix = prefix_of(word, length, limit)
    cdef uint64_t at = hash_word(word, length, prefix) >> index.shift
    cdef Slot *slot = index.slots + at
    while slot.span and not (
        slot.prefix == prefix
        and slot.span == length + 1
        and (length <= 8 or memcmp(index.text + index.starts[slot.row], word, length) == 0)
    ):
        at = (at + 1) & (~<uint64_t>0 >> index.shift)
        slot = index.slots + at
    return slot
