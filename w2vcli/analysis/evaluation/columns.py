"""Tells which columns of an evaluation set hold its words and its score.

`--columns` decides, else the header's names, else what the columns hold. Where that leaves a
choice, the user must make it.
"""

import math
import re
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.delimited import (
    FRACTION,
    NUMBER,
    SPACES,
    Row,
    Table,
    columns_named,
    counts_up,
    is_name,
    list_cells,
)
from w2vcli.words import quote

_WORD_NAME = r"(word|term|w)[ _.-]?"
_SIDE_NAME = r"(word|term|w|sentence|sent|text|question)[ _.-]?"
_PAIR_NAMES = _SIDE_NAME + "[1a]", _SIDE_NAME + "[2b]"
_ANALOGY_NAMES = (
    f"{_WORD_NAME}[1a]|a|first",
    f"{_WORD_NAME}[2b]|b|second",
    f"{_WORD_NAME}[3c]|c|third",
    f"{_WORD_NAME}[4d]|d|fourth|expected|answer|target",
)
_SCORE_NAME = (
    r"((mean|average|avg|gold|similarity|relatedness)[ _.-]?)?"
    r"(score|sim|similarity|relatedness|rating)"
    r"|mean|average|avg|gold|human.*|simlex.?999"
)
_ID_NAME = r"(pair|row|item)?[ _.-]?(id|index|idx|no\.?|number)|row|unnamed: 0"
_SECTION_NAMES = "section", "category", "type", "relation"
_ROUNDING = 0.051  # of a mean written with one decimal


class Columns(NamedTuple):
    words: list[int]  # two, or an analogy's four
    score: int | None = None
    section: int | None = None

    @property
    def needed(self) -> list[int]:
        return self.words if self.score is None else [*self.words, self.score]


def parse_number(cell: str) -> float | None:
    """A finite number, with a decimal point or comma."""
    if NUMBER.fullmatch(cell) and math.isfinite(number := float(cell.replace(",", "."))):
        return number
    return None


def parse_columns(listed: str) -> list[str]:
    columns = [column.strip() for column in listed.split(",")]
    if len(columns) not in (3, 4) or not all(column.strip("0") for column in columns):
        raise UsageError(
            f"{option('columns')} takes A,B,SCORE for pairs or A,B,C,D for analogies, "
            "each a name in the header or a number from 1"
        )
    return columns


def has_header(table: Table, in_section: bool) -> bool:
    """Whether the first row has known names, a name above numbers, or pandas' `0,1,2`."""
    first = table.first
    if counts_up([cell for cell in first if cell]):
        return not all(cell.isdecimal() for row in table.below for cell in row)
    if any(map(FRACTION.fullmatch, first)) or (len(first) <= 4 and first[-1].isdecimal()):
        return False
    if _named(first, _ANALOGY_NAMES):
        # The classic file has no header, and `first second third fourth` is a fair question.
        is_classic = table.delimiter == SPACES and all(map(str.isalpha, first))
        return not in_section and not is_classic
    numbers = _columns_where(_wide(table.below), NUMBER.fullmatch)
    above_numbers = [cell for column, cell in enumerate(first) if column in numbers]
    return is_surely_header(first) or any(map(is_name, above_numbers))


def is_surely_header(row: Row) -> bool:
    return bool(_named(row, _PAIR_NAMES))


def chosen_columns(name: str, header: Row, wanted: Sequence[str]) -> Columns:
    """The columns of `--columns`."""
    columns = []
    for one in wanted:
        found = [int(one) - 1] if one.isdecimal() else columns_named(header, one)
        if len(found) != 1:
            raise W2VError(
                f"{name} has {len(found) or 'no'} columns named {quote(one)}; give "
                f"{option('columns')} numbers, or names, from {list_cells(header, numbered=True)}"
            )
        columns += found
    if len(set(columns)) < len(columns):
        raise UsageError(f"{option('columns')} names one column twice")
    return _analogies(columns, header) if len(columns) == 4 else Columns(columns[:2], columns[2])


