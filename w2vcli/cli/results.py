"""Results on stdout: a table on a terminal, tab-separated lines off one, or JSON."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import typer

from w2vcli.cli.terminal import print_message
from w2vcli.errors import UsageError
from w2vcli.system.streams import is_stdout
from w2vcli.words.printable import printable


class Column(NamedTuple):
    key: str  # in each record, and the table's heading
    format: str = ""  # for a number; text has none


WORD_AND_SCORE = (Column("word"), Column("score", ".6f"))
INTERVAL = (Column("low", ".6f"), Column("high", ".6f"))  # follows the columns of one model

_to_json = json.JSONEncoder().encode


class Results:
    """Prints records. JSON shows all of a record's keys, and the other forms its `columns`."""

    def __init__(self, columns: Sequence[Column], as_json: bool) -> None:
        self._columns = columns
        self._as_json = as_json
        self._on_terminal = sys.stdout.isatty()

    def print(self, records: Iterable[Mapping[str, Any]], query: str | None = None) -> None:
        """`query` labels each line of a batch's answer."""
        start = self._start(query)
        if self._as_json:
            sys.stdout.write("".join([f"{start}{_to_json(record)[1:]}\n" for record in records]))
        elif self._on_terminal:
            self._print_table(records, query)
        else:
            sys.stdout.write("".join([start + self._line(record) + "\n" for record in records]))

    def print_scores(self, scores: Sequence[tuple[str, float]], query: str | None = None) -> None:
        """`print` for the columns WORD_AND_SCORE, quick enough to keep up with a batch search."""
        start = self._start(query)
        if self._as_json:
            lines = [f'{start}"word": {_to_json(w)}, "score": {round(s, 6)}}}\n' for w, s in scores]
        elif self._on_terminal:
            return self.print([{"word": word, "score": score} for word, score in scores], query)
        else:
            fields: list[Any] = list(chain.from_iterable(scores))
            if not "".join(fields[::2]).isprintable():
                fields[::2] = map(_field, fields[::2])
            template = start.replace("%", "%%") + "%s\t%.6f\n"
            lines = [template * len(scores) % tuple(fields)]  # twice as quick as line by line
        sys.stdout.write("".join(lines))

    def print_vector(self, numbers: str, query: str, error: str | None = None) -> None:
        """`print` for the one column `vector`, whose numbers are text already, between tabs."""
        if self._as_json:
            listed = numbers.replace("\t", ", ")
            failure = f', "error": {_to_json(error)}' if error else ""
            sys.stdout.write(f'{self._start(query)}"vector": [{listed}]{failure}}}\n')
        elif self._on_terminal:
            self.print([{"vector": numbers.replace("\t", " ")}], query)
        else:
            sys.stdout.write(f"{self._start(query)}{numbers}\n")

    def print_error(self, message: str, query: str) -> None:
        """In JSON a failed query gets a line too, so that a program which waits can go on."""
        if self._as_json:
            self.print([{"error": message}], query)

    def _start(self, query: str | None) -> str:
        """What a line has before its record's first field."""
        if self._as_json:
            return "{" if query is None else f'{{"query": {_to_json(query)}, '
        return "" if query is None else _field(query) + "\t"

    def _line(self, record: Mapping[str, Any]) -> str:
        return "\t".join([_cell(record[key], spec) for key, spec in self._columns])

    def _print_table(self, records: Iterable[Mapping[str, Any]], title: str | None) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for key, spec in self._columns:
            heading = Text(printable(key))
            table.add_column(heading, justify="right" if spec else "left", overflow="fold")
        for record in records:
            cells = [_cell(record[key], spec) for key, spec in self._columns]
            table.add_row(*(Text(printable(cell)) for cell in cells))
        console = Console()
        if title is not None:
            console.print(Text(printable(title), style="bold"))
        console.print(table)


def leave_stdout_to_json(as_json: bool, *outputs: str | None) -> None:
    if as_json and any(map(is_stdout, outputs)):
        raise UsageError("--json needs standard output to itself; write the other output to a file")


def fail_for(failures: Sequence[str]) -> None:
    """Ends a command that has printed what results it could, if any part of it failed."""
    sys.stdout.flush()
    for failure in failures:
        print_message(f"error: {failure}")
    if failures:
        raise typer.Exit(1)


def _cell(value: Any, spec: str) -> str:
    if isinstance(value, str):
        return _field(value)
    return "" if value is None else format(value, spec)


def _field(text: str) -> str:
    """`text` with what would end a field or a line spelt out."""
    if text.isprintable():
        return text
    return text.replace("\t", "\\t").replace("\r", "\\r").replace("\n", "\\n")
