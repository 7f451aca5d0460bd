"""What a table's first bytes tell: its format, its delimiter and the names of its columns.

DuckDB's own sniffer is not used, since it may skip rows or take an apostrophe for a quote.
"""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from w2vcli.errors import UsageError, W2VError
from w2vcli.words import decode, quote
from w2vcli.words.spelling import compose

HEAD_BYTES = 1 << 20
PARQUET_SIGNATURE = b"PAR1"
_DELIMITERS = ",\t;|"
_MOST_TITLE_ROWS = 20  # above the header
_MOST_LISTED = 30


@dataclass(frozen=True)
class Layout:
    format: Literal["csv", "json", "parquet"]
    columns: list[str]
    nested: frozenset[str] = frozenset()  # the columns that hold lists or records
    delimiter: str = ","
    title_rows: int = 0
    is_padded: bool = False  # spaces surround the delimiters, and are no part of the values
    binary: frozenset[str] = frozenset()  # the columns of bytes, as some programs store text
    may_have_floats: bool = True  # false saves looking for ids such as 85123.0

    def position(self, column: str, name: str) -> int:
        """Where `column` is in the table called `name`."""
        matches = self.matches(column)
        if not matches:
            raise UsageError(f"{name} has no column {quote(column)}; it has {self.listed()}")
        if len(matches) > 1:
            raise W2VError(f"{name} has more than one column {quote(column)}; rename the others")
        if matches[0] in self.nested:
            raise W2VError(
                f"the column {quote(column)} of {name} holds lists or records; "
                "give one that holds a single value in each row"
            )
        return self.columns.index(matches[0])

    def matches(self, column: str) -> list[str]:
        """The columns of that name, or else those that differ only in how it is typed."""
        exact = [own for own in self.columns if own == column]
        return exact or [own for own in self.columns if _folded(own) == _folded(column)]

    def listed(self) -> str:
        names = ", ".join(map(quote, self.columns[:_MOST_LISTED])) or "none"
        return names + (", ..." if len(self.columns) > _MOST_LISTED else "")


def _folded(column: str) -> str:
    return compose(column.strip().casefold())


def text_layout(head: bytes, wanted: Sequence[str], name: str) -> Layout:
    """The layout of a table that is text, from its first bytes as UTF-8."""
    layout = _layout(decode(head).removeprefix("\ufeff"), wanted, name)
    return replace(layout, may_have_floats=bool(re.search(rb"\.0+\b", head)))


def _layout(text: str, wanted: Sequence[str], name: str) -> Layout:
    if text.lstrip().startswith("{"):
        return _json_layout(text)
    if re.match(r"\s*\[\s*\{", text):
        raise W2VError(f"{name} is one JSON array; make JSON Lines of it with `jq -c '.[]'`")

    def fit(layout: Layout) -> tuple[int, int, int]:
        found = sum(bool(layout.matches(column)) for column in wanted)
        return found, -layout.title_rows, len(layout.columns)

    return max(_possible_headers(text), key=fit, default=Layout("csv", []))


def _possible_headers(text: str) -> Iterator[Layout]:
    for delimiter in _DELIMITERS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        lines = io.StringIO(text, newline="").readlines(HEAD_BYTES // 16)
        least_names = 1
        with suppress(csv.Error):  # a wrong delimiter may make one huge field
            for number, row in enumerate(islice(rows, _MOST_TITLE_ROWS + 1)):
                # A title has clearly fewer cells than the header, or data could pass for one.
                if (names := sum(map(bool, row))) >= least_names:
                    least_names = 2 * names
                    header = "".join(lines[rows.line_num - 1 : rows.line_num])
                    is_padded = header.count(delimiter + " ") >= max(1, len(row) - 1)
                    columns = [column.strip() for column in row]
                    yield Layout("csv", columns, frozenset(), delimiter, number, is_padded)


def _json_layout(text: str) -> Layout:
    columns: dict[str, None] = {}
    nested = set()
    for line in text.split("\n"):
        with suppress(ValueError, AttributeError, RecursionError):  # DuckDB names a bad line
            for column, value in json.loads(line).items():
                columns[column] = None
                if isinstance(value, list | dict):
                    nested.add(column)
    return Layout("json", list(columns), frozenset(nested))
