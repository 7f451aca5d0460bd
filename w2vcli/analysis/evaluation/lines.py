"""The lines of an evaluation set, without its comments and the names of its sections."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from w2vcli.errors import W2VError

MAX_LINE_CHARACTERS = 100_000

_PADDING = ' \t,;"'  # a spreadsheet pads and quotes every kind of line
_COMMENT = re.compile(r"#([#\s]|$)")
_NOT_TEXT = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    number: int
    section: str  # of the last `: name` above it
    text: str

    @property
    def may_be_comment(self) -> bool:
        """A line such as `#love,queen,8.5` is a comment only if it does not fit the set."""
        return self.text.lstrip(_PADDING).startswith("#")


def content_lines(name: str, data: bytes) -> Iterator[Line]:
    """The lines that are not blank, comments or the names of sections."""
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape")
    section = ""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        line = line.removesuffix("\n")
        if "\0" in line:
            raise W2VError(f"{name}: line {number:,} holds a NUL; remove it, or save it as UTF-8")
        if _NOT_TEXT.search(line):
            raise W2VError(f"{name}: line {number:,} is not UTF-8 text; save it so")
        if len(line) > MAX_LINE_CHARACTERS:
            raise W2VError(
                f"{name}: line {number:,} has over {MAX_LINE_CHARACTERS:,} characters; "
                "give one question or pair a line"
            )
        bare = line.strip(_PADDING)
        if bare[:1] == ":" and (bare[1:2] == " " or not re.search("[ \t,;]", bare)):
            section = bare[1:].strip(_PADDING)
        elif bare and not _COMMENT.match(bare):
            yield Line(number, section, line)
