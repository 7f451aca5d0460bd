"""Measures the curvature that merging.py needs."""

from libc.math cimport sqrtf
from libc.string cimport memcpy, memset

import numpy as np

CURVATURE_ROWS = SAMPLE_ROWS

cdef enum:
    POWER_ITERATIONS = 2


cdef Curvature measure(const float *partners, int dim, float *axis) noexcept nogil:
    """The mean square of SAMPLE_ROWS rows along their main direction, which `axis` becomes."""
    cdef float[SAMPLE_ROWS] products
    cdef float length, total = 0, along = 0
    cdef const float *partner
    cdef int row, k, _iteration
    for row in range(SAMPLE_ROWS):
        partner = partners + row * dim
        total += dot(partner, partner, dim) / SAMPLE_ROWS
    memcpy(axis, partners, dim * sizeof(float))
    for _iteration in range(POWER_ITERATIONS):
        for row in range(SAMPLE_ROWS):
            products[row] = dot(partners + row * dim, axis, dim) / SAMPLE_ROWS
        memset(axis, 0, dim * sizeof(float))
        for row in range(SAMPLE_ROWS):
            for k in range(dim):
                axis[k] += products[row] * partners[row * dim + k]
        length = sqrtf(dot(axis, axis, dim))
        for k in range(dim):
            axis[k] /= max(length, 1e-30)
        along = length
    return Curvature(along, max(total - along, 0) / max(dim - 1, 1))


def measure_curvature(float[:, ::1] partners):
    """(axis, along, across) of CURVATURE_ROWS rows."""
    axis = np.empty(partners.shape[1], np.float32)
    cdef float[::1] found = axis
    cdef Curvature curvature = measure(&partners[0, 0], partners.shape[1], &found[0])
    return axis, curvature.along, curvature.across
