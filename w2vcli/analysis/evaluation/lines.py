"""Cuts the text of an evaluation set into lines, and those into cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from w2vcli.errors import W2VError

MAX_LINE_CHARACTERS = 100_000
IF_VECTORS = "\nif it holds the vectors to score, put --vectors before it"

_DELIMITERS = "\t;, :"
_PADDING = ' \t,;"'  # a spreadsheet pads and quotes every kind of line
_COMMENT = re.compile(r"#([#\s]|$)")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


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
        if _NOT_TEXT.search(line):
            raise W2VError(f"{name}: line {number:,} is not UTF-8 text; save it so{IF_VECTORS}")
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


def split_cells(text: str, delimiter: str) -> list[str]:
    """The cells of a line, without the spaces around them or the empty ones at its end."""
    if delimiter == " " and '"' not in text:
        return text.split()
    try:
        # Files with tabs or spaces are seldom quoted, so a quote that does not close is text.
        strict = delimiter in "\t "
        (cells,) = csv.reader([text], delimiter=delimiter, skipinitialspace=True, strict=strict)
    except csv.Error:
        cells = text.split(None if delimiter == " " else delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_delimiter(lines: Sequence[Line]) -> str:
    """The delimiter that cuts most of `lines` into three cells or more."""
    texts = [line.text for line in lines]
    fits = {d: [len(split_cells(text, d)) >= 3 for text in texts] for d in _DELIMITERS}
    votes = {d: sum(fits[d]) for d in _DELIMITERS}
    most = max(votes.values())
    # Titles and phrases hold spaces too, so a space wins only with over twice the others' votes.
    by_preference = max("\t;,", key=votes.__getitem__), " ", ":"
    delimiter = next(d for d in by_preference if 2 * votes[d] >= most)
    if delimiter == "\t" and most:
        first = fits["\t"].index(True)
        word_counts = {len(text.split()) for text in texts[first:]}
        if not all(fits["\t"][first:]) and len(word_counts) == 1:
            return " "  # typed by hand, with tabs here and spaces there
    return delimiter
