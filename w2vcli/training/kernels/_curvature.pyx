"""Measures the curvature that merging.py needs."""

from libc.math cimport sqrtf
from libc.string cimport memcpy, memset

import numpy as np

CURVATURE_ROWS = SAMPLE_ROWS

cdef enum:
    POWER_ITERATIONS = 2


cdef Curvature measure(float **partners, int dim, float *axis) noexcept nogil:
    """The mean square of SAMPLE_ROWS rows along their main direction, which `axis` becomes."""
    cdef float[SAMPLE_ROWS] products
    cdef float length, total = 0, along = 0
    cdef int row, k, _iteration
    for row in range(SAMPLE_ROWS):
        total += dot(partners[row], partners[row], dim) / SAMPLE_ROWS
    memcpy(axis, partners[0], dim * sizeof(float))
    for _iteration in range(POWER_ITERATIONS):
        for row in range(SAMPLE_ROWS):
            products[row] = dot(partners[row], axis, dim) / SAMPLE_ROWS
        memset(axis, 0, dim * sizeof(float))
        for row in range(SAMPLE_ROWS):
            for k in range(dim):
                axis[k] += products[row] * partners[row][k]
        length = sqrtf(dot(axis, axis, dim))
        for k in range(dim):
            axis[k] /= max(length, 1e-30)
        along = length
    return Curvature(along, max(total - along, 0) / max(dim - 1, 1))


def measure_curvature(float[:, ::1] partners):
    """(axis, along, across) of CURVATURE_ROWS rows."""
    cdef float *rows[SAMPLE_ROWS]
    for row in range(SAMPLE_ROWS):
        rows[row] = &partners[row, 0]
    axis = np.empty(partners.shape[1], np.float32)
    cdef float[::1] found = axis
    cdef Curvature curvature = measure(rows, partners.shape[1], &found[0])
    return axis, curvature.along, curvature.across
