from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) nogil

cdef enum:
    LOOK_AHEAD = 32  # words


cdef packed struct Slot:
    uint64_t key  # see `key_of`; 0 marks a free slot
    uint32_t row


cdef class WordIndex:
    cdef Slot *slots
    cdef uint64_t slot_count
    cdef uint8_t *text  # the packed words
    cdef int64_t *starts  # (count + 1) offsets into text
    cdef int64_t count
    cdef bytes _packed
    cdef object _first_rows
    cdef object _arrays  # which own `slots` and `starts`

    cdef void fill(self, Slot *slots, uint64_t slot_count, int32_t *first_rows) noexcept nogil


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


cdef inline uint64_t spread(uint64_t bits) noexcept nogil:
    """Every bit comes to bear on the high ones."""
    return bits * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t mixed(uint64_t bits) noexcept nogil:
    return spread(bits) ^ (spread(bits) >> 32)


cdef inline uint64_t prefix_of(
    const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    return load8(word, limit) & (~<uint64_t>0 >> (64 - 8 * min(length, 8))) if length else 0


cdef inline uint64_t hash_word(
    const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    """It orders the ties of a vocabulary counted in parts, so checkpoints depend on it."""
    cdef uint64_t state = mixed(prefix_of(word, length, limit) + length)
    cdef int64_t done = 8
    while done < length:
        # The last step overlaps the one before it rather than read past the word.
        state = mixed(state + load8(word + min(done, length - 8), word + length))
        done += 8
    return spread(state)


cdef inline uint64_t key_of(
    const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    """A word of under 8 bytes itself, with a bit set after it. A longer one's hash."""
    if length < 8:
        return prefix_of(word, length, limit) | <uint64_t>1 << (8 * length)
    return hash_word(word, length, limit) | <uint64_t>1 << 63


cdef inline Slot *home_of(WordIndex index, uint64_t key) noexcept nogil:
    return index.slots + ((spread(mixed(key)) >> 32) * index.slot_count >> 32)


cdef inline bint is_at(
    WordIndex index, int64_t row, const uint8_t *word, int64_t length
) noexcept nogil:
    cdef int64_t start = index.starts[row]
    if index.starts[row + 1] - start != length + 1:
        return False
    return memcmp(index.text + start, word, length) == 0


cdef inline Slot *find_slot(
    WordIndex index, const uint8_t *word, int64_t length, const uint8_t *limit
) noexcept nogil:
    """The slot that holds the word, or else the free slot where it belongs."""
    cdef uint64_t key = key_of(word, length, limit)
    cdef Slot *slot = home_of(index, key)
    while slot.key:
        if slot.key == key and (length < 8 or is_at(index, slot.row, word, length)):
            break
        slot += 1
        if slot == index.slots + index.slot_count:
            slot = index.slots
    return slot


cdef inline void look_ahead(
    WordIndex index, const uint8_t *word, const uint8_t *limit, int64_t *lengths
) noexcept nogil:
    """Measures the next LOOK_AHEAD packed words, and fetches what `find_slot` will read for them.

    In a large index that is up to three cache misses a word, each of which waits for the last.
    """
    cdef Slot *homes[LOOK_AHEAD]
    cdef int place, count = 0, long_words = 0
    while count < LOOK_AHEAD and word < limit:
        lengths[count] = word_length(word, limit)
        homes[long_words] = home_of(index, key_of(word, lengths[count], limit))
        prefetch(homes[long_words])
        prefetch(homes[long_words] + 2)  # the word may be a little further on
        long_words += lengths[count] >= 8
        word += lengths[count] + 1
        count += 1
    for place in range(long_words):
        prefetch(index.starts + homes[place].row)
    for place in range(long_words):
        prefetch(index.text + index.starts[homes[place].row])
