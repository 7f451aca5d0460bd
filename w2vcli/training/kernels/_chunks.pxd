# What every model's native loop needs of a chunk.

from libc.stdint cimport int64_t, uint64_t


cdef struct Chunk:
    int64_t start
    int64_t stop
    uint64_t seed
    float first_rate
    float last_rate


cdef extern from *:
    """
    #define w2v_claim(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
    """
    # The next index from a counter that the threads share.
    int64_t claim "w2v_claim"(int64_t *counter) nogil
    void prefetch "__builtin_prefetch"(const void *address) nogil


cdef extern from *:
    """
    #if defined(__has_feature)
    #if __has_feature(address_sanitizer)
    #define W2V_ASAN
    #endif
    #endif
    #ifdef W2V_ASAN
    void __asan_poison_memory_region(void const volatile *start, size_t size);
    #define w2v_forbid __asan_poison_memory_region
    #else
    #define w2v_forbid(start, size)
    #endif
    """
    void forbid "w2v_forbid"(void *start, size_t size)  # so that ASan sees a small overrun


cdef inline void *scratch(list owner, size_t size) except NULL:
    """Zeroed memory on cache lines of its own, which lives as long as `owner`."""
    # A bytearray would be written at once. This takes no memory for the pages that stay unused.
    memory = bytes(size + 128)
    owner.append(memory)
    cdef char *start = <char *>((<size_t><char *>memory + 63) & ~<size_t>63)
    forbid(start + size, 64)
    return start
