# distutils: language = c++
# Plain methods are the quickest to call, above all under the stable ABI.
# cython: binding=False, always_allow_keywords=False
"""A vocabulary as one run of bytes and a hash table.

For three million words this takes a fifth of the time and memory of a list and a dict.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy
from libcpp.algorithm cimport count
from libcpp.string cimport string

import numpy as np

from w2vcli.words import encode

cdef extern from *:
    void __builtin_prefetch(const void *address) nogil

cdef enum:
    LOOK_AHEAD = 16


cdef class WordIndex:
    cdef readonly bytes packed
    cdef readonly object first_rows
    cdef const char *text
    cdef int64_t[::1] starts
    cdef uint64_t[::1] slots  # hash << 32 | row + 1; 0 is empty
    cdef Py_ssize_t count

    def __init__(self, bytes packed):
        self.packed = packed
        self.text = packed
        self.count = count(self.text, self.text + len(packed), c"\n")
        self.starts = np.zeros(self.count + 1, np.int64)
        self.slots = np.zeros(1 << int(self.count * 4 // 3 + 1).bit_length(), np.uint64)
        hashes_then_rows = np.zeros(self.count + LOOK_AHEAD, np.uint32)
        self.first_rows = hashes_then_rows[:self.count].view(np.int32)
        cdef uint32_t[::1] hashes = hashes_then_rows
        cdef Py_ssize_t row, size = len(packed), mask = self.slots.shape[0] - 1
        cdef const char *word
        cdef const char *end
        cdef uint64_t *slot
        with nogil:
            for row in range(self.count):
                word = self.text + self.starts[row]
                end = <const char *>memchr(word, c"\n", size - self.starts[row])
                self.starts[row + 1] = end + 1 - self.text
                hashes[row] = hash_bytes(word, end - word)
            for row in range(self.count):
                __builtin_prefetch(&self.slots[hashes[row + LOOK_AHEAD] & mask])
                slot = self.slot_for(self.text + self.starts[row], self.length(row), hashes[row])
                if not slot[0]:
                    slot[0] = <uint64_t>hashes[row] << 32 | (row + 1)
                hashes[row] = <uint32_t>slot[0] - 1

    def __len__(self):
        return self.count

    def __getitem__(self, Py_ssize_t row):
        if not 0 <= row < self.count:
            raise IndexError(row)
        return self.text[self.starts[row]:self.starts[row + 1] - 1].decode(
            "utf-8", "surrogateescape"
        )

    def find(self, word):
        cdef bytes spelling = word.encode("utf-8", "surrogateescape")
        cdef Py_ssize_t size = len(spelling)
        cdef uint32_t entry = self.slot_for(spelling, size, hash_bytes(spelling, size))[0]
        return entry - 1 if entry else None

    def find_all(self, bytes packed):
        found = np.empty(packed.count(b"\n"), np.int64)
        cdef int64_t[::1] rows = found
        cdef const char *word = packed
        cdef const char *limit = word + len(packed)
        cdef Py_ssize_t i, size
        cdef uint32_t entry
        with nogil:
            for i in range(rows.shape[0]):
                size = <const char *>memchr(word, c"\n", limit - word) - word
                entry = self.slot_for(word, size, hash_bytes(word, size))[0]
                rows[i] = <int64_t>entry - 1
                word += size + 1
        return found

    def pack(self, const int64_t[::1] rows):
        cdef string packed
        cdef Py_ssize_t i
        for i in range(rows.shape[0]):
            if not 0 <= rows[i] < self.count:
                raise IndexError(rows[i])
            packed.append(self.text + self.starts[rows[i]], self.length(rows[i]) + 1)
        return <bytes>packed

    def spelt_like(self, word, int edits, Py_ssize_t limit):
        cdef bytes spelling = encode(word) + b"\n"
        cdef Py_ssize_t row
        rows = []
        for row in range(self.count):
            if is_within(spelling, self.text + self.starts[row], edits):
                rows.append(row)
                if len(rows) == limit:
                    break
        return rows

    cdef inline Py_ssize_t length(self, Py_ssize_t row) noexcept nogil:
        return self.starts[row + 1] - self.starts[row] - 1

    cdef uint64_t *slot_for(self, const char *word, Py_ssize_t size, uint32_t code) noexcept nogil:
        """The slot that holds `word`, or the empty one where it belongs."""
        cdef Py_ssize_t row, mask = self.slots.shape[0] - 1, at = code & mask
        while self.slots[at]:
            if self.slots[at] >> 32 == code:
                row = <uint32_t>self.slots[at] - 1
                if self.length(row) == size and not memcmp(
                    self.text + self.starts[row], word, size
                ):
                    break
            at = (at + 1) & mask
        return &self.slots[at]


cdef inline uint32_t hash_bytes(const char *word, Py_ssize_t size) noexcept nogil:
    cdef uint64_t code = size, part = 0
    cdef Py_ssize_t i = 0
    while i + 8 <= size:
        memcpy(&part, word + i, 8)
        code = (code ^ code >> 29 ^ part) * 0x9E3779B97F4A7C15ULL
        i += 8
    part = 0
    while i < size:
        part = part << 8 | <unsigned char>word[i]
        i += 1
    code = (code ^ code >> 29 ^ part) * 0x9E3779B97F4A7C15ULL
    return ((code ^ code >> 29) * 0x9E3779B97F4A7C15ULL) >> 32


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
