"""Finds which columns of an edge list hold the nodes and the weight, and where the edges start."""

import re
from dataclasses import dataclass

from w2vcli.corpus.graphs.options import NO_WEIGHT
from w2vcli.corpus.tables.table import find_column
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files import delimited
from w2vcli.files.delimited import NUMBER, Row, columns_named, list_cells
from w2vcli.reporting import Reporter
from w2vcli.words import quote

# As SNAP and KONECT write them. `#python` may be a node.
COMMENT = re.compile(r"[ \t]*(#+|%+)([ \t]|$)")
_COMMENT_AMONG_NUMBERS = re.compile(r"[ \t]*[#%]")
_STARTS_WITH_NUMBER = re.compile(r"[ \t]*\d+\b")
_NODE_COLUMNS = [("source", "target"), ("from", "to"), ("src", "dst")]
_WEIGHT_COLUMN = "weight"


@dataclass(frozen=True)
class Columns:
    """Positions in a row, from 0."""

    source: int
    target: int
    weight: int | None
    width: int


@dataclass(frozen=True)
class Layout:
    delimiter: str
    columns: Columns
    header: Row | None = None
    skipped_lines: int = 0  # before the first edge
    # A first row of two names may be a header or an edge. Only the whole graph can tell.
    doubtful_row: Row | None = None
    comment: re.Pattern[str] | None = COMMENT


def find_layout(
    lines: list[str], weight: str | None, no_header: bool, name: str, reporter: Reporter
) -> Layout | None:
    """From a file's first `lines`. None if they hold no row."""
    if lines[0].startswith("%%MatrixMarket"):
        raise W2VError(
            f"{name} is a Matrix Market file, whose first row is no edge; "
            "pipe it through `grep -v '^%' | tail -n +2`"
        )
    plain = [line for line in lines if line.strip() and not _COMMENT_AMONG_NUMBERS.match(line)]
    has_numbers = plain and all(map(_STARTS_WITH_NUMBER.match, plain))
    comment = _COMMENT_AMONG_NUMBERS if has_numbers else COMMENT
    numbers = [at for at, line in enumerate(lines) if line.strip() and not comment.match(line)]
    rows = [lines[at] for at in numbers]
    table = delimited.find_table(rows, fallbacks=[delimited.SPACES], no_header=no_header)
    if not table.first:
        return None
    start = numbers[table.title_rows]
    if not no_header and _is_header(table):
        header = [cell.removeprefix("#") for cell in table.first]
        columns = choose_columns(header, weight, name, reporter)
        return Layout(table.delimiter, columns, table.first, start + 1, comment=comment)
    # With no header below it, a title that is not marked as one may be an edge that was cut short.
    titles = numbers[: table.title_rows]
    start = next((at for at in titles if not lines[at].startswith(("#", "%"))), start)
    columns = _unnamed_columns(table.first, weight, name, reporter)
    is_doubtful = not no_header and all(map(_is_heading, table.first))
    doubtful_row = table.first if is_doubtful else None
    return Layout(table.delimiter, columns, None, start, doubtful_row, comment)


def choose_columns(header: Row, weight: str | None, name: str, reporter: Reporter) -> Columns:
    """The nodes are in the columns that are called so, or else in the first two."""
    weight_column = None
    if weight is None:
        weight_column = next(iter(columns_named(header, _WEIGHT_COLUMN)), None)
    elif weight.isdecimal() and weight not in header and 0 < int(weight) <= len(header):
        weight_column = int(weight) - 1
    elif weight != NO_WEIGHT:
        weight_column = find_column(header, weight, name)
    # pandas and R number the rows in a column with no name.
    others = [at for at, cell in enumerate(header) if cell and at != weight_column]
    nodes = _named_nodes(header) or others[:2]
    if len(nodes) < 2 or weight_column in nodes:
        besides = "" if weight_column is None else " besides the weight"
        raise W2VError(f"{name} needs two columns of nodes{besides}; it has {list_cells(header)}")
    if weight is None and (unused := [header[at] for at in others if at not in nodes]):
        reporter.note(
            f"the edges of {name} join {quote(header[nodes[0]])} to {quote(header[nodes[1]])}, "
            f"ignoring {list_cells(unused)}; {option('weight', 'COLUMN')} names a weight"
        )
    return Columns(nodes[0], nodes[1], weight_column, len(header))


def _unnamed_columns(first: Row, weight: str | None, name: str, reporter: Reporter) -> Columns:
    """What follows the nodes may be a weight, a time or the rest of a name, so the user says."""
    for number, cell in enumerate(first[2:], 3):
        if weight is None and NUMBER.fullmatch(cell):
            raise UsageError(
                f"column {number} of {name} has no name, and holds numbers such as {quote(cell)}\n"
                f"add {option('weight', number)} if they are weights, "
                f"or {option('weight', NO_WEIGHT)} to ignore them"
            )
        if weight is None and cell not in ("", "{}"):  # networkx writes {} for no attributes
            raise UsageError(
                f"column {number} of {name} has no name, and holds text such as {quote(cell)}\n"
                f"add {option('weight', NO_WEIGHT)} if the first two are the nodes, or else a "
                "header with `source` and `target`; put quotes round a name that holds a space"
            )
    numbers = [str(at + 1) for at in range(max(len(first), 2))]
    return choose_columns(numbers, weight, name, reporter)


def _named_nodes(header: Row) -> list[int] | None:
    for pair in _NODE_COLUMNS:
        sources, targets = (columns_named(header, column) for column in pair)
        if sources and targets:
            return [sources[0], targets[0]]
    return None


def _is_header(table: delimited.Table) -> bool:
    first = table.first
    if _named_nodes(first) or (len(first) > 2 and not first[0]):
        return True
    if len(first) < 2 or not all(map(_is_heading, filter(None, first))):
        return False
    below = [row for row in table.below if row != first]
    has_numbers = (all(map(NUMBER.fullmatch, cells)) for cells in zip(*below, strict=False))
    return bool(columns_named(first[2:], _WEIGHT_COLUMN)) or any(has_numbers)


def _is_heading(cell: str) -> bool:
    return delimited.is_name(cell.lstrip("#:"))
