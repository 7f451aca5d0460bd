"""Memory that the system maps: files, and zeroed pages."""

import mmap
import os
import sys
import weakref
from contextlib import suppress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.system.files import read_at

_HUGE_PAGE = 2 << 20
_TAIL_BYTES = 1024


class MappedFile(mmap.mmap):
    """A file to read, which notices when it is overwritten in place, as `cp` does.

    Call `verify` before reading, since a page past the file's new end kills the process, and again
    afterwards, since until then what was read may be wrong.
    """

    def __new__(cls, descriptor: int, name: str) -> Self:
        return super().__new__(cls, descriptor, 0, access=mmap.ACCESS_READ)

    def __init__(self, descriptor: int, name: str) -> None:
        self._name = name
        self._descriptor = os.dup(descriptor)
        self._close_descriptor = weakref.finalize(self, os.close, self._descriptor)
        self._close_descriptor.atexit = False
        self._first_state = self._state()

    def __exit__(self, *exception: object) -> None:
        self.close()
        self._close_descriptor()  # Windows will not replace a file that is still open

    def verify(self) -> None:
        if self._state() != self._first_state:
            raise W2VError(
                f"{self._name} was changed while in use; open it again\n"
                "to replace a file that is in use, copy to another name and `mv` that onto it"
            )

    def release(self, start: int, stop: int) -> None:
        """Takes these bytes out of memory, until they are read again."""
        start -= start % _HUGE_PAGE  # touching one page may map its neighbours, up to a huge page
        if sys.platform == "win32":
            from w2vcli.system import win32

            pages = np.frombuffer(self, np.uint8)[start:stop]
            win32.drop_pages(pages.ctypes.data, len(pages))
        else:
            self.madvise(mmap.MADV_DONTNEED, start, stop - start)

    def _state(self) -> tuple[int, int, bytes]:
        """A file's clock is coarse and can be set back, so its last bytes are compared too."""
        try:
            status = os.fstat(self._descriptor)
            if sys.platform == "win32":  # a mapped file cannot shrink, and a read would seek
                tail = self[-_TAIL_BYTES:]
            else:
                tail = read_at(self._descriptor, max(0, len(self) - _TAIL_BYTES), _TAIL_BYTES)
        except OSError as error:
            raise W2VError(f"cannot read {self._name} any more: {error.strerror}") from error
        return status.st_size, status.st_mtime_ns, tail


def map_privately(descriptor: int) -> memoryview:
    """The bytes of a file that is not empty. Changing them leaves the file alone."""
    return memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY))


def zeroed_pages(size: int) -> NDArray[np.uint8]:
    """So many bytes from the start of a page, on huge pages where there are any."""
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE else mmap.PAGESIZE
    raw = _zeroed_bytes(size + 2 * alignment)
    skip = -raw.ctypes.data % alignment
    return raw[skip : skip + size]


def _zeroed_bytes(size: int) -> NDArray[np.uint8]:
    if sys.platform == "win32":  # its huge pages need a privilege
        return np.zeros(size, np.uint8)
    try:
        memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError from error
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.uint8)
