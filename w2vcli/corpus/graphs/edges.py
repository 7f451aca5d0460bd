"""Reads edge lists. Text needs no DuckDB; any other table is first copied out as text."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.graphs._edges import EdgeScanner
from w2vcli.corpus.graphs.layout import Columns, Layout, choose_columns, find_layout
from w2vcli.corpus.tables.database import Database, open_database
from w2vcli.corpus.tables.files import as_table, is_parquet, read_head
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.reader import open_tables
from w2vcli.corpus.tables.sql import literal
from w2vcli.corpus.tables.table import Table
from w2vcli.corpus.tables.tidying import Tidier, blocks_of
from w2vcli.corpus.text import as_utf8
from w2vcli.errors import W2VError, option
from w2vcli.files.delimited import NUMBER, Row, split_line
from w2vcli.files.inputs import Input, open_input
from w2vcli.reporting import Reporter
from w2vcli.words import decode, encode, quote
from w2vcli.words.counter import WordCounter

_SAMPLE_LINES = 2_000
_BREAK = r"[\x00\t-\r]"


@dataclass
class EdgeList:
    """The rows of all the files, a block at a time."""

    nodes: WordCounter = field(default_factory=WordCounter)
    ends: list[NDArray[np.uint32]] = field(default_factory=list)  # a source and a target a row
    weights: list[NDArray[np.float64]] = field(default_factory=list)  # empty if there are none
    doubtful_rows: dict[tuple[str, ...], str] = field(default_factory=dict)  # each with its file


@dataclass
class EdgeReader:
    weight: str | None  # as the user gave it
    options: TableOptions
    threads: int
    reporter: Reporter
    _edges: EdgeList = field(default_factory=EdgeList)

    def read(self, paths: list[str]) -> EdgeList:
        if self.options.sql is not None:
            with open_database(self.threads) as database:
                for table in open_tables(database, paths, [], self.options, self.reporter):
                    self._read_table(database, table)
        else:
            for path in paths:
                with open_input(path) as file:
                    self._read_file(file, path)
        return self._edges

    def _read_file(self, file: Input, path: str) -> None:
        if not is_parquet(file):
            tidier = Tidier(read_head(file, self.options.encoding), file.name)
            if not tidier.is_json:
                return self._read_text(file, tidier)
        with open_database(self.threads) as database, database.new_link(path) as link:
            if table := as_table(database, file, path, link, [], self.options, self.reporter):
                self._read_table(database, table)

    def _read_text(self, file: Input, tidier: Tidier) -> None:
        blocks = self._whole_lines(file, tidier, self.options.encoding)
        head = next(blocks)
        lines = [decode(line) for line in head.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
        layout = find_layout(lines, self.weight, self.options.no_header, file.name, self.reporter)
        if layout is None:  # all the same, rows may follow a long preface
            layout = Layout(" ", Columns(0, 1, None, 2))
        if layout.doubtful_row:
            self._edges.doubtful_rows[tuple(layout.doubtful_row[:2])] = file.name
        self._scan(chain([head], blocks), layout, file.name, "line")

    def _read_table(self, database: Database, table: Table) -> None:
        columns = choose_columns(table.columns, self.weight, table.name, self.reporter)
        headings = table.columns[columns.source], table.columns[columns.target]
        if not self.options.no_header and all(map(NUMBER.fullmatch, headings)):
            raise W2VError(
                f"the header of {table.name} is an edge, {quote(' '.join(headings))}; "
                f"add {option('no_header', True)}"
            )
        chosen = (columns.source, columns.target, columns.weight)
        cells = [table.id(table.columns[at]) for at in chosen if at is not None]
        # The copy has a line for each row. A break becomes \v, which `_edge` refuses.
        values = [f"nullif(regexp_replace({cell}, '{_BREAK}', chr(11), 'g'), '')" for cell in cells]
        path = os.path.join(database.folder, "edges")
        database.run(
            f"COPY (SELECT {', '.join(values)} FROM {table.source}) TO {literal(path)} "
            "(FORMAT csv, HEADER false, DELIMITER '\t')",
            "loading",
            self.reporter,
        )
        copied = Columns(0, 1, None if columns.weight is None else 2, len(cells))
        with open_input(path) as file:
            blocks = Tidier(b"", table.name).whole_lines(blocks_of(file))
            self._scan(blocks, Layout("\t", copied, comment=None), table.name, "row")

    def _whole_lines(self, file: Input, tidier: Tidier, encoding: str) -> Iterator[bytes]:
        for lines in tidier.whole_lines(as_utf8(blocks_of(file), encoding, file.name)):
            if file.size:
                self.reporter.progress("reading", file.stored_position(), file.size, "B")
            yield tidier.tidy(lines)

    def _scan(self, blocks: Iterator[bytes], layout: Layout, name: str, unit: str) -> None:
        edges, is_weighted, lines = self._edges, layout.columns.weight is not None, 0
        header = encode(layout.header[layout.columns.source]) if layout.header else b""
        for block in blocks:
            scanner = EdgeScanner(edges.nodes, block, layout.delimiter, layout.columns)
            for _ in range(layout.skipped_lines - lines):
                scanner.next_line()
            while (line := scanner.next_odd_line(header)) is not None:
                try:
                    if edge := _edge(decode(line), layout):
                        scanner.add(*edge)
                except ValueError as error:
                    place = f"{name}, {unit} {lines + scanner.lines:,}"
                    raise W2VError(f"{place} ({quote(decode(line).strip())}) {error}") from None
            lines += scanner.lines
            ends, weights = scanner.edges()
            if not len(ends):
                continue
            if edges.ends and is_weighted != bool(edges.weights):
                has = "has weights" if is_weighted else "has no weights"
                raise W2VError(f"{name} {has}, unlike the files before it; give them all or none")
            edges.ends.append(ends)
            if is_weighted:
                edges.weights.append(weights)


def _edge(line: str, layout: Layout) -> tuple[bytes, bytes, float] | None:
    """None for a blank line, a comment or a repeated header. A ValueError says what is wrong."""
    columns = layout.columns
    row: Row = [cell.strip(" ") for cell in split_line(line, layout.delimiter)]
    if layout.comment and (not any(row) or layout.comment.match(line)):
        return None
    row += [""] * (columns.width - len(row))
    if row == layout.header:
        return None
    if len(row) > columns.width:
        raise ValueError(
            f"has more fields than the first row's {columns.width}; "
            "put quotes round a name that holds the delimiter"
        )
    source, target = row[columns.source], row[columns.target]
    if not source or not target:
        raise ValueError("has fewer than two nodes; mend or remove it")
    if re.search(_BREAK, source + target):
        raise ValueError("has a tab or a line break in a node's name; replace it with a space")
    weight = 1.0 if columns.weight is None else _weight(row[columns.weight], layout.delimiter)
    return encode(source), encode(target), weight


def _weight(cell: str, delimiter: str) -> float:
    if not cell:
        raise ValueError("has no weight; mend or remove it")
    # Only semicolons show that a comma marks decimals. Elsewhere it may mark thousands.
    number = cell.replace(",", ".") if delimiter == ";" else cell
    if "," in number or not NUMBER.fullmatch(number) or not math.isfinite(float(number)):
        raise ValueError(f"has the weight {quote(cell)}, which is no number such as 2 or 0.5")
    if float(number) < 0:
        raise ValueError("has a negative weight, but a walk takes an edge as often as it weighs")
    return float(number)
