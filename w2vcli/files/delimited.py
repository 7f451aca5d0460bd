"""Delimited rows: CSV, TSV and their kin, under vector tables, evaluation sets and corpora.

docs/formats.md states the grammar. What a column means is left to each caller.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

from w2vcli.words import quote
from w2vcli.words.spelling import compose

DELIMITERS = ("\t", ";", "|", ",", "::")  # of two that fit as well, the first wins
SPACES = " "  # as a delimiter, it stands for any run of spaces and tabs
SAMPLE_ROWS = 100
MAX_TITLE_ROWS = 20

NUMBER = re.compile(
    r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII
)
FRACTION = re.compile(r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\de-\d+)", re.IGNORECASE | re.ASCII)
_NAME = re.compile(r"(?!(n/?a|nan|null|none|inf|infinity)$)[^\W\d](?!.*\d[.,]\d).*", re.IGNORECASE)
_MOST_LISTED = 30
_STAND_IN = "\ud800"  # for `::`, since csv takes one character; no decoded text holds it

Row = list[str]


@dataclass(frozen=True)
class Table:
    """How a table is written, and its first rows."""

    delimiter: str
    title_rows: int  # above `rows`, with any blank ones
    first: Row  # the header if there is one, else the first row of data
    below: list[Row]  # the rows after it that are not blank
    is_padded: bool  # spaces surround the delimiters, and are no part of the cells

    @property
    def rows(self) -> list[Row]:
        return [self.first, *self.below]


def find_table(
    lines: Sequence[str],
    fits: Callable[[Row], float] = lambda row: len(row) > 1,
    fallbacks: Sequence[str] = (),
    wanted: Sequence[str] = (),
    no_header: bool = False,
    across_lines: bool = False,
) -> Table:
    """Reads `lines` with the delimiter that gives the `wanted` names, or most lines one width.

    `fits` says whether, or how well, a row could be one of the caller's. `fallbacks` are delimiters
    that any text is full of, such as `SPACES`, so their rows count for half.
    """
    scored = []
    for delimiter in (*DELIMITERS, *fallbacks):
        if across_lines:
            split = _csv_rows(lines, delimiter, padded=True, strict=False)
        else:
            split = ((at + 1, split_line(line, delimiter)) for at, line in enumerate(lines))
        sample, spans, start = [], [], 0
        for end, row in islice(split, SAMPLE_ROWS):
            sample.append((lines[start], list(map(str.strip, row))))
            # The same lines vote for each delimiter, since a wrong one makes many rows of a cell.
            spans.append(len(range(start, min(end, SAMPLE_ROWS))))
            start = end
        widths = defaultdict(float, {1: 0.0})
        # A tie goes to the later rows, since titles come first.
        for (_, row), span in zip(reversed(sample), reversed(spans), strict=True):
            widths[len(row)] += any(row) and span * fits(row)
        width = max(widths, key=widths.__getitem__)
        table = _table(delimiter, sample, width, wanted, no_header)
        names = sum(bool(columns_named(table.first, name)) for name in wanted)
        cuts_header = len(table.first) > 1 or width == 1
        votes = widths[width] / 2 if delimiter in fallbacks else widths[width]
        is_one_column = width == 1 and delimiter == ","
        scored.append(((names * cuts_header, votes, is_one_column), table))
    return max(scored, key=lambda pair: pair[0])[1]


def find_text_table(head: str, wanted: Sequence[str] = (), no_header: bool = False) -> Table:
    """The table that starts with `head`, in which a quoted cell may be long and span lines.

    Empty cells at a row's end are kept, so `first` has a cell for every column.
    """
    lines = io.StringIO(head.removeprefix("\ufeff"), newline="").readlines()
    limit = csv.field_size_limit(len(head) + csv.field_size_limit())
    try:
        # Any text passes for one column, so such rows count for half.
        return find_table(
            lines, lambda row: min(len(row), 2), (), wanted, no_header, across_lines=True
        )
    finally:
        csv.field_size_limit(limit)


def split_line(line: str, delimiter: str) -> Row:
    """A line's cells, without the empty ones at its end. Quotes that do not pair up are text."""
    line = line.rstrip(" \t\r")
    if delimiter == SPACES:
        line = line.replace("\t", " ").lstrip(" ")
    cells = _quoted_cells(line, delimiter) if '"' in line else None
    if cells is None:
        cells = line.split(delimiter)
        if delimiter == SPACES:
            cells = list(filter(None, cells))
    while cells and not cells[-1].strip(" "):
        cells.pop()
    return cells


