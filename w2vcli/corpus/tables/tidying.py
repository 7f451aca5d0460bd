"""Gives DuckDB a text table as it needs one: a plain file of UTF-8, with one kind of line end.

Most files are that already, and are only linked to. Any other is copied.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.files.inputs import Input, open_input

MAX_ROW_BYTES = 16 << 20
_BLOCK_BYTES = 1 << 20
_JSON_START = re.compile(rb"""(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["'}]""")
# A byte-order mark starts a line where files were joined.
_BOM_OR_BLANK_LINE = re.compile(rb"\n(?:\xef\xbb\xbf|[ \t]+(?=\r?$))", re.MULTILINE)
_STRAYS_FIRST_BYTES = b"\xef \t"
# JSON's escape for one half of an emoji, as is left where a text was cut short.
_HALF_CHARACTER = re.compile(
    rb"""\\u[dD] (?: [89abAB]\w\w (?! \\u[dD][c-fC-F] )
                   | (?<! \\u[dD][89abAB]\w\w \\u[dD] ) [c-fC-F]\w\w )""",
    re.VERBOSE,
)


def blocks_of(file: Input) -> Iterator[bytes]:
    return iter(lambda: file.read(_BLOCK_BYTES), b"")


def holds(path: str, byte: bytes) -> bool:
    with open_input(path) as file:
        return any(byte in block for block in blocks_of(file))


class Tidier:
    """For a file that starts with `head`."""

    def __init__(self, head: bytes, name: str) -> None:
        first_end = re.search(rb"\r\n|\r|\n", head)
        self._line_end = first_end[0] if first_end else b"\n"
        self._name = name
        self.is_json = bool(_JSON_START.match(head))

    def whole_lines(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same bytes, in blocks that end where a line does."""
        held = b""
        for block in blocks:
            if cut := block.rfind(self._line_end[-1:]) + 1:
                yield held + memoryview(block)[:cut]
                held = b""
            held += block[cut:]
            if len(held) > MAX_ROW_BYTES:
                raise W2VError(f"{self._name} has a row over {MAX_ROW_BYTES >> 20} MiB; split it")
        yield held

    def is_tidy(self, lines: bytes) -> bool:
        if self._line_end == b"\r\n":
            values = np.frombuffer(b" " + lines + b" ", np.uint8)
            ends_alike = np.array_equal(values[:-1] == ord("\r"), values[1:] == ord("\n"))
        else:
            ends_alike = b"\r" not in lines
        return ends_alike and self._without_strays(lines) == lines

    def tidy(self, lines: bytes) -> bytes:
        """A CR alone ends a line only if the first line ends so. Otherwise it is a space."""
        if b"\r" in lines:
            lone_return = b"\n" if self._line_end == b"\r" else b" "
            lines = lines.replace(b"\r\n", b"\n").replace(b"\r", lone_return)
        return self._without_strays(lines)

    def _without_strays(self, lines: bytes) -> bytes:
        # The patterns are slow, so quick tests come first.
        values = np.frombuffer(lines, np.uint8)
        first_bytes = lines[:1] + values[1:][values[:-1] == ord("\n")].tobytes()
        if any(byte in first_bytes for byte in _STRAYS_FIRST_BYTES):
            lines = _BOM_OR_BLANK_LINE.sub(b"\n", b"\n" + lines)[1:]
        if self.is_json and b"\\" in lines:
            lines = _HALF_CHARACTER.sub(_replacement_character, lines)
        return lines


def _replacement_character(half: re.Match[bytes]) -> bytes:
    start = half.start()
    while start and half.string[start - 1] == ord("\\"):
        start -= 1
    is_an_escape = (half.start() - start) % 2 == 0  # rather than text after an escaped backslash
    return rb"\ufffd" if is_an_escape else half[0]
