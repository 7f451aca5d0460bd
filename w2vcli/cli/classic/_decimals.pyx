"""Formats vectors as word2vec's text output does."""

from libc.math cimport fabs, rint, signbit
from libc.stdint cimport uint8_t, uint32_t
from libc.stdio cimport snprintf

import numpy as np

cdef enum:
    NUMBER_BYTES = 49  # a sign, 39 digits, a point, 6 decimals, a space and a NUL


def format_rows(bytes packed, const float[:, ::1] matrix):
    """For each row: its word, a space, `%f ` for each number, and a newline."""
    text = np.empty(len(packed) + matrix.shape[0] * (matrix.shape[1] * NUMBER_BYTES + 1), np.uint8)
    cdef uint8_t[::1] buffer = text
    cdef char *out = <char *>&buffer[0]
    cdef const char *letter = packed
    cdef Py_ssize_t row, column
    with nogil:
        for row in range(matrix.shape[0]):
            while letter[0] != c"\n":
                out[0] = letter[0]
                out += 1
                letter += 1
            letter += 1
            out[0] = c" "
            out += 1
            for column in range(matrix.shape[1]):
                out = put_number(out, matrix[row, column])
            out[0] = c"\n"
            out += 1
    return text[:out - <char *>&buffer[0]].data


cdef inline char *put_number(char *out, double value) noexcept nogil:
    if not fabs(value) < 9.5:
        return out + snprintf(out, NUMBER_BYTES, "%f ", value)
    # A float times 1e6 is exact in a double, so this rounds as printf does.
    cdef uint32_t millionths = <uint32_t>rint(fabs(value) * 1e6)
    cdef int place
    out[0] = c"-"
    out += signbit(value) != 0
    for place in range(7, 1, -1):
        out[place] = c"0" + millionths % 10
        millionths //= 10
    out[0], out[1], out[8] = c"0" + millionths, c".", c" "
    return out + 9
