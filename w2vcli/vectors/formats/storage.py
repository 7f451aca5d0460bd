"""Where the numbers of a file stay while they are used: in its mapping, in memory or on disk."""

import io

import numpy as np

from w2vcli.files.scratch import ScratchFile
from w2vcli.system.machine import require_memory
from w2vcli.system.mapping import MappedFile
from w2vcli.vectors.formats._codecs import gather
from w2vcli.vectors.rows import Floats, Indices, LazyRows, Rows

_CHECK_MEMORY_EVERY = 1 << 28


class Stored:
    """Bytes that can be read in any order. With `low_memory`, pages are dropped after use."""

    def __init__(self, data: MappedFile | memoryview, low_memory: bool = False) -> None:
        self.data = memoryview(data)
        self._file = data if isinstance(data, MappedFile) else None
        self._releasable = self._file if low_memory else None

    def verify(self) -> None:
        if self._file:
            self._file.verify()

    def release(self, start: int, stop: int) -> None:
        if self._releasable:
            self._releasable.release(start, stop)

    def rows_at(self, offsets: Indices, dim: int) -> LazyRows:
        def release(chosen: Indices) -> None:
            if self._releasable and len(chosen):
                self.release(int(chosen.min()), int(chosen.max()) + 4 * dim)

        def take(rows: Indices) -> Floats:
            chosen = offsets[rows]
            matrix = gather(self.data, chosen, 4 * dim).view(np.float32)
            release(chosen)
            return matrix

        return LazyRows((len(offsets), dim), take, (self.data, offsets), self.verify, release)

    def array(self, start: int, count: int, dim: int) -> Floats:
        return np.frombuffer(self.data, np.float32, count * dim, start).reshape(count, dim)

    def matrix(self, start: int, count: int, dim: int) -> Rows:
        if self._file:  # rows are copied and verified, since the file could change under a view
            return self.rows_at(start + 4 * dim * np.arange(count), dim)
        return self.array(start, count, dim)


class Spool:
    """Gathers what cannot be mapped: in memory or, with `low_memory`, in a temporary file."""

    def __init__(self, name: str, low_memory: bool) -> None:
        self._name = name
        self._scratch = ScratchFile() if low_memory else None
        self._memory = io.BytesIO()
        self._checked = 0

    def write(self, data: bytes | memoryview) -> None:
        if self._scratch:
            self._scratch.append(data)
            return
        if self._memory.tell() > self._checked + _CHECK_MEMORY_EVERY:
            self._checked = self._memory.tell()
            fix = "`w2v convert` it to an uncompressed .bin, which is mapped instead"
            require_memory(self._checked + _CHECK_MEMORY_EVERY, f"loading {self._name}", fix)
        self._memory.write(data)

    def finish(self) -> Stored:
        if self._scratch and self._scratch.size:
            with self._scratch as file:
                return Stored(MappedFile(file.fileno(), self._name), low_memory=True)
        return Stored(self._memory.getbuffer())
