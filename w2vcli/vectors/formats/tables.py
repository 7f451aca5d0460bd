"""Tables of a word and its numbers: GloVe text, and what pandas, R and spreadsheets write."""

import re
from functools import partial

import numpy as np

from w2vcli.files.delimited import split_line
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats._codecs import parse_lines
from w2vcli.vectors.formats.escaped_words import decode_base64_words, unquote_words
from w2vcli.vectors.formats.layout import Layout, find_layout
from w2vcli.vectors.formats.reader import VectorReader
from w2vcli.vectors.formats.text import (
    Parsed,
    check_for_long_rows,
    explain_cells,
    glove_dim,
    read_plain_rows,
    read_rows,
    sample_lines,
    skip_lines,
)
from w2vcli.vectors.formats.writer import word_at
from w2vcli.vectors.rows import Rows, in_memory, select, take
from w2vcli.words import decode, encode, pack_words, quote

_SWAP_POINT_AND_COMMA = bytes.maketrans(b".,", b",.")
_QUOTE_AND_SPACES = '" \t\r\v\f\x1c\x1d\x1e\x1f'
_SUMMARY = re.compile(rb'"?((grand )?totals?|sum|average|mean)?:?"?', re.IGNORECASE)


def read_glove(reader: VectorReader) -> Embeddings:
    lines = sample_lines(reader)
    layout = find_layout(lines, reader.no_header)
    if layout and not layout.is_plain:
        layout = None
    above = layout.lines_above if layout else 0
    # Only a tab or a heading can tell `route 66` from a word and its first number.
    dim = layout.dim if layout and (above or layout.delimiter == "\t") else glove_dim(lines)
    reader.check_dim(dim)
    skipped = skip_lines(reader, lines[:above])
    packed, rows, _ = read_plain_rows(reader, dim, skipped, _headings(layout, lines))
    if layout and layout.delimiter == "\t" and dim > 1:
        packed = packed.replace(b"\t\n", b"\n")  # where a space follows each tab
    if layout and layout.has_headings:
        _refuse_long_rows(reader, layout, packed)
    elif not layout or layout.delimiter != "\t" or b"\t" in packed:
        check_for_long_rows(reader, packed, dim)
    if not reader.format_was_named:
        packed = decode_base64_words(unquote_words(packed))
    if layout and layout.delimiter == "\t":
        return _tidied(reader, layout, packed, rows)
    return reader.vectors(packed, rows)


def read(reader: VectorReader) -> Embeddings:
    lines = sample_lines(reader)
    layout = find_layout(lines, reader.no_header)
    if not layout:
        raise reader.error("its first lines are not a table of a word and its numbers")
    reader.check_dim(layout.dim)
    skipped = skip_lines(reader, lines[: layout.lines_above])
    parse, explain = partial(_parse, layout), partial(_explain, layout)
    headings = _headings(layout, lines)
    packed, rows, _ = read_rows(reader, layout.dim, skipped, parse, explain, headings)
    return _tidied(reader, layout, packed, rows)


def _headings(layout: Layout | None, lines: list[bytes]) -> bytes:
    return lines[layout.lines_above - 1] if layout and layout.has_headings else b""


def _tidied(reader: VectorReader, layout: Layout, packed: bytes, rows: Rows) -> Embeddings:
    """The vectors without what an edit in a spreadsheet leaves: stray spaces and a total."""
    if b" \n" in packed or b"\n " in packed or packed.startswith(b" "):
        words = packed.split(b"\n")
        bare = [word.strip(b" ") for word in words]
        if len(set(bare)) == len(set(words)):  # otherwise the spaces tell words apart
            packed = b"\n".join(bare)
    is_numbered = packed and np.array_equal(take(rows, np.arange(1))[0], np.arange(layout.dim))
    if is_numbered and layout.dim > 1 and not (layout.has_headings or reader.no_header):
        word = quote(word_at(packed, 0))
        reader.odd(f"its first row, {word}, is read as a vector; delete it if it heads the columns")
    start = packed.rfind(b"\n", 0, -1) + 1
    last = packed[start:-1]
    if not reader.format_was_named and _SUMMARY.fullmatch(last) and _last_row_sums_up(rows):
        reader.odd(f"its last row, {quote(decode(last))}, sums up the others and is left out")
        packed, rows = packed[:start], select(rows, np.arange(len(rows) - 1))
    return reader.vectors(packed, rows)


