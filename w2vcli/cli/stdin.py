"""Queries from standard input."""

import io
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import cast

from w2vcli.errors import UsageError, W2VError
from w2vcli.system.streams import is_stdin

_MAX_LINE_BYTES = 16 << 20
_READ_BYTES = 1 << 18


def leave_stdin_to_queries(path: str) -> None:
    if is_stdin(path):
        raise UsageError("the vectors and the queries cannot both come from standard input")


def waiting_lines() -> Iterator[bytes]:
    """The lines that have arrived: many from a file, one from a program that waits for answers.

    They come joined by LF, whether they ended in LF, CRLF or CR, with none after the last.
    """
    if sys.stdin is None:
        raise W2VError("cannot read standard input: it is closed")
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    unfinished, after_cr = b"", False
    while data := stdin.read1(_READ_BYTES):
        # A line that ends in CR is answered at once, so its LF may come in the next read.
        if after_cr:
            data = data.removeprefix(b"\n")
        after_cr = data.endswith(b"\r")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines, line_end, unfinished = (unfinished + data).rpartition(b"\n")
        if line_end:
            yield lines.removeprefix(BOM_UTF8)
        if len(unfinished) > _MAX_LINE_BYTES:
            raise W2VError(f"standard input has a line of over {_MAX_LINE_BYTES >> 20} MB")
    if unfinished:
        yield unfinished.removeprefix(BOM_UTF8)