def is_name(cell: str) -> bool:
    """Whether a cell above numbers is their heading, rather than a missing or mangled one."""
    return bool(_NAME.fullmatch(cell))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether these number rows or columns, from 0 or from 1."""
    if len(cells) < 2 or not all(map(NUMBER.fullmatch, cells)):
        return False
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    return any(numbers == list(range(first, first + len(cells))) for first in (0, 1))


def columns_named(names: Row, wanted: str) -> list[int]:
    """The columns of that name, or else those that differ only in how it is typed."""
    exact = [column for column, name in enumerate(names) if name == wanted]
    folded = _folded(wanted)
    return exact or [column for column, name in enumerate(names) if _folded(name) == folded]


def list_cells(row: Row, numbered: bool = False) -> str:
    """A row's cells, as a message lists them."""
    cells = [quote(cell) for cell in row[:_MOST_LISTED]]
    if numbered:
        cells = [f"{number} {cell}" for number, cell in enumerate(cells, 1)]
    return (", ".join(cells) or "none") + (", ..." if len(row) > _MOST_LISTED else "")


def _folded(name: str) -> str:
    return compose(name.strip().casefold())


def _quoted_cells(line: str, delimiter: str) -> Row | None:
    padded = delimiter == SPACES or f'{delimiter} "' in delimiter + line
    spellings = line, line.replace('\\"', '""'), re.sub(f'" +(?={re.escape(delimiter)})', '"', line)
    for spelling in spellings:  # as csv writes it, as R does, and with padded columns
        with suppress(csv.Error):
            return next(_csv_rows([spelling], delimiter, padded, strict=True))[1]
    return None


def _csv_rows(
    lines: Sequence[str], delimiter: str, padded: bool, strict: bool
) -> Iterator[tuple[int, Row]]:
    """Each row, with how many lines have been read."""
    mark = delimiter if len(delimiter) == 1 else _STAND_IN
    marked = (line.replace(delimiter, mark) for line in lines)
    rows = csv.reader(marked, delimiter=mark, skipinitialspace=padded, strict=strict)
    for row in rows:
        yield rows.line_num, row if mark == delimiter else [c.replace(mark, delimiter) for c in row]


def _table(
    delimiter: str,
    sample: list[tuple[str, Row]],
    width: int,
    wanted: Sequence[str],
    no_header: bool,
) -> Table:
    filled = [at for at, (_, row) in enumerate(sample) if any(row)]
    if not filled:
        return Table(delimiter, len(sample), [], [], False)
    tops = [sample[at][1] for at in filled[: MAX_TITLE_ROWS + 1]]
    start = filled[0 if no_header else _count_titles(tops, delimiter, width, wanted)]
    line, first = sample[start]
    below = [row for _, row in sample[start + 1 :] if any(row)]
    is_padded = line.count(f"{delimiter} ") + line.count(f" {delimiter}") >= max(1, len(first) - 1)
    # R writes no heading above the names of its rows. Elsewhere a comma too many is a mistake.
    is_numbered = delimiter.isspace() and counts_up([row[0] for row in below[:2]])
    is_rs = not no_header and (line.startswith('"') or is_numbered) and all(map(is_name, first))
    if is_rs and below and all(len(row) == len(first) + 1 and row[-1] for row in below):
        first = ["", *first]
    return Table(delimiter, start, first, below, is_padded)


def _count_titles(rows: list[Row], delimiter: str, width: int, wanted: Sequence[str]) -> int:
    widest_title = 0
    for at, row in enumerate(rows if wanted else []):
        is_wide = _length(row) >= 2 * widest_title or delimiter == SPACES
        if is_wide and all(columns_named(row, name) for name in wanted):
            return at
        widest_title = max(widest_title, sum(map(bool, row)))
    width = min(width, max(map(_length, rows)))  # a spreadsheet may add empty columns
    full = [row for row in rows if len(row) == width]
    has_numbers = 2 * sum(map(_has_data, full)) > len(full)
    for at, (row, next_row) in enumerate(pairwise([*rows, []])):
        if delimiter != SPACES:
            is_title = 2 * _length(row) <= width
        elif has_numbers:  # a title may have any width, so a header must be right above the data
            is_title = len(row) not in (width - 1, width) or not _has_data(next_row)
        else:
            is_title = len(row) != width
        if not is_title or _has_data(row):
            return at
    return 0


def _length(row: Row) -> int:
    return max((number for number, cell in enumerate(row, 1) if cell), default=0)


def _has_data(row: Row) -> bool:
    """A row of data is no title, even if it was cut short or broken inside a quoted cell."""
    cells = [cell for cell in row if cell]
    numbers = sum(cell == "NA" or bool(NUMBER.fullmatch(cell)) for cell in cells)
    is_open = any(cell.startswith('"') and cell.count('"') == 1 for cell in cells)
    return 2 * numbers >= len(cells) > 0 or any(map(FRACTION.fullmatch, cells[-1:])) or is_open
