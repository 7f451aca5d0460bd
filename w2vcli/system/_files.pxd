# As `read_at` in files.py, for native loops.

from libc.errno cimport EINTR, EIO, errno
from libc.stdint cimport int64_t
from libc.string cimport strerror
from posix.unistd cimport pread


cdef inline int read_exactly(int file, void *buffer, int64_t size, int64_t offset) except -1 nogil:
    cdef int64_t done = 0, got
    cdef int failure
    while done < size:
        got = pread(file, <char *>buffer + done, size - done, offset + done)
        if got > 0:
            done += got
        elif got == 0 or errno != EINTR:
            failure = errno if got else EIO
            with gil:
                raise OSError(failure, strerror(failure).decode(), "working data")
    return 0