def _last_row_sums_up(rows: Rows) -> bool:
    if len(rows) < 3:
        return False
    matrix = in_memory(rows)
    total = matrix[:-1].sum(axis=0, dtype=np.float64)
    headings = np.arange(len(total))  # the sum of a whole column takes in its number too
    summaries = total, total + headings, total + headings + 1, total / (len(matrix) - 1)
    return any(np.abs(matrix[-1] - own).max() < 0.02 * np.abs(own).max() for own in summaries)


def _refuse_long_rows(reader: VectorReader, layout: Layout, packed: bytes) -> None:
    """The headings fix the count of columns, so an extra cell is not part of the word."""
    extra = rb'\t[^"\n]*\n' if layout.delimiter == "\t" else rb" [-+]?\d*\.\d+(e[-+]?\d+)?\n"
    if match := re.search(extra, packed):
        row, word = packed.count(b"\n", 0, match.start()), quote(word_at(packed, match.start()))
        raise reader.error(f"row {row + 1:,} ({word}) has more cells than there are headings")


def _parse(layout: Layout, text: bytes) -> Parsed:
    """Rewrites the lines as GloVe text, so that one parser reads the numbers of every table.

    Each line's number stands in for its word, which may hold anything.
    """
    words, plain = [], []
    for number, line in enumerate(decode(text).removesuffix("\n").split("\n")):
        row = _simple_row(layout, line) or _any_row(layout, line)
        word, numbers = row or ("", "")
        words.append(word)
        if row:
            plain.append(f"{number} {numbers}\n")
        else:  # the parser reports a word with no numbers, and skips a blank line
            plain.append("bad\n" if any(split_line(line, layout.delimiter)) else "\n")
    text = encode("".join(plain))
    if layout.decimal_comma:
        text = text.translate(_SWAP_POINT_AND_COMMA)
    sound, matrix, lines, bad_lines = parse_lines(text, layout.dim)
    return pack_words([words[int(number)] for number in sound.split()]), matrix, lines, bad_lines


def _any_row(layout: Layout, line: str) -> tuple[str, str] | None:
    """The word and its numbers between single spaces, unless the line does not fit the layout."""
    cells = split_line(line, layout.delimiter)
    numbers = " ".join(map(str.strip, cells[layout.numbers]))
    fits = len(cells) == layout.width and numbers.count(" ") == layout.dim - 1
    return (cells[layout.word], numbers) if fits and "\t" not in numbers else None


def _simple_row(layout: Layout, line: str) -> tuple[str, str] | None:
    """As `_any_row`, without making a string of each number, for what pandas and R write."""
    if layout.word != 0 or layout.numbers.start != 1 or layout.delimiter.isspace():
        return None
    word, _, numbers = line.removesuffix("\r").partition(layout.delimiter)
    if len(word) > 1 and word[0] == word[-1] == '"':
        word = word[1:-1]
    if '"' in word or not numbers.isascii() or not numbers[-1:].isdigit():
        return None
    if any(mark in numbers for mark in _QUOTE_AND_SPACES):
        return None
    if numbers.count(layout.delimiter) != layout.dim - 1:
        return None
    return word, numbers.replace(layout.delimiter, " ")


def _explain(layout: Layout, line: bytes) -> str:
    cells = split_line(decode(line), layout.delimiter)
    word = cells[layout.word] if layout.word < len(cells) else cells[-1]
    numbers = [encode(cell.strip()) for cell in cells[layout.numbers]]
    swap = _SWAP_POINT_AND_COMMA if layout.decimal_comma else None
    return explain_cells(word, numbers, layout.dim, swap)
