"""The hash table that holds the branches of a trie."""

from libc.stdint cimport int64_t, uint64_t

from w2vcli.words.index cimport LOOK_AHEAD, mixed, prefetch, spread

import numpy as np


cdef inline uint64_t home(int64_t key, uint64_t size) noexcept nogil:
    return (spread(mixed(key)) >> 32) * size >> 32


def find_slots(int64_t[::1] table, const int64_t[::1] keys, bint insert):
    found = np.empty(keys.shape[0], np.int64)
    cdef int64_t[::1] slots = found
    cdef Py_ssize_t at, slot, size = table.shape[0]
    with nogil:
        for at in range(keys.shape[0]):
            if at + LOOK_AHEAD < keys.shape[0]:
                prefetch(&table[home(keys[at + LOOK_AHEAD], size)])
            slot = home(keys[at], size)
            while table[slot] >= 0 and table[slot] != keys[at]:
                slot = slot + 1 if slot + 1 < size else 0
            if insert:
                table[slot] = keys[at]
            slots[at] = slot if table[slot] >= 0 else -1
    return found
