"""Works out from a table's first lines where its words and numbers are."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from w2vcli.vectors.formats.cells import WHITE_SPACE, split_cells
from w2vcli.vectors.formats.text import NUMBER
from w2vcli.words import decode, quote

_DELIMITERS = ("\t", ";", ",", "|", WHITE_SPACE)  # of two that fit as well, the first wins
_NUMBER = re.compile(NUMBER.pattern.decode() + r"|[-+]?\d*,\d+(e[-+]?\d+)?", re.I | re.ASCII)
_WHOLE = re.compile(r"[-+]?\d+")
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\de-\d+)", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_NAME = re.compile(r"(?!NA$)[^\W\d].*")  # NA is R's missing number
_WORD_HEADINGS = {"", "word", "words", "token", "term", "item", "key", "id", "name", "index"}
# A row's shape has a letter for each cell: n for a number, t for other text and - if it is empty.
_SHAPES = (
    re.compile(r"-*(?P<word>[nt])(?P<numbers>n+)"),
    re.compile(r"-*(?P<numbers>n+)(?P<word>t)"),
    re.compile(r"-*(?P<labels>[-nt]+)(?P<word>t)(?P<numbers>n+)"),
)
_ENDS_IN_NUMBER = re.compile(r".+([,;]\s*[-+]?\d+|[\s,;:|=(\[\"][-+]?\d*\.\d+(e[-+]?\d+)?)", re.I)

Row = list[str]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    word: int  # the words' column
    numbers: slice  # the numbers' columns
    decimal_comma: bool = False
    quoted_numbers: bool = False
    padded: bool = False  # spaces around a cell are no part of it
    lines_above: int = 0  # non-blank lines before the rows: a title, a count or headings
    has_headings: bool = False  # in the last of those lines
    promised_rows: int | None = None
    fits: int = 0  # how many of the first lines it explains
    doubt: str = ""  # why this may be no table of words and their vectors

    @property
    def dim(self) -> int:
        return int(self.numbers.stop - self.numbers.start)

    @property
    def width(self) -> int:
        return int(max(self.numbers.stop, self.word + 1))

    @property
    def is_plain(self) -> bool:
        """Whether the rows are GloVe text, which is read much faster than other tables."""
        odd_numbers = self.decimal_comma or self.quoted_numbers
        return self.delimiter.isspace() and self.word == 0 and not odd_numbers


def find_layout(sample: list[bytes]) -> Layout | None:
    """The layout that accounts for the most numbers in these lines."""
    lines = [decode(line) for line in sample]
    delimiters = [d for d in _DELIMITERS if d == WHITE_SPACE or any(d in line for line in lines)]
    layouts = filter(None, (_layout_with(delimiter, lines) for delimiter in delimiters))
    return max(layouts, key=lambda found: (found.dim * found.fits, not found.doubt), default=None)


def _layout_with(delimiter: str, lines: list[str]) -> Layout | None:
    rows = [[cell.strip() for cell in split_cells(line, delimiter)] for line in lines]
    shapes = [_shape(row) for row in rows]
    if delimiter == WHITE_SPACE:  # no cell can be empty, so a blank one is a blank word
        shapes = [shape.replace("-", "t") for shape in shapes]
    # A tie goes to the later line, since headings come first.
    counts = Counter(shape for shape in reversed(shapes) if "n" in shape and len(shape) > 1)
    shape = max(counts, key=counts.__getitem__, default="")
    match = next(filter(None, (pattern.fullmatch(shape) for pattern in _SHAPES)), None)
    if not match:
        return None
    layout = Layout(delimiter, match.start("word"), slice(*match.span("numbers")))
    # A word may look like a number, so shapes are compared without the word's column.
    shape, *shapes = (s[: layout.word] + s[layout.word + 1 :] for s in (shape, *shapes))
    above, headings = _find_headings(layout, rows, shapes, shape)
    body = [row for row, own in zip(rows[above:], shapes[above:], strict=True) if own == shape]
    if not body:
        return None
    layout = _with_other_columns(layout, match.groupdict().get("labels", ""), body, headings)
    numbers = "".join(cell for row in body for cell in row[layout.numbers])
    layout = replace(
        layout,
        decimal_comma="," in numbers and "." not in numbers,
        quoted_numbers=layout.word < layout.numbers.start and _last_cell_is_quoted(lines[above:]),
        padded=all(f"{delimiter} " in line or f" {delimiter}" in line for line in lines[above:]),
        lines_above=above,
        has_headings=bool(headings),
        fits=len(body),
    )
    if not headings:
        layout = _below_counts(layout, lines, rows)
    if not layout.dim:
        return None
    return replace(layout, doubt=layout.doubt or _doubt(layout, body, headings))


def _with_other_columns(layout: Layout, labels: str, body: list[Row], headings: Row) -> Layout:
    """Deals with columns that are neither the word nor its vector.

    A column that numbers the rows is skipped, and any other raises a doubt. `labels` is the shape
    of the cells before the word.
    """
    if layout.word > layout.numbers.start and _is_row_number(layout.numbers.start, body, headings):
        return replace(layout, numbers=slice(layout.numbers.start + 1, layout.word))
    if not labels:
        return layout
    if layout.delimiter == WHITE_SPACE and not headings:  # or they are words with spaces in them
        is_numbered = labels == "n" and _is_row_number(0, body, headings)
        if is_numbered:
            return layout
        if labels == "n" and len(body) > 2 and _is_whole(0, body):
            doubt = "a whole number stands before each word, and seems to be no part of it"
            return replace(layout, word=0, doubt=doubt)
        return replace(layout, word=0)
    if labels == "n" and _is_whole(layout.word - 1, body):
        return layout
    return replace(layout, doubt="it has more columns than a word and its numbers")


def _shape(row: Row) -> str:
    return "".join("n" if _NUMBER.fullmatch(cell) else "t" if cell else "-" for cell in row)


def _last_cell_is_quoted(lines: list[str]) -> bool:
    return 2 * sum(line.rstrip().endswith('"') for line in lines) > len(lines)


def _is_whole(column: int, body: list[Row]) -> bool:
    return all(_WHOLE.fullmatch(row[column]) for row in body)


def _counts_up(cells: list[str]) -> bool:
    values = [float(cell.replace(",", ".")) for cell in cells]
    return any(values == list(range(first, first + len(cells))) for first in (0, 1))


def _rises(cells: list[str]) -> bool:
    """Whether these could be the numbers of some of a table's columns."""
    is_whole = all(map(str.isdecimal, cells))
    return is_whole and all(float(a) < float(b) for a, b in pairwise(cells))


