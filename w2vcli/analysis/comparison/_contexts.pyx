"""The loops of a comparison over the uses of words, and over their contexts."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from w2vcli.words.index cimport prefetch

import numpy as np

cdef enum:
    WINDOW = 5
    AXES = 48
    WIDTH = 2 * AXES
    LANES = 8  # sums of squares that do not wait for each other
    USES_AHEAD = 4

window, axes = WINDOW, AXES


cdef inline float sum_of_squares(const float *numbers, Py_ssize_t count) noexcept nogil:
    cdef float[LANES] squares = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef float total = 0
    cdef Py_ssize_t i, lane
    for i in range(count // LANES):
        for lane in range(LANES):
            squares[lane] += numbers[i * LANES + lane] * numbers[i * LANES + lane]
    for lane in range(LANES):
        total += squares[lane]
    return total


def find_uses(const int32_t[::1] text, const int32_t[::1] numbers, const int64_t[::1] bundles):
    found = np.empty((3, text.shape[0]), np.int64)
    cdef int64_t[:, ::1] uses = found
    cdef Py_ssize_t place, count = 0, document = 0
    with nogil:
        for place in range(text.shape[0]):
            if text[place] < 0:
                document += 1
            elif numbers[text[place]] >= 0 and bundles[document] >= 0:
                uses[0, count], uses[1, count] = place, numbers[text[place]]
                uses[2, count] = bundles[document]
                count += 1
    return found[:, :count]


def add_contexts(
    float[:, ::1] sums,
    const int64_t[::1] targets,
    const float[:, ::1] table,
    const int32_t[::1] text,
    const int64_t[::1] places,
):
    cdef Py_ssize_t use, side, step, at, distance, i
    cdef const float[::1] zeros = np.zeros(AXES, np.float32)
    cdef const float *rows[WINDOW]
    cdef float context[AXES]
    cdef float *total
    cdef float scale
    with nogil:
        for use in range(places.shape[0]):
            if use + USES_AHEAD < places.shape[0]:
                for i in range(0, WIDTH, 16):
                    prefetch(&sums[targets[use + USES_AHEAD], i])
                at = places[use + USES_AHEAD]
                for distance in range(max(at - WINDOW, 0), min(at + WINDOW + 1, text.shape[0])):
                    for i in range(0, AXES, 16):
                        prefetch(&table[max(text[distance], 0), i])
            for side in range(2):
                at, step = places[use], 1 if side else -1
                for distance in range(WINDOW):
                    if at >= 0 and text[at] >= 0:  # or it stays at the document's edge
                        at += step
                    rows[distance] = &table[text[at], 0] if at >= 0 and text[at] >= 0 else &zeros[0]
                for i in range(AXES):
                    context[i] = rows[0][i]
                    for distance in range(1, WINDOW):
                        context[i] += <float>1 / (distance + 1) * rows[distance][i]
                scale = sum_of_squares(context, AXES)
                if scale:
                    total, scale = &sums[targets[use], side * AXES], 1 / sqrtf(2 * scale)
                    for i in range(AXES):
                        total[i] += scale * context[i]


def squared_distances(
    const float[:, ::1] rows, const float[::1] scales, const float[:, ::1] others
):
    found = np.empty(rows.shape[0], np.float32)
    cdef float[::1] distances = found
    cdef float difference[WIDTH]
    cdef Py_ssize_t row, i
    with nogil:
        for row in range(rows.shape[0]):
            for i in range(WIDTH):
                difference[i] = scales[row] * rows[row, i] - others[row, i]
            distances[row] = sum_of_squares(difference, WIDTH)
    return found
