"""Conversion between float32 and decimal text.

`read_number` and `write_number` take any number. The inline functions are short cuts, with the
same results, for the form that nearly every vector's numbers have: one digit, a point and some
decimals. They handle eight digits at once, as the bytes of one integer.
"""

from libc.math cimport fabs
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef extern from *:
    """
    // For floats from 2^-10, 2^-9, ... 2^3: the least power of ten that puts neighbours 1 apart.
    static const double SCALES[] = {
        1e10, 1e10, 1e10, 1e10, 1e9, 1e9, 1e9, 1e8, 1e8, 1e8, 1e7, 1e7, 1e7, 1e7};
    """
    const double *SCALES
    int __builtin_clzll(uint64_t bits) nogil
    int __builtin_ctzll(uint64_t bits) nogil


cdef const char *read_number(const char *at, const char *end, float *out) noexcept nogil
cdef char *write_number(char *out, float value) noexcept nogil


cdef inline const char *read_short(const char *at, const char *end, float *out) noexcept nogil:
    """Reads a number of up to 15 decimals, and returns where it ends, or NULL."""
    cdef bint negative = at[0] == c"-"
    at += negative
    if end - at < 18 or at[1] != c"." or <unsigned char>(at[0] - c"0") > 9:
        return NULL
    cdef uint64_t first = 0, second = 0
    cdef int decimals = read_digits(at + 2, &first), more = read_digits(at + 10, &second)
    cdef uint64_t goes_on = -<uint64_t>(decimals == 8)
    cdef const char *stop = at + 2 + decimals + (more & goes_on)
    cdef int64_t digits = ((at[0] - c"0") * 100000000ULL + first) * 100000000 + (second & goes_on)
    cdef double value = digits * 1e-16
    if stop == at + 18 or stop[0] > c" " or is_nearly_halfway(value):
        return NULL
    out[0] = <float>(value * (1 - 2 * negative))
    return stop


cdef inline bint is_nearly_halfway(double value) noexcept nogil:
    """Whether an error in the last few bits could change which float `value` rounds to."""
    cdef uint64_t bits = 0
    memcpy(&bits, &value, 8)
    return (bits - 0x0FFFFFF8) & 0x1FFFFFFF < 16  # the 29 bits that a float lacks


cdef inline int read_digits(const char *at, uint64_t *value) noexcept nogil:
    """Counts up to eight digits. Their value is as if zeros made up the eight."""
    cdef uint64_t x = 0
    memcpy(&x, at, 8)
    x ^= 0x3030303030303030ULL
    cdef uint64_t others = (x | (x + 0x7676767676767676ULL)) & 0x8080808080808080ULL
    x &= ((others & -others) >> 7) - 1
    x = (x * 10 + (x >> 8)) & 0x00FF00FF00FF00FFULL
    x = (x * 100 + (x >> 16)) & 0x0000FFFF0000FFFFULL
    value[0] = <uint32_t>(x * 10000 + (x >> 32))
    return (__builtin_ctzll(others >> 7 | 1ULL << 63) + 1) >> 3


cdef inline char *write_short(char *out, float value) noexcept nogil:
    """Writes the fewest digits that read back, in room for 13 bytes. Returns their end, or NULL."""
    cdef double size = fabs(value), half_step = 0
    if not 0.001 <= size < 10:
        return NULL
    cdef uint64_t exponent = 0
    memcpy(&exponent, &size, 8)
    exponent >>= 52
    cdef uint64_t half_step_bits = (exponent - 24) << 52
    memcpy(&half_step, &half_step_bits, 8)
    # Scaling is exact. The numbers that read back as `value` then include a whole number, and at
    # most one multiple of ten, which is a digit shorter.
    cdef double scale = SCALES[exponent - 1013], scaled = size * scale
    cdef int64_t ones = nearest(scaled), tens = 10 * nearest(scaled * 0.1)
    cdef int64_t shortest = ones + (tens - ones) * (fabs(tens - scaled) < half_step * scale)
    cdef uint64_t digits = shortest * <int64_t>(1e10 / scale)
    cdef uint64_t head = digits // 100000000, x = digits % 100000000, high
    if not x:
        return NULL
    x = x // 10000 | x % 10000 << 32
    high = x * 10486 >> 20 & 0x0000007F0000007FULL  # each half over 100
    x = high | (x - 100 * high) << 16
    high = x * 103 >> 10 & 0x000F000F000F000FULL  # each quarter over 10
    x = high | (x - 10 * high) << 8
    cdef uint64_t tail = x | 0x3030303030303030ULL
    out[0] = c"-"
    out += value < 0
    out[0], out[1] = c"0" + head // 100, c"."
    out[2], out[3] = c"0" + head // 10 % 10, c"0" + head % 10
    memcpy(out + 4, &tail, 8)
    return out + 12 - (__builtin_clzll(x) >> 3)


cdef inline int64_t nearest(double positive) noexcept nogil:
    """Rounds halves to even, with no call: from 2^52 up, a double has no fraction."""
    return <int64_t>(positive + 4503599627370496.0) - 4503599627370496LL
