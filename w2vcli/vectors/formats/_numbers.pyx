"""Exact conversion between any float32 and decimal text.

The results are those of C++17's `from_chars` and `to_chars`, which older systems lack for floats.
A double has 29 bits more than a float, so plain arithmetic settles nearly every number. The few
that it leaves in doubt go to the C library, which is exact but slow.
"""

from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, NAN, fabs, isinf, isnan, signbit
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod, strtof
from libc.string cimport memcpy

cdef enum:
    MAX_POWER = 70
    EXACT_DIGITS = 120  # more than any number halfway between two floats has

cdef double powers_of_ten[2 * MAX_POWER + 1]
for _power in range(-MAX_POWER, MAX_POWER + 1):
    powers_of_ten[MAX_POWER + _power] = float(f"1e{_power}")


cdef const char *read_number(const char *at, const char *end, float *out) noexcept nogil:
    """Reads a number that white space or a NUL follows, and returns where it ends, or NULL."""
    cdef bint negative = at[0] == c"-"
    at += negative or at[0] == c"+"
    if is_digit(at[0]) or (at[0] == c"." and is_digit(at[1])):
        at = read_decimal(at, end, out)
    else:
        at = read_nan_or_infinity(at, out)
    out[0] *= 1 - 2 * negative
    return at


cdef inline const char *read_decimal(const char *at, const char *end, float *out) noexcept nogil:
    cdef const char *start = at
    cdef const char *point
    cdef uint64_t digits = 0, eight = 0
    cdef int64_t decimals = 0, dropped = 0, exponent = 0
    at = append_digits(at, &digits, &dropped)
    if at[0] == c".":
        at = point = at + 1
        while digits < 100000000000ULL and end - at >= 8:  # 64 bits hold 19 digits
            if read_digits(at, &eight) < 8:
                break
            digits = digits * 100000000 + eight
            at += 8
        at = append_digits(at, &digits, &dropped)
        decimals = at - point
    cdef const char *digits_end = at
    if at[0] | 0x20 == c"e":
        at = read_exponent(at + 1, &exponent)
    if round_quickly(digits, exponent - decimals + dropped, out):
        return at
    return at if round_exactly(start, digits_end, exponent - decimals, out) else NULL


cdef inline const char *append_digits(
    const char *at, uint64_t *digits, int64_t *dropped
) noexcept nogil:
    """Appends a run of digits to `digits`, and counts those for which there is no room."""
    while is_digit(at[0]):
        if digits[0] < 1000000000000000000ULL:
            digits[0] = 10 * digits[0] + (at[0] - c"0")
        else:
            dropped[0] += 1
        at += 1
    return at


cdef inline const char *read_exponent(const char *at, int64_t *exponent) noexcept nogil:
    cdef bint negative = at[0] == c"-"
    at += negative or at[0] == c"+"
    if not is_digit(at[0]):
        return NULL
    while is_digit(at[0]):
        exponent[0] = min(10 * exponent[0] + (at[0] - c"0"), 1000000000)
        at += 1
    exponent[0] *= 1 - 2 * negative
    return at


cdef inline bint round_quickly(uint64_t digits, int64_t power, float *out) noexcept nogil:
    """Rounds `digits * 10**power` to a float, unless a double is too coarse to be sure of it."""
    if not digits:
        out[0] = 0
        return True
    if not -MAX_POWER <= power <= MAX_POWER:
        return False
    cdef double value = digits * powers_of_ten[MAX_POWER + power]
    out[0] = <float>value
    return FLT_MIN <= value <= FLT_MAX and not is_nearly_halfway(value)


cdef bint round_exactly(const char *at, const char *end, int64_t power, float *out) noexcept nogil:
    """Rounds the digits of this text, times `10**power`. Fails beyond the range of a double.

    The C library gets the digits without their point, which it would spell as the locale does.
    """
    cdef char text[EXACT_DIGITS + 32]
    cdef int count = 0
    while at < end:
        if at[0] == c"." or (at[0] == c"0" and not count):
            pass
        elif count < EXACT_DIGITS:
            text[count] = at[0]
            count += 1
        else:
            power += 1
            if at[0] != c"0":  # all that matters of the further digits is that they are not zero
                text[count - 1] = c"1"
        at += 1
    snprintf(text + count, 32, "e%lld", <long long>power)
    out[0] = strtof(text, NULL)
    return 0 < strtod(text, NULL) < INFINITY


