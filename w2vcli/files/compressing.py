"""Compresses an output on several threads, with the same bytes on any number of them.

The data is cut into pieces of a fixed size, and each becomes a stream of its own. All four formats
define a file as a series of streams.
"""

import io
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple, cast

from w2vcli.system.machine import usable_memory
from w2vcli.system.threads import thread_count, thread_pool

_STEP_BYTES = 1 << 17  # xz, the slowest, compresses so many in a tenth of a second
_MAX_THREADS = 32
_MEMORY_SHARE = 1 / 8


class _Sizes(NamedTuple):
    piece: int  # no less than the format looks back, so that the file grows only a little
    thread: int  # the memory of one compressor, with its piece and its result


_SIZES = {
    ".gz": _Sizes(1 << 20, 4 << 20),
    ".bz2": _Sizes(890_000, 12 << 20),
    ".xz": _Sizes(8 << 20, 120 << 20),
    ".zst": _Sizes(4 << 20, 16 << 20),
}


@contextmanager
def compressing(stored: IO[bytes], ending: str, threads: int | None) -> Iterator[IO[bytes]]:
    """A stream that writes to `stored` in the format of `ending`."""
    affordable = int(usable_memory() * _MEMORY_SHARE) // _SIZES[ending].thread
    threads = max(1, min(thread_count(threads), _MAX_THREADS, affordable))
    with _PieceWriter(stored, ending, threads) as writer:
        yield cast(IO[bytes], writer)
        writer.finish()


class _PieceWriter(io.RawIOBase):
    """Closing it without `finish` drops the work in hand, and leaves a file that is cut short."""

    def __init__(self, stored: IO[bytes], ending: str, threads: int) -> None:
        self._stored, self._ending, self._threads = stored, ending, threads
        self._piece = bytearray()
        self._pending: deque[Future[bytes]] = deque()
        # Held back, so that a pipe's reader cannot take the pieces so far for the whole.
        self._last_byte = b""
        self._pool: Executor | None = None
        self._cleanup = ExitStack()
        self._stopped = threading.Event()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        while rest:
            if len(self._piece) == _SIZES[self._ending].piece:
                self._submit_piece()
            room = _SIZES[self._ending].piece - len(self._piece)
            self._piece += rest[:room]
            rest = rest[room:]
        return size

    def flush(self) -> None:
        """Ends the piece here, and waits until all is written."""
        if self._stopped.is_set():
            return
        if self._piece and self._pool:
            self._submit_piece()
        elif self._piece:  # a small output needs no threads
            self._store(self._compressed(self._piece))
            self._piece = bytearray()
        while self._pending:
            self._store(self._pending.popleft().result())
        self._stored.flush()

    def finish(self) -> None:
        self.flush()
        self._stored.write(self._last_byte or self._compressed(bytearray()))

    def close(self) -> None:
        self._stopped.set()
        self._cleanup.close()
        super().close()

    def _submit_piece(self) -> None:
        if self._pool is None:
            helpers = self._threads if self._threads > 1 else 0
            self._pool = self._cleanup.enter_context(thread_pool(helpers))
        self._pending.append(self._pool.submit(self._compressed, self._piece))
        self._piece = bytearray()
        if len(self._pending) > self._threads:
            self._store(self._pending.popleft().result())

    def _compressed(self, piece: bytearray) -> bytes:
        result, view = io.BytesIO(), memoryview(piece)
        with _compressor(result, self._ending) as stream:
            for start in range(0, len(view) or 1, _STEP_BYTES):  # with no write, zstd has no frame
                if self._stopped.is_set():  # a signal need not wait for the whole piece
                    break
                stream.write(view[start : start + _STEP_BYTES])
        return result.getvalue()

    def _store(self, compressed: bytes) -> None:
        self._stored.write(self._last_byte)
        self._stored.write(memoryview(compressed)[:-1])
        self._last_byte = compressed[-1:]


def _compressor(stored: IO[bytes], ending: str) -> Any:
    """Each format carries a checksum: zstd on request, and the others always."""
    if ending != ".zst":
        from xopen import xopen

        return xopen(stored, "wb", format=ending[1:], threads=0)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.ZstdFile(stored, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