def _is_row_number(column: int, body: list[Row], headings: Row) -> bool:
    if not _is_whole(column, body):
        return False
    if headings:
        return not headings[column]
    return len(body) > 2 and all(float(a[column]) < float(b[column]) for a, b in pairwise(body))


def _has_fraction(cells: list[str]) -> bool:
    return any(map(_FRACTION.fullmatch, cells))


def _find_headings(
    layout: Layout, rows: list[Row], shapes: list[str], shape: str
) -> tuple[int, Row]:
    """How many lines there are down to the columns' headings, and those headings."""
    found: tuple[int, Row] = 0, []
    for at, row in enumerate(rows[:-1]):
        if found[0] and shapes[at] == shape:
            break
        padded = ["", *row] if len(row) == layout.width - 1 else row  # R omits one heading
        if len(padded) == layout.width and _are_headings(layout, padded, rows[at + 1]):
            found = at + 1, padded
        elif shapes[at] == shape or 2 * shapes[at].count("n") >= max(len(row), 2):
            break  # this is a row, even if a damaged one, so no headings follow
    return found


def _are_headings(layout: Layout, row: Row, next_row: Row) -> bool:
    cells = row[layout.numbers]
    if layout.word > layout.numbers.start and not cells[0]:  # an empty heading over row numbers
        cells = cells[1:]
    numbered = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    names = [cell for cell in cells if _NAME.fullmatch(cell) and not _NUMBER.fullmatch(cell)]
    if len(set(numbered + names)) < len(cells) or not cells:
        return False
    if names:
        return not numbered or (numbered[:2] == ["0", "1"] and _counts_up(numbered))
    # Numbered columns, as pandas writes them, would pass for a word and its vector.
    corner = row[layout.word].lower()
    is_from_zero = cells[0] == "0" and len(cells) > 1
    if _counts_up(cells) and (not corner or (corner in _WORD_HEADINGS and is_from_zero)):
        return True
    if not _rises(cells) or not _has_fraction(next_row[layout.numbers]):
        return False
    if corner in _WORD_HEADINGS or (corner == "0" and _counts_up([corner, *cells])):
        return len(cells) > 1 or layout.delimiter != WHITE_SPACE
    return len(cells) >= (3 if is_from_zero or layout.delimiter != WHITE_SPACE else 4)


