"""Walks the adjacent words of token blocks, to list their pairs or to join some of them.

A pair is one uint64: the first word's number above the second's. Each class is given the blocks
in order, and remembers the last word, since a line may span blocks.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from w2vcli.corpus._tokens cimport LINE_END

import numpy as np

cdef enum:
    NO_WORD = -1  # no pair can start or end here
    COPY_BYTES = 16  # a word up to this long is copied by one instruction


cdef inline uint64_t pair_of(int32_t first, int32_t second) noexcept nogil:
    return <uint64_t>first << 32 | <uint32_t>second


cdef class PairLister:
    cdef int32_t previous
    cdef bint across_lines

    def __init__(self, bint across_lines):
        self.previous, self.across_lines = NO_WORD, across_lines

    def pairs(self, const uint32_t[::1] ids, const int32_t[::1] numbers):
        pairs = np.empty(ids.shape[0], np.uint64)
        cdef uint64_t[::1] out = pairs
        cdef int32_t previous = self.previous, number
        cdef int64_t index, size = 0
        with nogil:
            for index in range(ids.shape[0]):
                if ids[index] != LINE_END:
                    number = numbers[ids[index]]
                    out[size] = pair_of(previous, number)
                    size += (previous | number) >= 0
                    previous = number
                elif not self.across_lines:
                    previous = NO_WORD
        self.previous = previous
        return pairs[:size]


cdef class PairJoiner:
    cdef uint64_t[::1] slots  # a hash set of pair + 1, so that 0 marks a free slot
    cdef int shift  # 64 - log2(number of slots)
    cdef int32_t previous
    cdef bint indent, needs_space
    cdef readonly int64_t joins

    def __init__(self, const uint64_t[::1] pairs, bint indent):
        # At most an eighth full, so that the usual answer, "no", takes one look.
        bits = max(16, (8 * len(pairs)).bit_length())
        self.slots, self.shift = np.zeros(1 << bits, np.uint64), 64 - bits
        self.previous, self.indent, self.needs_space = NO_WORD, indent, indent
        cdef int64_t index
        for index in range(pairs.shape[0]):
            find_slot(&self.slots[0], self.shift, pairs[index])[0] = pairs[index] + 1

    def join(self, block, const int32_t[::1] numbers):
        cdef const uint32_t[::1] ids = block.ids
        cdef bytes padded = block.packed + bytes(COPY_BYTES)
        cdef const uint8_t *packed = padded
        ends = np.flatnonzero(np.frombuffer(padded, np.uint8) == c"\n")
        bounds = np.concatenate([[0], ends + 1])
        text = np.empty(np.diff(bounds) @ block.counts + len(ids) + COPY_BYTES, np.uint8)
        cdef const int64_t[::1] starts = bounds
        cdef uint8_t[::1] buffer = text
        cdef uint8_t *out = &buffer[0]
        cdef uint64_t *slots = &self.slots[0]
        cdef int32_t previous = self.previous, number
        cdef bint needs_space = self.needs_space, joined
        cdef int64_t index, length
        cdef uint32_t word
        with nogil:
            for index in range(ids.shape[0]):
                word = ids[index]
                if word == LINE_END:
                    out[0] = c"\n"
                    out += 1
                    previous, needs_space = NO_WORD, self.indent
                    continue
                number = numbers[word]
                # A pair with NO_WORD is not in the set. Looking it up is cheaper than a branch.
                joined = find_slot(slots, self.shift, pair_of(previous, number))[0] != 0
                out[0] = c" "
                if joined:
                    out[0], number = c"_", NO_WORD
                    self.joins += 1
                out += needs_space
                length = starts[word + 1] - starts[word] - 1
                memcpy(out, packed + starts[word], COPY_BYTES)
                if length > COPY_BYTES:
                    memcpy(out, packed + starts[word], length)
                out += length
                previous, needs_space = number, True
        self.previous, self.needs_space = previous, needs_space
        return (<char *>&buffer[0])[:out - &buffer[0]]


cdef inline uint64_t *find_slot(uint64_t *slots, int shift, uint64_t pair) noexcept nogil:
    """The slot that holds the pair, or else the free slot where it belongs."""
    cdef uint64_t index = (pair ^ pair >> 29) * 0x9E3779B97F4A7C15ULL >> shift
    while slots[index] and slots[index] != pair + 1:
        index = (index + 1) & (~<uint64_t>0 >> shift)
    return slots + index
