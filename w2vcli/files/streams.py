"""Reads bzip2 or xz streams that follow each other, to the end of the file.

Python's own readers stop, without a word, at padding or at a later stream that they cannot start.
"""

import io
from bz2 import BZ2Decompressor
from functools import partial
from lzma import FORMAT_XZ, LZMADecompressor
from typing import IO

_STORED_BYTES = 1 << 16


class JoinedStreams(io.RawIOBase):
    """Only zeros may lie between the streams or after them."""

    def __init__(self, stored: IO[bytes], compression: str) -> None:
        self._stored = stored
        self._new = (
            BZ2Decompressor if compression == "bz2" else partial(LZMADecompressor, FORMAT_XZ)
        )
        self._stream = self._new()

    def read(self, size: int = -1) -> bytes:
        while True:
            data = b""
            if self._stream.eof:
                if not (data := self._after_padding(self._stream.unused_data)):
                    return b""
                self._stream = self._new()
            elif self._stream.needs_input and not (data := self._stored.read(_STORED_BYTES)):
                raise EOFError("it ends inside a stream")
            if plain := self._stream.decompress(data, size):
                return plain

    def _after_padding(self, data: bytes) -> bytes:
        while not (start := data.lstrip(b"\0")):
            if not (data := self._stored.read(_STORED_BYTES)):
                break
        return start
