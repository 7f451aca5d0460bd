"""Splits a block of text into token ids, and renumbers those for a vocabulary."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from w2vcli.words.counter cimport WordCounter, row_of
from w2vcli.words.index cimport LOOK_AHEAD, Word, home_of, keyed, load8, prefetch

import numpy as np


cdef extern from *:
    int trailing_zeros "__builtin_ctzll"(unsigned long long) nogil


cdef enum:
    BYTES_A_NEW_WORD = 32  # in a block of prose there are about twice as many


cdef struct Token:
    Word word
    uint32_t *id  # where its id goes


cdef inline bint is_separator(uint8_t byte) noexcept nogil:
    return byte == c" " or c"\t" <= byte <= c"\r"


cdef inline const uint8_t *token_end(const uint8_t *place, const uint8_t *limit) noexcept nogil:
    cdef uint64_t eight, low
    while place < limit:
        # The lowest bit set in `low` marks the first byte below 0x21.
        eight = load8(place, limit)
        low = (eight - 0x2121212121212121ULL) & ~eight & 0x8080808080808080ULL
        if not low:
            place += 8
            continue
        place += trailing_zeros(low) >> 3
        if place == limit or is_separator(place[0]):
            break
        place += 1  # a control character, which is part of the token
    return place


cdef inline int number_tokens(WordCounter table, const Token *tokens, int count) except -1 nogil:
    cdef int index
    for index in range(count):
        tokens[index].id[0] = row_of(table, tokens[index].word)
    return 0


def split_tokens(bytes text):
    """(ids, table, longest): each token's row in a new counter, with LINE_END for line ends."""
    ids = np.empty(len(text), np.uint32)
    cdef uint32_t[::1] out = ids
    cdef WordCounter table = WordCounter(len(text) // BYTES_A_NEW_WORD)
    cdef const uint8_t *place = text
    cdef const uint8_t *limit = place + len(text)
    cdef const uint8_t *end
    cdef int64_t index, size = 0, longest = 0
    cdef Token[LOOK_AHEAD] waiting  # for their slots to be fetched
    cdef int count = 0
    with nogil:
        while place < limit:
            if is_separator(place[0]):
                # LF, CRLF and a lone CR each end a line. `text` ends in a NUL, so place[1] exists.
                if place[0] == c"\n" or (place[0] == c"\r" and place[1] != c"\n"):
                    out[size] = LINE_END
                    size += 1
                place += 1
            elif place[0] == 0xEF and place[1] == 0xBB and place[2] == 0xBF:
                place += 3  # a byte-order mark, which `cat` may have put after the start
            else:
                end = token_end(place, limit)
                waiting[count] = Token(keyed(place, end - place, limit), &out[size])
                prefetch(home_of(table, waiting[count].word))
                count += 1
                if count == LOOK_AHEAD:
                    number_tokens(table, waiting, count)
                    count = 0
                size += 1
                longest = max(longest, end - place)
                place = end + (end[0] == c" ")
        number_tokens(table, waiting, count)
        for index in range(size):
            if out[index] != LINE_END:
                table.tallies[out[index]] += 1
    return ids[:size], table, longest


def renumber(const uint32_t[::1] ids, const int32_t[::1] numbers):
    """(tokens, open_line_end): `numbers[id]` for each id, without those that map to -1.

    A line end, or STARTS_SENTENCE on an id, becomes STARTS_SENTENCE on the next token that stays.
    `open_line_end` says that none followed.
    """
    tokens = np.empty(ids.shape[0], np.uint32)
    cdef uint32_t[::1] out = tokens
    cdef uint32_t flag = 0
    cdef int32_t number
    cdef int64_t index, size = 0
    with nogil:
        for index in range(ids.shape[0]):
            flag |= ids[index] & STARTS_SENTENCE  # LINE_END has that bit too
            number = -1 if ids[index] == LINE_END else numbers[ids[index] & ~STARTS_SENTENCE]
            if number >= 0:
                out[size] = number | flag
                size += 1
                flag = 0
    return tokens[:size], flag != 0
