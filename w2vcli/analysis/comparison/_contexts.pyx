"""The context of each use of a word."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

cdef enum:
    WINDOW = 5
    AXES = 48
    LANES = 8  # sums of squares that do not wait for each other

window, axes = WINDOW, AXES


def add_contexts(
    float[:, ::1] sums,
    const int64_t[::1] targets,
    const float[:, ::1] table,
    const int32_t[::1] text,
    const int64_t[::1] places,
):
    cdef Py_ssize_t use, side, step, at, distance, i, lane
    cdef float context[AXES]
    cdef float squares[LANES]
    cdef float *total
    cdef const float *row
    cdef float scale
    with nogil:
        for use in range(places.shape[0]):
            for side in range(2):
                at, step = places[use], 1 if side else -1
                memset(context, 0, sizeof(context))
                for distance in range(1, WINDOW + 1):
                    at += step
                    if at < 0 or text[at] < 0:
                        break
                    row, scale = &table[text[at], 0], <float>1 / distance
                    for i in range(AXES):
                        context[i] += scale * row[i]
                memset(squares, 0, sizeof(squares))
                for i in range(AXES // LANES):
                    for lane in range(LANES):
                        squares[lane] += context[i * LANES + lane] * context[i * LANES + lane]
                scale = 0
                for lane in range(LANES):
                    scale += squares[lane]
                if scale:
                    total, scale = &sums[targets[use], side * AXES], 1 / sqrtf(2 * scale)
                    for i in range(AXES):
                        total[i] += scale * context[i]
