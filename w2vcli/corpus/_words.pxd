from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef struct Slot:
    uint64_t prefix  # the first 8 bytes, which settle most comparisons
    uint32_t length  # 0 marks a free slot
    uint32_t word


cdef class WordTable:
    cdef Slot *slots
    cdef int shift  # 64 - log2(number of slots)
    cdef uint8_t *text  # every word, each followed by a newline
    cdef int64_t text_capacity
    cdef int64_t *starts  # (size + 1) offsets into text
    cdef int64_t *tallies  # (size)
    cdef readonly int64_t size

    cdef int64_t insert(self, Slot *slot, const uint8_t *word, int64_t length) except -1 nogil
    cdef int rehash(self, int shift) except -1 nogil


cdef inline uint64_t load8(const uint8_t *start, const uint8_t *limit) noexcept nogil:
    """The 8 bytes at `start`, with zeros for those past `limit`."""
    cdef uint64_t packed = 0
    if limit - start >= 8:
        memcpy(&packed, start, 8)
    else:
        memcpy(&packed, start, limit - start)
    return packed


cdef inline uint64_t prefix_of(
    const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    return load8(word, limit) & (~<uint64_t>0 >> (64 - 8 * min(length, 8)))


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
    WordTable table, const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    """The slot that holds the word, or else the free slot where it belongs."""
    cdef uint64_t prefix = prefix_of(word, length, limit)
    cdef uint64_t index = hash_word(word, length, prefix) >> table.shift
    cdef Slot *slot = table.slots + index
    while slot.length and not (
        slot.prefix == prefix
        and slot.length == length
        and (length <= 8 or memcmp(table.text + table.starts[slot.word], word, length) == 0)
    ):
        index = (index + 1) & (~<uint64_t>0 >> table.shift)
        slot = table.slots + index
    return slot


cdef inline int64_t count_word(
    WordTable table, const uint8_t *word, int64_t length, const uint8_t *limit, int64_t times
) except -1 nogil:
    """Counts the word `times` more times, and returns its number."""
    cdef Slot *slot = find_slot(table, word, length, limit)
    cdef int64_t number = slot.word if slot.length else table.insert(slot, word, length)
    table.tallies[number] += times
    return number
