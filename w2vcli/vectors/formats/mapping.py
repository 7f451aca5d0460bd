"""A file mapped into memory, which notices when it is overwritten in place, as `cp` does."""

import mmap
import os
import weakref
from typing import Self

from w2vcli.errors import W2VError
from w2vcli.vectors.formats._faults import FaultGuard

_TAIL_BYTES = 1024


class MappedFile(mmap.mmap):
    """Call `verify` after reading from it: until that passes, what was read may be wrong."""

    def __new__(cls, descriptor: int, name: str) -> Self:
        return super().__new__(cls, descriptor, 0, access=mmap.ACCESS_READ)

    def __init__(self, descriptor: int, name: str) -> None:
        self._name = name
        self._guard = FaultGuard(self)
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor).atexit = False
        self._first_state = self._state()

    def verify(self) -> None:
        if self._state() != self._first_state:
            raise W2VError(
                f"{self._name} was changed while in use; open it again\n"
                "to replace a file that is in use, copy to another name and `mv` that onto it"
            )
        if self._guard.faulted:
            raise W2VError(f"cannot read {self._name} any more; check its disk, and open it again")

    def _state(self) -> tuple[int, int, bytes]:
        """A file's clock is coarse and can be set back, so its last bytes are compared too."""
        try:
            status = os.fstat(self._descriptor)
            tail = os.pread(self._descriptor, _TAIL_BYTES, max(0, len(self) - _TAIL_BYTES))
        except OSError as error:
            raise W2VError(f"cannot read {self._name} any more: {error.strerror}") from error
        return status.st_size, status.st_mtime_ns, tail