cdef const char *read_nan_or_infinity(const char *at, float *out) noexcept nogil:
    if starts_with(at, "inf"):
        out[0] = INFINITY
        return at + (8 if starts_with(at, "infinity") else 3)
    if not starts_with(at, "nan"):
        return NULL
    out[0] = NAN
    at += 3
    if at[0] != c"(":
        return at
    at += 1  # Windows writes the likes of "-nan(ind)"
    while is_digit(at[0]) or at[0] == c"_" or c"a" <= at[0] | 0x20 <= c"z":
        at += 1
    return at + 1 if at[0] == c")" else NULL


cdef inline bint starts_with(const char *at, const char *lowercase) noexcept nogil:
    while lowercase[0] and at[0] | 0x20 == lowercase[0]:
        at += 1
        lowercase += 1
    return not lowercase[0]


cdef inline bint is_digit(char byte) noexcept nogil:
    return <unsigned char>(byte - c"0") <= 9


cdef char *write_number(char *out, float value) noexcept nogil:
    """Writes the shortest text that reads back, in room for 15 bytes, and returns its end."""
    out[0] = c"-"
    out += signbit(value) != 0
    if isnan(value) or isinf(value):
        memcpy(out, <const char *>"nan" if isnan(value) else <const char *>"inf", 3)
        return out + 3
    if value == 0:
        out[0] = c"0"
        return out + 1

    cdef float size = fabs(value)
    cdef int power = 0
    cdef uint32_t digits = shortest_digits(size, &power)
    cdef int count = count_digits(digits)
    cdef int whole = count + power  # digits before the point
    cdef int plain_length = whole if power >= 0 else max(whole, 1) + 1 - power
    if plain_length > count + (count > 1) + 4:
        out = write_fixed(out, digits, 1, count - 1)
        out[0], out[1] = c"e", c"+" if whole > 0 else c"-"
        return write_fixed(out + 2, whole - 1 if whole > 0 else 1 - whole, 2, 0)
    if power >= 0:  # a whole number's exact digits take no more room
        return write_fixed(out, <uint64_t>size, whole, 0)
    return write_fixed(out, digits, max(whole, 1), -power)


cdef inline uint32_t shortest_digits(float size, int *power) noexcept nogil:
    """The fewest digits that, times `10**power`, read back as `size`; of several, the nearest."""
    cdef uint32_t bits = 0
    memcpy(&bits, &size, 4)
    # In units of this power of ten, neighbouring floats are from 1 to 10 apart. So at most one
    # multiple of ten reads back, and it is the shortest. 1233 / 4096 is log10(2).
    power[0] = ((max(<int>(bits >> 23), 1) - 150) * 1233) >> 12
    cdef uint32_t digits = nearest_digits(size, power[0] + 1)
    if reads_back(digits, power[0] + 1, size):
        power[0] += 1
        while digits % 10 == 0:
            digits //= 10
            power[0] += 1
        return digits

    digits = nearest_digits(size, power[0])
    # Only a power of two can miss, since the float below it is half as far as the one above.
    if bits & 0x7FFFFF or reads_back(digits, power[0], size):
        return digits
    if reads_back(digits + 1, power[0], size):
        return digits + 1
    power[0] -= 1
    return nearest_digits(size, power[0])


cdef inline uint32_t nearest_digits(float size, int power) noexcept nogil:
    """`size / 10**power`, rounded to a whole number, with halves to even."""
    cdef double scaled = size * powers_of_ten[MAX_POWER - power]
    cdef uint32_t digits = nearest(scaled)
    cdef bint is_exact = -12 <= power <= 0
    if is_exact or fabs(scaled - digits) < 0.499999 or scaled < 1:
        return digits
    cdef char text[32]
    cdef uint32_t below = <uint32_t>scaled
    cdef int at = snprintf(text, 32, "%.*e", count_digits(below) - 1, <double>size)
    cdef bint rounds_down = text[at - 5] - c"0" == <int>(below % 10)  # the digit before "e+00"
    return below if rounds_down else below + 1


cdef inline bint reads_back(uint32_t digits, int power, float size) noexcept nogil:
    cdef float read = 0
    cdef char text[16]
    if not round_quickly(digits, power, &read):
        round_exactly(text, write_fixed(text, digits, count_digits(digits), 0), power, &read)
    return read == size


cdef inline int count_digits(uint32_t digits) noexcept nogil:
    cdef int count = 1, power
    for power in range(1, 10):
        count += digits >= powers_of_ten[MAX_POWER + power]
    return count


cdef inline char *write_fixed(char *out, uint64_t digits, int whole, int decimals) noexcept nogil:
    """Writes `digits`, with so many of them before the point and after it, padded with zeros."""
    cdef int place, length = whole + (decimals > 0) + decimals
    for place in range(length - 1, -1, -1):
        if place == whole:
            out[place] = c"."
        else:
            out[place] = c"0" + digits % 10
            digits //= 10
    return out + length
