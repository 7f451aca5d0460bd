"""Reads and writes at an offset, which threads may do at once. Python has that only for POSIX.

The file's own position is undefined afterwards.
"""

import os

from cpython.bytes cimport PyBytes_FromStringAndSize


def read_at(int descriptor, int64_t offset, int64_t size):
    """Fewer than `size` bytes only at the file's end."""
    cdef bytes data = PyBytes_FromStringAndSize(NULL, size)
    cdef char *buffer = data
    cdef int64_t done
    with nogil:
        done = read_up_to(descriptor, buffer, size, offset)
    if done < 0:
        raise OSError(-done, os.strerror(-done))
    return data[:done]


def write_at(int descriptor, int64_t offset, const unsigned char[::1] data):
    cdef int64_t done = 0, put, size = data.shape[0]
    cdef int failure = 0
    with nogil:
        while done < size and not failure:
            put = w2v_write_at(descriptor, <void *>&data[done], size - done, offset + done)
            if put >= 0:
                done += put
            elif errno != EINTR:
                failure = errno
    if failure:
        raise OSError(failure, os.strerror(failure))
