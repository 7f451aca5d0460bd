"""Works out from a table's first lines where its words and numbers are."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from w2vcli.files.delimited import (
    FRACTION,
    NUMBER,
    SPACES,
    Row,
    counts_up,
    find_table,
    is_name,
    list_cells,
)
from w2vcli.words import decode, quote

_WHOLE = re.compile(r"[-+]?\d+")
_WORD_HEADINGS = {"word", "words", "token", "term", "item", "key", "id", "name", "index"}
# A row's shape has a letter for each cell: n for a number, t for other text and - if it is empty.
_SHAPES = (
    re.compile(r"-*(?P<word>[nt])(?P<numbers>n+)"),
    re.compile(r"-*(?P<numbers>n+)(?P<word>t)"),
    re.compile(r"-*(?P<labels>[-nt]+)(?P<word>t)(?P<numbers>n+)"),
)
_ENDS_IN_NUMBER = re.compile(
    r"(?!\d{1,3}(,\d{3})+$).+"  # a word such as 1,000 does not
    r"(?P<number>[,;]\s*[-+]?\d+|[\s,;:|=(\[\"][-+]?\d*\.\d+(e[-+]?\d+)?)",
    re.I,
)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    word: int  # the words' column
    numbers: slice  # the numbers' columns
    decimal_comma: bool = False
    quoted_numbers: bool = False
    lines_above: int = 0  # non-blank lines before the rows: titles and headings
    has_headings: bool = False  # in the last of those lines
    doubt: str = ""  # why this may be no table of words and their vectors, and what to do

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

    @property
    def format(self) -> str:
        return "glove" if self.is_plain else "csv"


def find_layout(sample: list[bytes], no_header: bool = False) -> Layout | None:
    lines = [decode(line) for line in sample]
    table = find_table(lines, _count_numbers, [SPACES], no_header=no_header)
    rows = table.rows
    if table.delimiter == SPACES:  # no cell can be empty, so a blank one is a blank word
        rows = [[cell or " " for cell in row] for row in rows]
    # A tie goes to the later row, since headings come first.
    shapes = Counter(_shape(row) for row in reversed(rows))
    shape = max(shapes, key=lambda one: ("n" in one and len(one) > 1, shapes[one]))
    match = next(filter(None, (pattern.fullmatch(shape) for pattern in _SHAPES)), None)
    if not match:
        return None
    layout = Layout(table.delimiter, match.start("word"), slice(*match.span("numbers")))
    headings = [] if no_header or len(rows) < 2 else _headings(layout, table.first, rows[1])
    body = [
        row
        for row in rows[bool(headings) :]
        if len(row) == layout.width and all(map(NUMBER.fullmatch, row[layout.numbers]))
    ]
    if not body:
        return None
    layout = _without_row_numbers(layout, match.groupdict().get("labels", ""), body, headings)
    numbers = "".join(cell for row in body for cell in row[layout.numbers])
    ends_in_quote = 2 * sum(line.rstrip().endswith('"') for line in lines) > len(lines)
    layout = replace(
        layout,
        decimal_comma="," in numbers and "." not in numbers,
        quoted_numbers=layout.word < layout.numbers.start and ends_in_quote,
        # With no header below it, a title may be a row that has lost its numbers.
        lines_above=table.title_rows + 1 if headings else int(lines[0].startswith("sep=")),
        has_headings=bool(headings),
    )
    if not layout.dim:
        return None
    doubt = layout.doubt or _other_content(layout, body, headings)
    return replace(layout, doubt=doubt or _other_column(layout, body, headings))


def stray_cell(sample: list[bytes]) -> str:
    """For lines that have no layout: the text among or after a row's numbers, if there is any."""
    row = find_table(list(map(decode, sample)), _count_numbers, [SPACES]).rows[-1]
    shape = _shape(row)
    stray = re.match(r".n*?(t).*n|.*n(t)", shape)
    if not stray:
        return ""
    at = stray.end(stray.lastindex or 0) - 1
    return f"in column {at + 1}, {quote(row[at])} is neither the row's word nor a plain number"


def _shape(row: Row) -> str:
    return "".join("n" if NUMBER.fullmatch(cell) else "t" if cell else "-" for cell in row)


def _count_numbers(row: Row) -> int:
    """None count in a row of mostly text, as the wrong delimiter makes of `a 0,5 0,25`."""
    shape = _shape(row)
    is_vector = shape.endswith("nn") or shape.count("n") >= shape.count("t")
    return shape.count("n") if is_vector and len(row) > 1 else 0


