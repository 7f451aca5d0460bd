"""Tells which columns of an evaluation set hold its words and its score.

`--columns` decides, else the header's names, else what the columns hold. Where that leaves a
choice, the user must make it.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from w2vcli.analysis.evaluation.lines import IF_VECTORS
from w2vcli.errors import UsageError, W2VError
from w2vcli.words import quote

MAX_HEADING_LINES = 5

Row = list[str]

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_WORD_NAME = r"(word|term|w)[ _.-]?"
_SIDE_NAME = r"(word|term|w|sentence|sent|text|question)[ _.-]?"
_PAIR_NAMES = _SIDE_NAME + "[1a]", _SIDE_NAME + "[2b]"
_ANALOGY_NAMES = (
    f"({_WORD_NAME})?[1a]|first",
    f"({_WORD_NAME})?[2b]|second",
    f"({_WORD_NAME})?[3c]|third",
    f"({_WORD_NAME})?[4d]|fourth|expected|answer|target",
)
_SCORE_NAME = (
    r"((mean|average|avg|gold|similarity|relatedness)[ _.-]?)?"
    r"(score|sim|similarity|relatedness|rating)"
    r"|mean|average|avg|gold|human.*|simlex.?999"
)
_ID_NAME = r"(pair|row|item)?[ _.-]?(id|index|idx|no\.?|number)|row|unnamed: 0"
_SECTION_NAMES = "section", "category", "type", "relation"
# A part of speech or another code, such as N, verb or JJ_JJR.
_TAG = re.compile(r"[a-zA-Z]|(?i:noun|verb|adj|adjective|adv|adverb)s?|[A-Z$]{2,4}(_[A-Z$]{2,5})?")
_ROUNDING = 0.051  # of a mean written with one decimal


@dataclass(frozen=True)
class Layout:
    words: Sequence[int]  # two columns, or an analogy's four
    score: int | None = None
    section: int | None = None
    header: int | None = None  # the row that names the columns

    @property
    def columns(self) -> list[int]:
        return [*self.words] if self.score is None else [*self.words, self.score]


def parse_number(cell: str) -> float | None:
    """A finite number, with a decimal point or comma."""
    if _NUMBER.fullmatch(cell) and math.isfinite(number := float(cell.replace(",", "."))):
        return number
    return None


def parse_columns(option: str) -> list[str]:
    columns = [column.strip() for column in option.split(",")]
    if len(columns) not in (3, 4) or not all(columns) or "0" in columns:
        raise UsageError(
            "--columns takes A,B,SCORE for pairs or A,B,C,D for analogies, "
            "each a name in the header or a number from 1"
        )
    return columns


def numbers_the_columns(rows: Sequence[Row]) -> bool:
    """Whether the first row is the `0,1,2` that pandas writes, and no pair of ids."""
    names = [cell for cell in rows[0] if cell] if rows else []
    is_numbered = len(names) >= 3 and names == list(map(str, range(len(names))))
    return is_numbered and not all(cell.isdecimal() for row in rows[1:] for cell in row)


def chosen_layout(name: str, rows: Sequence[Row], wanted: Sequence[str]) -> Layout:
    """The layout of `--columns`."""
    names = [column for column in wanted if not column.isdecimal()]
    if names:
        header, named = _find_header(rows, [re.escape(column) for column in names])
        if header is None:
            raise W2VError(
                f"{name}: no header has each of {', '.join(map(quote, names))} once; "
                f"give --columns numbers from 1, or names from {_listed(_widest(rows))}"
            )
    else:
        header = _find_header(rows, _ANALOGY_NAMES)[0] if len(wanted) == 4 else None
        named = []
    columns = [int(column) - 1 if column.isdecimal() else named.pop(0) for column in wanted]
    if len(set(columns)) < len(columns):
        raise UsageError("--columns names one column twice")
    if len(columns) == 4:
        return Layout(columns, section=_section_column(rows, header, columns), header=header)
    return Layout(columns[:2], columns[2], header=header)


def find_layout(name: str, rows: Sequence[Row], has_sections: bool) -> Layout:
    """The layout of a set that starts with `rows`."""
    header, words = _find_header(rows, _ANALOGY_NAMES)
    if header is not None and not has_sections and 4 not in map(len, rows[:header]):
        return Layout(words, section=_section_column(rows, header, words), header=header)
    table = _Table(rows)
    header, words = _find_header(rows, _PAIR_NAMES)
    if header is None or table.is_data(rows[header]) or not table.numbers:
        if table.is_analogies(has_sections):
            return Layout(table.filled)
        header, words = table.header(), table.word_columns()
    if len(words) == 4 and all(column < words[0] for column in table.numbers):
        return Layout(words)
    names = [] if header is None else header_names(rows, header)
    named = _matching(names, _SCORE_NAME)
    labels = _matching(names, _ID_NAME) + _matching(names[:1], "")
    if table.counts_rows() and table.filled[0] not in named:
        labels.append(table.filled[0])
    scores = [column for column in table.numbers if column not in (*words, *labels)]
    if len(words) < 2 or not (scores or len(words) > 4):
        raise W2VError(
            f"{name} is not an evaluation set: its lines should be four words (an analogy) or "
            f"two words and a score, or --columns must say where those are{IF_VECTORS}"
        )
    if any(column in named for column in scores):
        scores = [column for column in scores if column in named]
    elif not _are_one_series([names[column] for column in scores if column < len(names)]):
        scores = table.likeliest_scores(scores)
    if len(words) != 2 or len(scores) != 1:
        unclear = "column is the score" if len(words) == 2 else "columns are the words"
        shown = names or table.body[0]
        raise W2VError(
            f"{name}: cannot tell which {unclear}, of {_listed(shown)}\n"
            "give --columns A,B,SCORE (or A,B,C,D for analogies), by name or number"
        )
    return Layout(words, scores[0], header=header)


class _Table:
    """What the columns hold, judged by most rows, so that a title or a slip changes nothing."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        wide = [row for row in rows if len(row) >= 3]
        if 2 * len(wide) < len(rows) - MAX_HEADING_LINES:
            wide = []
        self.filled = _columns_where(wide, bool, len(wide))
        # A header has no numbers, and does not count against them.
        self.numbers = _columns_where(
            wide, lambda cell: parse_number(cell) is not None, len(wide) - 1
        )
        self.body = [row for row in wide if self.is_data(row)] or wide

    def is_data(self, row: Row) -> bool:
        numbers = [row[column] for column in self.numbers if column < len(row) and row[column]]
        return len(row) >= 3 and bool(numbers) and None not in map(parse_number, numbers)

    def header(self) -> int | None:
        """The row just above the data, if it names a score or several raters."""
        first = next((at for at, row in enumerate(self._rows) if self.is_data(row)), 0)
        above = self._rows[first - 1] if 0 < first <= MAX_HEADING_LINES else []
        fits = 3 <= len(above) <= max(map(len, self.body), default=0)
        over_numbers = [name for column, name in enumerate(above) if column in self.numbers]
        names_scores = _matching(above, _SCORE_NAME) or _are_one_series(over_numbers)
        return first - 1 if fits and names_scores else None

    def is_analogies(self, has_sections: bool) -> bool:
        """Whether there are four columns, and any numbers in them are words rather than scores.

        Numbers are words when they are ids, or in questions such as `one 1 two 2`.
        """
        if len(self.filled) != 4:
            return False
        a, b, c, d = (column in self.numbers for column in self.filled)
        is_whole = not d or all(cell.isalnum() for cell in self._cells(self.filled[3]))
        return is_whole and (has_sections or (a, b) == (c, d)) and not self.counts_rows()

    def word_columns(self) -> list[int]:
        if len(self.filled) == 3:
            return self.filled[:2]  # even if they are numbers, as ids may be
        texts = [column for column in self.filled if column not in self.numbers]
        if self.numbers and sum(column < self.numbers[-1] for column in texts) >= 2:
            texts = [column for column in texts if column < self.numbers[-1]]  # the rest is remarks
        words = [column for column in texts if not self._is_annotation(column)]
        return words if len(texts) > 2 and len(words) in (2, 4) else texts

    def likeliest_scores(self, columns: list[int]) -> list[int]:
        """Leaves out the raters if their mean is there."""
        if len(columns) < 3:
            return columns
        numbers = []  # of the rows that have one in each of the columns
        for row in self.body:
            parsed = [parse_number(row[column]) for column in columns if column < len(row)]
            found = [number for number in parsed if number is not None]
            if len(found) == len(columns):
                numbers.append(found)
        means = [columns[at] for at in (0, -1) if numbers and _is_mean(numbers, at)]
        return means or columns

    def counts_rows(self) -> bool:
        """Whether the first column numbers the rows, from 0 or from 1."""
        cells = self._cells(self.filled[0]) if self.filled else []
        if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
            return False
        first = int(cells[0])
        return first <= 1 and list(map(int, cells)) == list(range(first, first + len(cells)))

    def _is_annotation(self, column: int) -> bool:
        """Whether a column holds parts of speech, or sentences that show the words in use."""
        cells = self._cells(column)
        is_tag = all(map(_TAG.fullmatch, cells)) and len(set(cells)) <= max(1, len(cells) // 2)
        return is_tag or all(cell.count(" ") >= 5 for cell in cells)

    def _cells(self, column: int) -> list[str]:
        return [row[column] for row in self.body if column < len(row)]


def _are_one_series(names: Row) -> bool:
    """Whether they differ only in a number or a last letter, as raters' names do."""
    stems = {re.sub(r"\d+|(?<![a-zA-Z])[a-zA-Z]$", "", name) for name in names}
    return len(names) > 1 and len(stems) == 1 and all(names)


def _is_mean(rows: list[list[float]], at: int) -> bool:
    """Whether place `at` is the others' mean, or alone has fractions and lies among them.

    The second allows for a mean that leaves out some raters, as in Rare Words.
    """
    pairs = [(row[at], row[1:] if at == 0 else row[:-1]) for row in rows]
    if all(abs(mean - fmean(raters)) < _ROUNDING for mean, raters in pairs):
        return True
    is_among_whole = all(
        min(raters) <= mean <= max(raters) and all(map(float.is_integer, raters))
        for mean, raters in pairs
    )
    return is_among_whole and not all(mean.is_integer() for mean, _ in pairs)


def _columns_where(rows: Sequence[Row], holds: Callable[[str], bool], voters: int) -> list[int]:
    """The columns in which `holds` is true as many times as half of `voters`."""
    counts = [0] * max(map(len, rows), default=0)
    for row in rows:
        for column, cell in enumerate(row):
            counts[column] += holds(cell)
    return [column for column, count in enumerate(counts) if count and 2 * count >= voters]


def _find_header(rows: Sequence[Row], patterns: Sequence[str]) -> tuple[int | None, list[int]]:
    """The first row with one name for each pattern, and the columns of those names."""
    for at in range(min(len(rows), MAX_HEADING_LINES)):
        found = [_matching(header_names(rows, at), pattern) for pattern in patterns]
        if all(len(columns) == 1 for columns in found):
            return at, [column for (column,) in found]
    return None, []


def header_names(rows: Sequence[Row], header: int) -> Row:
    """A header's cells. R writes none above the numbers of its rows."""
    names, below = rows[header], rows[header + 1 : header + 3]
    lacks_one = all(len(row) == len(names) + 1 for row in below)
    return ["", *names] if lacks_one and [row[0] for row in below] == ["1", "2"] else names


def _matching(names: Row, pattern: str) -> list[int]:
    return [at for at, name in enumerate(names) if re.fullmatch(pattern, name, re.IGNORECASE)]


def _section_column(rows: Sequence[Row], header: int | None, words: list[int]) -> int | None:
    names = [] if header is None else header_names(rows, header)
    columns = [column for pattern in _SECTION_NAMES for column in _matching(names, pattern)]
    return next((column for column in columns if column not in words), None)


def _widest(rows: Sequence[Row]) -> Row:
    return max(rows[:MAX_HEADING_LINES], key=len, default=[])


def _listed(cells: Row) -> str:
    shown = [f"{number} {quote(cell)}" for number, cell in enumerate(cells[:20], 1)]
    return ", ".join(shown) + (", ..." if len(cells) > 20 else "")
