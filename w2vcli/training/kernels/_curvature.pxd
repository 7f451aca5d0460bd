# The native side of merging.py, which explains the rule.

cdef enum:
    SAMPLE_ROWS = 64  # of a table, from which its curvature is measured


cdef struct Curvature:
    float along  # the axis
    float across  # the mean over all other directions


cdef inline float dot(const float *first, const float *second, int size) noexcept nogil:
    cdef float[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]  # which the compiler can keep in vectors
    cdef int j, k = 0
    while k + 8 <= size:
        for j in range(8):
            sums[j] += first[k + j] * second[k + j]
        k += 8
    for j in range(k, size):
        sums[0] += first[j] * second[j]
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]


cdef Curvature measure(const float *partners, int dim, float *axis) noexcept nogil
