# distutils: language = c++
"""Rows to and from the bytes of a file. Words travel packed, each followed by a newline."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

from w2vcli.vectors.formats._numbers cimport read_number, read_short, write_number, write_short

import numpy as np

cdef extern from *:
    void __builtin_prefetch(const void *address) nogil

cdef enum:
    NUMBER_BYTES = 16  # "-1.17549435e-38" and a separator


def scan_records(
    const uint8_t[::1] data, char terminator, Py_ssize_t value_bytes, Py_ssize_t limit
):
    cdef const char *start = <const char *>&data[0] if data.shape[0] else NULL
    cdef const char *end = start + data.shape[0]
    cdef const char *at = start
    cdef const char *stop
    cdef string words
    cdef vector[int64_t] offsets
    cdef bint broken = False
    with nogil:
        while <Py_ssize_t>offsets.size() < limit:
            while at < end and at[0] == c"\n":
                at += 1
            stop = <const char *>memchr(at, terminator, end - at) if at < end else NULL
            if not stop or end - stop <= value_bytes:
                break
            broken = memchr(at, c"\n", stop - at) != NULL
            if broken:
                break
            # Where the next words are depends on this one's length, but not by much.
            __builtin_prefetch(stop + 4 * (value_bytes + 12) - 32)
            __builtin_prefetch(stop + 4 * (value_bytes + 12) + 32)
            words.append(at, stop - at).push_back(c"\n")
            offsets.push_back(stop + 1 - start)
            at = stop + 1 + value_bytes
    found = np.array(<int64_t[:offsets.size()]>offsets.data() if offsets.size() else [], np.int64)
    return <bytes>words, found, at - start, broken


def gather(const uint8_t[::1] data, const int64_t[::1] offsets, Py_ssize_t size):
    gathered = np.empty((offsets.shape[0], size), np.uint8)
    cdef uint8_t[:, ::1] out = gathered
    cdef Py_ssize_t row
    with nogil:
        for row in range(offsets.shape[0]):
            memcpy(&out[row, 0], &data[offsets[row]], size)
    return gathered


def parse_lines(bytes text, Py_ssize_t dim):
    cdef const char *start = text
    cdef const char *end = start + len(text)
    cdef const char *line = start
    cdef const char *line_end
    cdef const char *stop
    cdef const char *word_end
    cdef Py_ssize_t rows = 0, lines = 0
    # A row takes at least two bytes a number; one more is room for a row that turns out bad.
    matrix = np.empty((len(text) // (2 * dim) + 1, dim), np.float32)
    cdef float[:, ::1] out = matrix
    cdef string words
    cdef vector[int64_t] bad_lines
    with nogil:
        while line < end:
            line_end = <const char *>memchr(line, c"\n", end - line)
            stop = line_end = line_end if line_end else end
            while stop > line and (is_gap((stop - 1)[0]) or (stop - 1)[0] == c"\r"):
                stop -= 1
            if stop > line:
                word_end = parse_row(line, stop, &out[rows, 0], dim)
                if word_end:
                    words.append(line, word_end - line).push_back(c"\n")
                    rows += 1
                else:
                    bad_lines.push_back(lines)
            lines += 1
            line = line_end + 1
    return <bytes>words, matrix[:rows], lines, bad_lines


cdef inline bint is_gap(char byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef const char *parse_row(
    const char *line, const char *end, float *out, Py_ssize_t dim
) noexcept nogil:
    """Reads the last `dim` fields, and returns where the word before them ends, or NULL."""
    cdef const char *at = line
    cdef Py_ssize_t _field
    while at < end and not is_gap(at[0]):
        at += 1
    if not parse_numbers(at, end, out, dim):  # then the word may hold gaps: count from the right
        at = end
        for _field in range(dim):
            while at > line and not is_gap((at - 1)[0]):
                at -= 1
            if at == line:
                return NULL
            while at > line and is_gap((at - 1)[0]):
                at -= 1
        if not parse_numbers(at, end, out, dim):
            return NULL
    # In "a<tab><space>1" the tab is the word's: only a run of one kind of gap separates.
    while is_gap(at[1]):
        at += 1
    while at > line and (at - 1)[0] == at[0]:
        at -= 1
    return at


cdef bint parse_numbers(const char *at, const char *end, float *out, Py_ssize_t dim) noexcept nogil:
    """Whether the text is exactly `dim` numbers, each after a gap."""
    cdef const char *stop
    cdef Py_ssize_t i
    for i in range(dim):
        if at == end or not is_gap(at[0]):
            return False
        while is_gap(at[0]):
            at += 1
        stop = read_short(at, end, &out[i])
        at = stop if stop else read_number(at, end, &out[i])
        if not at:
            return False
    return at == end


def format_lines(bytes packed, const float[:, ::1] matrix, char gap):
    cdef Py_ssize_t row, i, dim = matrix.shape[1]
    cdef bint has_words = packed is not None
    packed = packed or b""
    text = np.empty(len(packed) + matrix.shape[0] * dim * NUMBER_BYTES + 1, np.uint8)
    cdef uint8_t[::1] out = text
    cdef char *at = <char *>&out[0]
    cdef char *stop
    cdef const char *word = packed
    with nogil:
        for row in range(matrix.shape[0]):
            if has_words:
                at = copy_word(&word, at, gap)
            for i in range(dim):
                stop = write_short(at, matrix[row, i])
                at = stop if stop else write_number(at, matrix[row, i])
                at[0] = gap
                at += 1
            (at - 1)[0] = c"\n"
    return text[:at - <char *>&out[0]].data


def format_records(bytes packed, char terminator, const uint8_t[:, ::1] values, bint newline):
    cdef Py_ssize_t row, size = values.shape[1]
    records = np.empty(len(packed) + values.shape[0] * (size + newline), np.uint8)
    cdef uint8_t[::1] out = records
    cdef char *at = <char *>&out[0]
    cdef const char *word = packed
    with nogil:
        for row in range(values.shape[0]):
            at = copy_word(&word, at, terminator)
            memcpy(at, &values[row, 0], size)
            at += size
            if newline:
                at[0] = c"\n"
                at += 1
    return records.data


cdef inline char *copy_word(const char **word, char *out, char terminator) noexcept nogil:
    """Copies one packed word and steps past it."""
    cdef const char *at = word[0]
    while at[0] != c"\n":
        out[0] = at[0]
        out += 1
        at += 1
    out[0] = terminator
    word[0] = at + 1
    return out + 1