def _below_counts(layout: Layout, lines: list[str], rows: list[Row]) -> Layout:
    """A table may start with word2vec's header, or with the line that tells Excel its delimiter."""
    if layout.delimiter == WHITE_SPACE and not layout.decimal_comma:
        return layout
    counts = rows[0] if len(rows[0]) > 1 else lines[0].split()
    if (
        layout.width > 2
        and counts[1:] == [str(layout.dim)]
        and re.fullmatch(r"\d{1,30}", counts[0])
    ):
        return replace(layout, lines_above=1, promised_rows=int(counts[0]))
    return replace(layout, lines_above=int(lines[0].strip() == f"sep={layout.delimiter}"))


def _doubt(layout: Layout, body: list[Row], headings: Row) -> str:
    """Why the table may not be word vectors after all, or an empty string."""
    words = [" ".join(row[layout.word : layout.numbers.start] or row[-1:]) for row in body]
    firsts = [row[layout.numbers.start] for row in body]
    enough_evidence = len(body) > 2 or bool(headings) or not layout.is_plain
    fractions = sum(_has_fraction([word]) for word in words)
    if enough_evidence and all(map(_NUMBER.fullmatch, words)) and 2 * fractions > len(words):
        return "it seems to hold numbers with no words, as the projector's TSV does"
    if (
        enough_evidence
        and layout.dim == 1
        and all(re.fullmatch(r"[1-9]\d*", cell) for cell in firsts)
    ):
        return "it seems to be a vocabulary of words and counts, not their vectors"
    joined = [
        word for word in words if _ENDS_IN_NUMBER.fullmatch(word) and not _THOUSANDS.fullmatch(word)
    ]
    if 2 * len(joined) > len(words):
        return (
            f"its words seem to end in their first number, as {quote(joined[0])} does, "
            "so its cells need one separator throughout"
        )
    if stray := _stray_heading(layout, body, headings):
        return (
            f"its column {quote(stray)} seems to be no part of the vectors, and should be removed"
        )
    if (column := _column_of_counts(layout, body)) is not None:
        return (
            f"its column {column + 1} holds whole numbers among fractions, as ids or counts would; "
            "a table should have one column of words and then only their vectors"
        )
    is_named = any(map(_NAME.fullmatch, headings[layout.numbers]))
    is_numbered = len(body) > 1 and all(map(str.isdecimal, words)) and _counts_up(words)
    if is_named and is_numbered and not headings[layout.word]:
        return "its rows have numbers but no words; if the words head the columns, transpose it"
    return ""


def _column_of_counts(layout: Layout, body: list[Row]) -> int | None:
    """A column that is whole in every row, where others are fractions in most.

    One that is constant or holds only -1, 0 and 1 is taken for a dimension.
    """
    columns = range(layout.numbers.start, layout.numbers.stop)
    whole = [column for column in columns if _is_whole(column, body)]
    if len(body) < 3 or not whole:
        return None
    others = [row[column] for column in set(columns).difference(whole) for row in body]
    if 4 * sum(_has_fraction([cell]) for cell in others) <= 3 * len(others):
        return None
    for column in whole:
        sizes = {abs(float(row[column])) for row in body}
        if len(sizes) > 1 and max(sizes) > 1:
            return column
    return None


def _stray_heading(layout: Layout, body: list[Row], headings: Row) -> str | None:
    """A count or an id beside the vectors would pass for one more dimension."""
    names = headings[layout.numbers]
    stems = [re.sub(r"\d+", "0", name) for name in names]
    if len(set(stems)) < 2:
        return None
    stem, count = Counter(stems).most_common(1)[0]
    if count > 1:
        return next(name for name, own in zip(names, stems, strict=True) if own != stem)
    whole = [name for at, name in enumerate(names, layout.numbers.start) if _is_whole(at, body)]
    return whole[0] if len(whole) == 1 and len(body) > 2 else None
