"""Temporary files for working data that may not fit in memory."""

import tempfile
import weakref
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.system.files import read_at, write_at


class ScratchFile:
    """A temporary file with no name, so it goes when the process does, however that ends.

    While it is small the page cache keeps it in memory, so small jobs need no code of their own.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.size = 0
        weakref.finalize(self, self._file.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def fileno(self) -> int:
        return self._file.fileno()

    def append(self, data: bytes | memoryview | NDArray[Any]) -> int:
        """Returns the offset at which `data` starts."""
        start = self.size
        self.write(start, data)
        return start

    def write(self, offset: int, data: bytes | memoryview | NDArray[Any]) -> None:
        plain = np.frombuffer(data, np.uint8)
        try:
            write_at(self.fileno(), offset, plain)
        except OSError as error:
            raise W2VError(
                f"cannot write working data in {tempfile.gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from error
        self.size = max(self.size, offset + len(plain))

    def truncate(self, size: int) -> None:
        self.size = self._file.truncate(size)

    def read(self, offset: int, size: int) -> bytes:
        """Threads may call this at once."""
        return read_at(self.fileno(), offset, size)

    def read_array[Scalar: np.generic](
        self, offset: int, count: int, dtype: type[Scalar]
    ) -> NDArray[Scalar]:
        return np.frombuffer(self.read(offset, count * np.dtype(dtype).itemsize), dtype, count)
