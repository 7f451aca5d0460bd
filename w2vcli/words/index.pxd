from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

cdef extern from *:
    """
    static const unsigned char W2V_KEY_MASK[32] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    """
    const uint8_t *KEY_MASK "W2V_KEY_MASK"  # KEY_BYTES of ones, and then zeros
    void prefetch "__builtin_prefetch"(const void *address) nogil
    bint likely(bint condition) nogil  # Cython defines it

cdef enum:
    LOOK_AHEAD = 32  # words
    KEY_BYTES = 11  # a word of so many is its own key, and is found without reading its spelling


cdef struct Word:
    const uint8_t *start
    int64_t length
    # Its key: its bytes and then one more than its length. For a longer word, a hash and then 255.
    uint64_t head
    uint32_t tail
    uint32_t scatter  # where in a table it belongs, as a fraction


cdef struct Slot:
    uint64_t head
    uint32_t tail  # 0 marks a free slot
    uint32_t row


cdef class WordIndex:
    cdef Slot *slots
    cdef uint64_t slot_count
    cdef uint8_t *text  # the packed words
    cdef int64_t *starts  # (count + 1) offsets into text
    cdef int64_t count
    cdef bytes _packed
    cdef object _first_rows
    cdef object _slots, _starts  # the arrays that own `slots` and `starts`

    cdef Slot *new_slots(self, uint64_t slot_count) except NULL with gil
    cdef int fill(self, uint64_t slot_count, int32_t *first_rows) except -1 nogil


cdef inline int64_t word_length(const uint8_t *word, const uint8_t *limit) noexcept nogil:
    return <const uint8_t *>memchr(word, c"\n", limit - word) - word


cdef inline uint64_t load8(const uint8_t *start, const uint8_t *limit) noexcept nogil:
    """The 8 bytes at `start`, with zeros for those past `limit`."""
    cdef uint64_t eight = 0
    cdef int64_t index
    if likely(limit - start >= 8):
        memcpy(&eight, start, 8)
    else:
        for index in range(limit - start):
            eight |= <uint64_t>start[index] << 8 * index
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


cdef inline Word keyed(const uint8_t *start, int64_t length, const uint8_t *limit) noexcept nogil:
    cdef const uint8_t *mask
    cdef uint64_t head
    cdef uint32_t tail
    if likely(length <= KEY_BYTES):
        # A mask from memory, since the compiler would turn shifts into branches on the length.
        mask = KEY_MASK + KEY_BYTES - length
        head = load8(start, limit) & load8(mask, mask + 8)
        tail = load8(start + 8, limit) & load8(mask + 8, mask + 16) | (length + 1) << 24
    else:
        head, tail = hash_word(start, length, limit), 255U << 24
    return Word(start, length, head, tail, spread(mixed(head) + tail) >> 32)


cdef inline Slot *home_of(WordIndex index, Word word) noexcept nogil:
    return index.slots + (word.scatter * index.slot_count >> 32)


cdef inline bint is_at(WordIndex index, int64_t row, Word word) noexcept nogil:
    cdef int64_t start = index.starts[row]
    if index.starts[row + 1] - start != word.length + 1:
        return False
    return memcmp(index.text + start, word.start, word.length) == 0


cdef inline Slot *find_slot(WordIndex index, Word word) noexcept nogil:
    """The slot that holds the word, or else the free slot where it belongs."""
    cdef Slot *slot = home_of(index, word)
    while slot.tail:
        if slot.head == word.head and slot.tail == word.tail:
            if word.length <= KEY_BYTES or is_at(index, slot.row, word):
                break
        slot += 1
        if slot == index.slots + index.slot_count:
            slot = index.slots
    return slot


cdef inline const uint8_t *look_ahead(
    WordIndex index, const uint8_t *start, const uint8_t *limit, Word *words
) noexcept nogil:
    """Takes the next LOOK_AHEAD packed words, and returns where they end.

    It fetches what `find_slot` will read for them. In a large index that is up to three cache
    misses a word, each of which waits for the last.
    """
    cdef Slot *homes[LOOK_AHEAD]
    cdef int place, count = 0, long_words = 0
    while count < LOOK_AHEAD and start < limit:
        words[count] = keyed(start, word_length(start, limit), limit)
        homes[long_words] = home_of(index, words[count])
        prefetch(homes[long_words])
        prefetch(homes[long_words] + 2)  # the word may be a little further on
        long_words += words[count].length > KEY_BYTES
        start += words[count].length + 1
        count += 1
    for place in range(long_words):
        prefetch(index.starts + homes[place].row)
    for place in range(long_words):
        prefetch(index.text + index.starts[homes[place].row])
    return start
