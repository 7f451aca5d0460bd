from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t next_random(uint64_t *state) noexcept nogil:
    """SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ (state[0] >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint32_t below(uint32_t bits, uint32_t bound) noexcept nogil:
    """Random bits as a number from 0 to bound - 1."""
    return (<uint64_t>bits * bound) >> 32
