"""Sets up the standard streams, however the process was started."""

import io
import os
import sys
from contextlib import suppress
from typing import Any, TextIO

from w2vcli.system.streams import raw_stream


class _Lossy(io.RawIOBase):
    """Drops what it cannot write: a message is worth less than the job that it is about."""

    def __init__(self, stream: io.RawIOBase) -> None:
        self._stream = stream

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return self._stream.write(data) or len(data)
        return len(data)


def prepare_streams() -> None:
    """They are UTF-8 with LF on every system, and buffered even under PYTHONUNBUFFERED.

    Without a buffer, a write that a pipe or a full disk cuts short raises nothing.
    """
    if sys.stdin:
        typed = io.BufferedReader(raw_stream(sys.stdin.fileno(), "r"))
        sys.stdin = io.TextIOWrapper(typed, "utf-8", "surrogateescape")
    # A closed stdout must fail when written to, and a closed stderr must not.
    data = io.BufferedWriter(_writer(sys.stdout, if_closed=os.O_RDONLY))
    sys.stdout = io.TextIOWrapper(data, "utf-8", "surrogateescape", "\n", data.isatty())
    messages = io.BufferedWriter(_Lossy(_writer(sys.stderr, if_closed=os.O_WRONLY)))
    sys.stderr = io.TextIOWrapper(messages, "utf-8", "backslashreplace", "\n", line_buffering=True)


def _writer(stream: TextIO | None, if_closed: int) -> io.RawIOBase:
    return raw_stream(stream.fileno() if stream else os.open(os.devnull, if_closed), "w")