def _headings(layout: Layout, first: Row, second: Row) -> Row:
    """The first row, if it names or numbers the columns."""
    row = first
    if len(first) == layout.width - 1:  # the words have no heading, or R's numbers of the rows
        is_last = layout.word > layout.numbers.start and not second[0].isdecimal()
        row = [*first, ""] if is_last else ["", *first]
    if len(row) != layout.width:
        return []
    cells, corner = row[layout.numbers], row[layout.word].lower()
    if layout.word > layout.numbers.start and not cells[0]:  # an empty heading over row numbers
        cells = cells[1:]
    numbered = [cell for cell in cells if not is_name(cell)]
    is_from_zero = counts_up(numbered) and numbered[0].startswith("0")
    if len(numbered) < len(cells):
        return row if len(set(cells)) == len(cells) and (is_from_zero or not numbered) else []
    # Numbered columns would pass for a word and its vector, so they need further evidence.
    has_fractions = any(map(FRACTION.fullmatch, second[layout.numbers]))
    if not corner and (cells in (["0"], ["1"]) or counts_up(cells)):
        return row
    if corner in _WORD_HEADINGS and is_from_zero and len(cells) > 1:
        return row
    if not corner or corner in _WORD_HEADINGS or counts_up(row):
        least = 1 if layout.delimiter != SPACES else 2
    else:
        least = 3 if is_from_zero or layout.delimiter != SPACES else 4
    return row if len(cells) >= least and _rises(cells) and has_fractions else []


def _without_row_numbers(layout: Layout, labels: str, body: list[Row], headings: Row) -> Layout:
    """`labels` is the shape of the cells before the word."""
    column = min(layout.numbers.start, layout.word - len(labels))
    cells = [row[column] for row in body]
    is_whole = all(map(_WHOLE.fullmatch, cells))
    is_numbered = not headings[column] if headings else len(body) > 2 and _rises(cells)
    if layout.word > layout.numbers.start and is_whole and is_numbered:
        return replace(layout, numbers=slice(column + 1, layout.word))
    has_spaced_words = layout.delimiter == SPACES and not headings
    if not labels or (labels == "n" and is_whole and (is_numbered or not has_spaced_words)):
        return layout
    if not has_spaced_words:
        texts = list_cells(body[0][column : layout.word + 1])
        doubt = f"it has more columns than a word and its plain numbers: one row starts {texts}"
        return replace(layout, doubt=doubt)
    doubt = ""
    if labels == "n" and is_whole and len(body) > 2:
        doubt = (
            "a whole number stands before each word; remove it\n"
            f"if {quote(' '.join(body[0][:2]))} is one word, `w2v convert --from glove` reads it so"
        )
    return replace(layout, word=0, doubt=doubt)


def _rises(cells: Row) -> bool:
    is_whole = bool(cells) and all(map(str.isdecimal, cells))
    return is_whole and all(float(a) < float(b) for a, b in pairwise(cells))


def _other_content(layout: Layout, body: list[Row], headings: Row) -> str:
    """Why the table is not words and their vectors. To name its format would only misread it."""
    words = [" ".join(row[layout.word : layout.numbers.start] or row[-1:]) for row in body]
    joined = list(filter(None, map(_ENDS_IN_NUMBER.fullmatch, words)))
    is_sure = len(body) > 2 or bool(headings) or not layout.is_plain
    are_numbers = all(map(NUMBER.fullmatch, words))
    if is_sure and are_numbers and 2 * len(list(filter(FRACTION.fullmatch, words))) > len(words):
        return (
            "it seems to hold numbers with no words, as the projector's TSV does; "
            "put the words in a first column, as `paste WORDS NUMBERS` does"
        )
    counts = [row[layout.numbers.start] for row in body]
    if is_sure and layout.dim == 1 and all(re.fullmatch(r"[1-9]\d*", cell) for cell in counts):
        return "it seems to be a vocabulary of words and counts, not their vectors"
    if 2 * len(joined) > len(words):
        word, gap = joined[0][0], joined[0]["number"][0]
        command = f"sed 's/[{gap}]/{layout.delimiter}/'"
        return (
            f"its words seem to end in their first number, as {quote(word)} does; change that "
            f"{quote(gap)} to {quote(layout.delimiter)} in each line"
            + (f", as `{command}` does" if command.isprintable() else "")
        )
    if (
        any(map(is_name, headings[layout.numbers]))
        and not headings[layout.word]
        and counts_up(words)
    ):
        return "its rows have numbers but no words; if the words head the columns, transpose it"
    return ""


def _other_column(layout: Layout, body: list[Row], headings: Row) -> str:
    """A count or an id beside the vectors would pass for one more dimension."""
    columns = {at: [row[at] for row in body] for at in range(layout.width)[layout.numbers]}
    stems = {at: re.sub(r"\d+", "0", headings[at]) for at in columns if headings}
    usual, count = Counter(stems.values()).most_common(1)[0] if stems else ("", 0)
    others = [at for at, stem in stems.items() if count > 1 and stem != usual]
    whole = [at for at, cells in columns.items() if all(map(_WHOLE.fullmatch, cells))]
    rest = [cell for at in columns.keys() - whole for cell in columns[at]]
    if len(body) > 2 and 4 * len(list(filter(FRACTION.fullmatch, rest))) > 3 * len(rest):
        # A column that is constant, or holds only -1, 0 and 1, is taken for a dimension.
        sizes = {at: {abs(float(cell)) for cell in columns[at]} for at in whole}
        others += [at for at in whole if len(sizes[at]) > 1 and max(sizes[at]) > 1]
    if not others:
        return ""
    name = f" ({quote(headings[others[0]])})" if headings else ""
    return (
        f"its column {others[0] + 1}{name} seems to hold ids, counts or the like; remove it\n"
        f"if it is one of {layout.dim} dimensions, `w2v convert --from {layout.format}` reads it so"
    )
