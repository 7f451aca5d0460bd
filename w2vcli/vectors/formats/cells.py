"""The cells of a table's lines, and the words in them, without their quotes."""

import base64
import csv
import re
from contextlib import suppress

from w2vcli.words import decode, encode

WHITE_SPACE = " "  # as a delimiter, it stands for any run of spaces and tabs

_BASE64_MARK = b"B64:"
_QUOTED = re.compile(rb'"(?:[^"]|""|\\")*"')
_NEEDS_QUOTES = re.compile(rb'".*["\s].*"')


def split_cells(line: str, delimiter: str) -> list[str]:
    """Empty cells at the end are left out. Quotes that do not pair up are part of their cell."""
    line = line.rstrip(" \t\r" + delimiter)
    if delimiter == WHITE_SPACE:
        line = line.replace("\t", " ").lstrip(" ")
    if '"' in line and (cells := _quoted_cells(line, delimiter)):
        while cells and not cells[-1]:
            cells.pop()
        return cells
    return re.split(" +", line) if delimiter == WHITE_SPACE else line.split(delimiter)


def _quoted_cells(line: str, delimiter: str) -> list[str] | None:
    padded = delimiter == WHITE_SPACE or f'{delimiter} "' in delimiter + line
    # No word holds a newline, so each line is read alone and a stray quote spoils no other.
    for spelling in (line, line.replace('\\"', '""')):  # the second is R's write.table
        with suppress(csv.Error):
            lines = csv.reader(
                [spelling], delimiter=delimiter, skipinitialspace=padded, strict=True
            )
            return next(lines)
    return None


def unquote_words(packed: bytes) -> bytes:
    """Takes quotes off if every word has them, as from R, or just those that need them.

    Otherwise they are the words' own, as in a vocabulary that has both `"` and `"the"`.
    """
    if b'"' not in packed:
        return packed
    words = packed.split(b"\n")[:-1]
    with_quotes = [word for word in words if b'"' in word]
    if not all(map(_QUOTED.fullmatch, with_quotes)):
        return packed
    if len(with_quotes) < len(words) and not all(map(_NEEDS_QUOTES.fullmatch, with_quotes)):
        return packed
    return b"".join((_unquote(word) if b'"' in word else word) + b"\n" for word in words)


def _unquote(word: bytes) -> bytes:
    cells = _quoted_cells(decode(word), ",")
    return encode(cells[0]) if cells and len(cells) == 1 else word


def decode_base64_words(packed: bytes) -> bytes:
    """Deeplearning4j writes each word as `B64:` and its Base64."""
    if not packed.startswith(_BASE64_MARK):
        return packed
    parts = (b"\n" + packed[:-1]).split(b"\n" + _BASE64_MARK)[1:]
    with suppress(ValueError):
        decoded = b"".join(base64.b64decode(part, validate=True) + b"\n" for part in parts)
        if decoded.count(b"\n") == packed.count(b"\n"):
            return decoded
    return packed