def find_columns(name: str, header: Row, rows: list[Row], has_sections: bool) -> Columns:
    """The columns of a set with this header, which may be empty, and these first rows."""
    if words := _named(header, _ANALOGY_NAMES):
        return _analogies(words, header)
    first, rows = rows[0], _wide(rows)
    filled = _columns_where(rows, bool)
    labels = _matching(header, _ID_NAME) + _matching(header[:1], "")
    named_scores = _matching(header, _SCORE_NAME)
    if len(filled) > 3 and filled[0] not in named_scores and counts_up(_cells(rows, filled[0])):
        labels.append(filled[0])
    filled = [column for column in filled if column not in labels]
    numbers = [column for column in _columns_where(rows, NUMBER.fullmatch) if column in filled]
    words = _named(header, _PAIR_NAMES) or _word_columns(rows, filled, numbers, has_sections)
    if len(words) == 4 and words[-1] == filled[-1]:
        return _analogies(words, header)
    scores = [column for column in numbers if column in named_scores] or [
        column for column in numbers if words[1:] and column > words[1] and column not in words
    ]
    if len(words) < 2 or not (scores or len(words) > 4):
        raise W2VError(
            f"{name} is not an evaluation set: its lines should be four words (an analogy) or two "
            f"words and a score, or {option('columns')} must say where those are\n"
            f"its columns start {list_cells(first, numbered=True)}"
        )
    if len(scores) > 2 and not named_scores:
        scores = _mean_of_raters(rows, scores, header) or scores
    if len(words) != 2 or len(scores) != 1:
        unclear = "column is the score" if len(words) == 2 else "columns are the words"
        raise W2VError(
            f"{name}: cannot tell which {unclear}, of {list_cells(header or rows[0], True)}\n"
            f"give {option('columns', 'A,B,SCORE')} (or A,B,C,D for analogies), by name or number"
        )
    return Columns(words, scores[0])


def _word_columns(
    rows: list[Row], filled: list[int], numbers: list[int], has_sections: bool
) -> list[int]:
    """Numbers are words when they are ids, or in questions such as `one 1 two 2`."""
    if len(filled) == 3 and filled[-1] in numbers:
        return filled[:2]
    if len(filled) == 4:
        a, b, c, d = (column in numbers for column in filled)
        is_rated = d and any(map(FRACTION.fullmatch, _cells(rows, filled[3])))
        if not is_rated and (has_sections or (a, b) == (c, d)):
            return filled
    texts = [column for column in filled if column not in numbers]
    before_score = [column for column in texts if numbers and column < numbers[-1]]
    if len(before_score) >= 2:  # the others are remarks
        texts = before_score
    # A column of single letters holds parts of speech.
    words = [c for c in texts if not all(re.fullmatch("[a-zA-Z]", t) for t in _cells(rows, c))]
    return words if len(words) == 2 else texts


def _mean_of_raters(rows: list[Row], columns: list[int], header: Row) -> list[int]:
    """The first or last column if it is the others' mean, or alone has fractions among them.

    The second allows for a mean that leaves out some raters, as in Rare Words.
    """
    if header and len({re.sub(r"\d+", "", name) for name in header[columns[0] :]}) == 1:
        return []  # they are all raters, as in r1, r2, r3
    parsed = ([parse_number(row[at]) for at in columns if at < len(row)] for row in rows)
    ratings = [[number for number in row if number is not None] for row in parsed]
    ratings = [row for row in ratings if len(row) == len(columns)]
    found = []
    for at in (0, len(columns) - 1):
        pairs = [(row[at], row[:at] + row[at + 1 :]) for row in ratings]
        is_mean = all(abs(mean - fmean(raters)) < _ROUNDING for mean, raters in pairs)
        is_among_whole = not all(mean.is_integer() for mean, _ in pairs) and all(
            min(raters) <= mean <= max(raters) and all(map(float.is_integer, raters))
            for mean, raters in pairs
        )
        if is_mean or is_among_whole:
            found.append(columns[at])
    return found


def _analogies(words: list[int], header: Row) -> Columns:
    named = [column for pattern in _SECTION_NAMES for column in _matching(header, pattern)]
    return Columns(words, section=next((column for column in named if column not in words), None))


def _wide(rows: list[Row]) -> list[Row]:
    return [row for row in rows if len(row) >= 3]


def _columns_where(rows: list[Row], holds: Callable[[str], object]) -> list[int]:
    """Half of the rows decide, so that a slip changes nothing."""
    columns = range(max(map(len, rows), default=0))
    return [c for c in columns if 2 * sum(map(bool, map(holds, _cells(rows, c)))) >= len(rows)]


def _cells(rows: list[Row], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row)]


def _named(header: Row, patterns: Sequence[str]) -> list[int]:
    """The column of each pattern, unless one has none or several."""
    found = [_matching(header, pattern) for pattern in patterns]
    return [columns[0] for columns in found] if all(len(one) == 1 for one in found) else []


def _matching(header: Row, pattern: str) -> list[int]:
    return [at for at, name in enumerate(header) if re.fullmatch(pattern, name, re.IGNORECASE)]
