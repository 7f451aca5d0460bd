from libc.errno cimport EINTR, EIO, errno
from libc.stdint cimport int64_t
from libc.string cimport strerror


cdef extern from "system.h" nogil:
    int64_t w2v_read_at(int file, void *buffer, int64_t size, int64_t offset)
    int64_t w2v_write_at(int file, void *buffer, int64_t size, int64_t offset)


cdef inline int64_t read_up_to(int file, void *buffer, int64_t size, int64_t offset) noexcept nogil:
    """The number of bytes read, which is short only at the file's end, or else minus errno."""
    cdef int64_t done = 0, got = 1
    while done < size and got:
        got = w2v_read_at(file, <char *>buffer + done, size - done, offset + done)
        if got >= 0:
            done += got
        elif errno != EINTR:
            return -errno
    return done


cdef inline int read_exactly(int file, void *buffer, int64_t size, int64_t offset) except -1 nogil:
    cdef int64_t done = read_up_to(file, buffer, size, offset)
    cdef int failure = -done if done < 0 else EIO
    if done != size:
        with gil:
            raise OSError(failure, strerror(failure).decode(), "working data")
    return 0
