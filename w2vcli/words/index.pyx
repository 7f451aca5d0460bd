# Plain methods are the quickest to call, above all under the stable ABI.
# cython: binding=False, always_allow_keywords=False
"""Packed words with a hash table of their rows.

For three million words this takes a fraction of the time and memory of a list and a dict.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from w2vcli.words import encode


cdef class WordIndex:
    def __init__(self, bytes packed):
        self._packed, self.text, self.count = packed, packed, packed.count(b"\n")
        cdef int64_t[::1] starts = np.zeros(self.count + 1, np.int64)
        cdef int32_t[::1] first_rows = np.empty(self.count + 1, np.int32)
        self.starts, self._starts = &starts[0], starts.base
        self._first_rows = first_rows.base[:self.count]
        cdef const uint8_t *limit = self.text + len(packed)
        cdef int64_t row
        with nogil:
            for row in range(self.count):
                starts[row + 1] = starts[row] + word_length(self.text + starts[row], limit) + 1
            self.fill(self.count * 3 // 2 + 1, &first_rows[0])

    cdef Slot *new_slots(self, uint64_t slot_count) except NULL with gil:
        """numpy asks for huge pages, without which each look-up would also miss the TLB."""
        self._slots = np.zeros(sizeof(Slot) * slot_count, np.uint8)
        return <Slot *><size_t>self._slots.ctypes.data

    cdef int fill(self, uint64_t slot_count, int32_t *first_rows) except -1 nogil:
        """Puts every word into so many new slots. `first_rows` may be NULL."""
        self.slots, self.slot_count = self.new_slots(slot_count), slot_count
        if not self.count:
            return 0
        cdef const uint8_t *limit = self.text + self.starts[self.count]
        cdef const uint8_t *start = self.text
        cdef Word[LOOK_AHEAD] words
        cdef Word word
        cdef int64_t row
        cdef Slot *slot
        for row in range(self.count):
            if row % LOOK_AHEAD == 0:
                start = look_ahead(self, start, limit, words)
            word = words[row % LOOK_AHEAD]
            slot = find_slot(self, word)
            if not slot.tail:
                slot[0] = Slot(word.head, word.tail, row)
            if first_rows:
                first_rows[row] = slot.row
        return 0

    @property
    def packed(self):
        return self._packed

    @property
    def first_rows(self):
        return self._first_rows

    def __len__(self):
        return self.count

    def __getitem__(self, Py_ssize_t row):
        if not 0 <= row < self.count:
            raise IndexError(row)
        cdef int64_t length
        cdef const char *word = <const char *>word_at(self, row, &length)
        return word[:length].decode("utf-8", "surrogateescape")

    def find(self, word):
        cdef bytes spelling = word.encode("utf-8", "surrogateescape")
        cdef const uint8_t *start = spelling
        cdef Slot *slot = find_slot(self, keyed(start, len(spelling), start + len(spelling)))
        return slot.row if slot.tail else None

    def find_all(self, bytes packed):
        found = np.empty(packed.count(b"\n"), np.int64)
        cdef int64_t[::1] rows = found
        cdef const uint8_t *start = packed
        cdef const uint8_t *limit = start + len(packed)
        cdef int64_t i
        cdef Word[LOOK_AHEAD] words
        cdef Slot *slot
        with nogil:
            for i in range(rows.shape[0]):
                if i % LOOK_AHEAD == 0:
                    start = look_ahead(self, start, limit, words)
                slot = find_slot(self, words[i % LOOK_AHEAD])
                rows[i] = <int64_t>slot.row if slot.tail else -1
        return found

    def pack(self, const int64_t[::1] rows):
        cdef int64_t i, length, size = 0
        for i in range(rows.shape[0]):
            if not 0 <= rows[i] < self.count:
                raise IndexError(rows[i])
            size += self.starts[rows[i] + 1] - self.starts[rows[i]]
        cdef bytearray packed = bytearray(size)
        cdef char *out = packed
        cdef const uint8_t *word
        for i in range(rows.shape[0]):
            word = word_at(self, rows[i], &length)
            memcpy(out, word, length + 1)
            out += length + 1
        return bytes(packed)

    def spelt_like(self, word, int edits, Py_ssize_t limit):
        cdef bytes spelling = encode(word) + b"\n"
        cdef Py_ssize_t row
        rows = []
        for row in range(self.count):
            if is_within(spelling, <const char *>self.text + self.starts[row], edits):
                rows.append(row)
                if len(rows) == limit:
                    break
        return rows


cdef inline const uint8_t *word_at(WordIndex index, int64_t row, int64_t *length) noexcept nogil:
    length[0] = index.starts[row + 1] - index.starts[row] - 1
    return index.text + index.starts[row]


cdef inline const char *next_character(const char *text) noexcept nogil:
    if text[0] != c"\n":
        text += 1
        while text[0] & 0xC0 == 0x80:
            text += 1
    return text


cdef bint is_within(const char *a, const char *b, int edits) noexcept nogil:
    """Whether so many insertions, deletions, changes and swaps turn one line into the other."""
    while a[0] == b[0]:
        if a[0] == c"\n":
            return True
        a += 1
        b += 1
    if not edits:
        return False
    cdef const char *after_a = next_character(a)
    cdef const char *after_b = next_character(b)
    cdef bint swapped = a[0] != c"\n" and b[0] != c"\n" and a[0] == b[1] and a[1] == b[0]
    return (
        is_within(after_a, after_b, edits - 1)
        or is_within(after_a, b, edits - 1)
        or is_within(a, after_b, edits - 1)
        or (swapped and is_within(a + 2, b + 2, edits - 1))
    )
