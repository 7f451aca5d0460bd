"""Compresses an output on several threads, with the same bytes on any number of them.

zstd has threads of its own. For the other formats, the data is cut into pieces of a fixed size.
Those of gzip join into one member, since many readers stop after the first. Each of bzip2 or xz is
a stream of its own.
"""

import io
import struct
import threading
from collections import deque
from collections.abc import Iterator
from compression import zstd
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple, cast

from isal import isal_zlib
from xopen import xopen

from w2vcli.system.machine import usable_memory
from w2vcli.system.threads import thread_count, thread_pool

_STEP_BYTES = 1 << 17  # xz, the slowest, compresses so many in a tenth of a second
_MAX_THREADS = 32
_MEMORY_SHARE = 1 / 8
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # deflate, with no name, time or system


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
    """A stream that writes to `stored` in the format of `ending`.

    If the block fails, what has been written is cut short, and no reader takes it for the whole.
    """
    affordable = int(usable_memory() * _MEMORY_SHARE) // _SIZES[ending].thread
    threads = max(1, min(thread_count(threads), _MAX_THREADS, affordable))
    kind = _ZstdWriter if ending == ".zst" else _GzipWriter if ending == ".gz" else _PieceWriter
    with kind(stored, ending, threads) as writer:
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
        with xopen(result, "wb", format=self._ending[1:], threads=0) as stream:
            for start in range(0, len(view), _STEP_BYTES):
                if self._stopped.is_set():  # a signal need not wait for the whole piece
                    break
                stream.write(view[start : start + _STEP_BYTES])
        return result.getvalue()

    def _store(self, compressed: bytes) -> None:
        self._stored.write(self._last_byte)
        self._stored.write(memoryview(compressed)[:-1])
        self._last_byte = compressed[-1:]


class _GzipWriter(_PieceWriter):
    """Each piece is deflated to the end of a byte, and so the next can follow it, as in pigz."""

    def __init__(self, stored: IO[bytes], ending: str, threads: int) -> None:
        super().__init__(stored, ending, threads)
        self._checksum = self._size = 0
        self._store(_GZIP_HEADER)

    def write(self, data: Any) -> int:
        size = super().write(data)
        self._checksum, self._size = isal_zlib.crc32(data, self._checksum), self._size + size
        return size

    def finish(self) -> None:
        super().finish()
        last_block = self._deflater().flush()
        self._stored.write(last_block + struct.pack("<II", self._checksum, self._size % 2**32))

    def _compressed(self, piece: bytearray) -> bytes:
        deflater = self._deflater()
        return bytes(deflater.compress(piece) + deflater.flush(isal_zlib.Z_SYNC_FLUSH))

    def _deflater(self) -> Any:
        return isal_zlib.compressobj(level=1, wbits=-isal_zlib.MAX_WBITS)  # with no header


class _ZstdWriter(io.RawIOBase):
    """Writes one frame, with a checksum."""

    def __init__(self, stored: IO[bytes], ending: str, threads: int) -> None:
        self._stored, self._piece_bytes = stored, _SIZES[ending].piece
        self._is_closing = False
        try:
            self._start(threads)
        except zstd.ZstdError, ValueError:  # the system, or this build of zstd, allows no threads
            self._start(0)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        view = memoryview(data).cast("B")
        for start in range(0, len(view), _STEP_BYTES):
            self._stored.write(self._compressor.compress(view[start : start + _STEP_BYTES]))
        return len(view)

    def flush(self) -> None:
        """Waits until all is written, but leaves the frame open."""
        if not self._is_closing:  # `close` calls this, even after a failure
            self._stored.write(self._compressor.flush(zstd.ZstdCompressor.FLUSH_BLOCK))
            self._stored.flush()

    def finish(self) -> None:
        self._stored.write(self._compressor.flush())

    def close(self) -> None:
        self._is_closing = True
        super().close()

    def _start(self, threads: int) -> None:
        parameter = zstd.CompressionParameter
        options: dict[int, int] = {parameter.checksum_flag: 1, parameter.nb_workers: threads}
        options[parameter.job_size] = self._piece_bytes
        self._compressor = zstd.ZstdCompressor(options=options)
        self._stored.write(self._compressor.compress(b""))  # this starts the threads
