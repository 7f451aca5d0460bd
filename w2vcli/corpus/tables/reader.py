"""Opens a table for DuckDB, and reads columns of it as text.

No name of the user's is ever part of a query. DuckDB sees a link to the file, since it would take
some file names for patterns or addresses, and it is given columns by position or as parameters.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from w2vcli.corpus.tables.database import Database, naming_failures, open_database
from w2vcli.corpus.tables.layout import HEAD_BYTES, PARQUET_SIGNATURE, Layout, text_layout
from w2vcli.corpus.text import as_utf8, is_utf8
from w2vcli.errors import W2VError
from w2vcli.files.inputs import Input, StrPath, is_descriptor, open_input
from w2vcli.reporting import SILENT, Reporter

MAX_ROW_BYTES = 16 << 20
_BATCH_CHARACTERS = 1 << 20
_MOST_BATCH_ROWS = 10_000
_WHOLE_FLOAT = r"(-?\d+)\.0+"

Row = tuple[str, ...]

_SCANS = {
    "csv": f"""read_csv(
        $path, columns = $columns, delim = $delimiter, quote = $quote, escape = $quote,
        skip = $skip, header = true, auto_detect = false, compression = 'none',
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {MAX_ROW_BYTES}, hive_partitioning = false
    )""",
    "json": f"""read_json(
        $path, columns = $columns, format = 'newline_delimited', records = true,
        maximum_object_size = {MAX_ROW_BYTES}, hive_partitioning = false
    )""",
    "parquet": "read_parquet($path, hive_partitioning = false)",
}


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    layout: Layout
    query: str  # selects the wanted columns as text, with '' for a missing value
    parameters: dict[str, Any]


def read_rows(
    path: StrPath,
    columns: Sequence[str],
    encoding: str = "utf-8",
    threads: int | None = None,
    reporter: Reporter = SILENT,
) -> Iterator[list[Row]]:
    """The values of `columns` in each row, in the file's order and in batches.

    Every value is text, and a missing one is empty. `path` may be `-`, or compressed.
    """
    with open_database(threads) as database:
        yield from table_rows(database, path, columns, encoding, reporter)


def table_rows(
    database: Database, path: StrPath, columns: Sequence[str], encoding: str, reporter: Reporter
) -> Iterator[list[Row]]:
    """Like `read_rows`, with a database that several tables can share."""
    with open_table(database, path, columns, encoding, reporter) as table:
        result = database.connection.execute(table.query, table.parameters)
        count = 16
        while rows := result.fetchmany(count):
            yield rows
            # Rows may be words or whole books, so a batch is sized by a sample of the last.
            sample = rows[:: len(rows) // 16 + 1]
            row_size = sum(map(len, chain.from_iterable(sample))) // len(sample) + 1
            count = min(_BATCH_CHARACTERS // row_size + 1, 4 * count, _MOST_BATCH_ROWS)


def list_columns(path: StrPath, encoding: str) -> str:
    """A table's columns, as a message lists them."""
    with open_input(path) as file:
        if file.peek(len(PARQUET_SIGNATURE)) != PARQUET_SIGNATURE:
            return text_layout(_head(file, encoding), [], file.name).listed()
    with open_database(1) as database, open_table(database, path, [], encoding, SILENT) as table:
        return table.layout.listed()


@contextmanager
def open_table(
    database: Database, path: StrPath, columns: Sequence[str], encoding: str, reporter: Reporter
) -> Iterator[Table]:
    """A failure of DuckDB's within the block is blamed on this table."""
    link = os.path.join(database.folder, "table")
    with open_input(path) as file, naming_failures(file.name):
        is_stored = path != "-" and file.size is not None and not file.compression
        is_stored &= not is_descriptor(path)  # DuckDB would share its position with us
        blocks: Iterator[bytes] = iter(lambda: file.read(HEAD_BYTES), b"")
        layout = None
        if file.peek(len(PARQUET_SIGNATURE)) != PARQUET_SIGNATURE:
            head = _head(file, encoding)
            layout = text_layout(head, columns, file.name)
            for column in columns:  # before a long copy
                layout.position(column, file.name)
            is_stored &= is_utf8(encoding) and not _mixes_line_ends(head)
            blocks = _with_newlines(as_utf8(blocks, encoding, file.name))
        try:
            if is_stored:
                os.symlink(os.path.realpath(path), link)
            else:
                _copy(blocks, link, file, reporter)
            layout = layout or _parquet_layout(database, link)
            yield _plan(database, link, file.name, layout, columns)
        finally:
            with suppress(FileNotFoundError):
                os.remove(link)


def _head(file: Input, encoding: str) -> bytes:
    """The first bytes as UTF-8, with the whole of a long first row."""
    head = file.peek(HEAD_BYTES)
    if b"\n" not in head:
        head = file.peek(MAX_ROW_BYTES)
    return next(as_utf8(iter([head]), encoding, file.name), b"")


def _mixes_line_ends(head: bytes) -> bool:
    return 0 < head.count(b"\r\n") < head.count(b"\n")


def _with_newlines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """CRLF as LF, since DuckDB refuses a file that has both."""
    held = b""
    for block in blocks:
        text = (held + block).replace(b"\r\n", b"\n") if held or b"\r" in block else block
        held = b"\r" if text.endswith(b"\r") else b""
        yield text.removesuffix(held)
    yield held


def _copy(blocks: Iterable[bytes], path: str, file: Input, reporter: Reporter) -> None:
    try:
        with open(path, "wb") as copy:
            for block in blocks:
                copy.write(block)
                done = file.stored_position() if file.size else copy.tell()
                reporter.progress("unpacking", done, file.size, "B")
    except OSError as error:
        raise W2VError(
            f"cannot write a plain copy of {file.name} as {path}: {error.strerror}; "
            "set TMPDIR to a folder with more room"
        ) from error


def _parquet_layout(database: Database, link: str) -> Layout:
    query = f"DESCRIBE FROM {_SCANS['parquet']}"
    described = database.connection.execute(query, {"path": link}).fetchall()
    types = {name: kind for name, kind, *_ in described}
    nested = frozenset(
        name
        for name, kind in types.items()
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP"))
    )
    binary = frozenset(name for name, kind in types.items() if kind == "BLOB")
    return Layout("parquet", list(types), nested, binary=binary)


def _plan(
    database: Database, link: str, name: str, layout: Layout, columns: Sequence[str]
) -> Table:
    positions = [layout.position(column, name) for column in columns]
    parameters: dict[str, Any] = {"path": link}
    if layout.format == "json":
        keys = [layout.columns[position] for position in positions]
        parameters["columns"] = dict.fromkeys(keys, "VARCHAR")
        positions = [list(parameters["columns"]).index(key) for key in keys]
    elif layout.format == "csv":
        parameters["columns"] = {f"c{number}": "VARCHAR" for number in range(len(layout.columns))}
        parameters |= {"delimiter": layout.delimiter, "quote": '"', "skip": layout.title_rows}
        if layout.delimiter == "\t" and not _quotes_are_sound(database, parameters):
            parameters["quote"] = ""
    rows = f"FROM {_SCANS[layout.format]}"
    if layout.format == "csv" and len(layout.columns) > 1:
        is_header, spellings = _header_test(layout, positions)
        rows = f"FROM (SELECT * {rows} WHERE NOT ({is_header}))"
        parameters |= spellings
    values = [_as_text(layout, position) for position in positions]
    if layout.may_have_floats:
        values = [_without_point_zero(database, value, rows, parameters) for value in values]
    return Table(name, layout, f"SELECT {', '.join(values)} {rows}", parameters)


def _header_test(layout: Layout, positions: list[int]) -> tuple[str, dict[str, str]]:
    """SQL and its parameters for whether a row repeats the header, as in files that were joined."""
    # One text may be its column's name by chance, so at least two columns must be.
    compared = set(positions)
    if len(compared) < 2:
        compared.add(1 if 0 in compared else 0)
    tests = []
    parameters: dict[str, str] = {}
    for position in sorted(compared):
        name = layout.columns[position]
        spellings = [name, f"{name} "]
        if position == 0:  # a later file's byte-order mark stays, and hides a quote after it
            spellings += [f"\ufeff{name}", f'\ufeff"{name}"']
        named = {f"name{position}_{number}": one for number, one in enumerate(spellings)}
        tests.append(f"{_as_text(layout, position)} IN (${', $'.join(named)})")
        parameters |= named
    return " AND ".join(tests), parameters


def _without_point_zero(
    database: Database, value: str, rows: str, parameters: dict[str, Any]
) -> str:
    """pandas turns a column of whole numbers into floats if it has a gap. 85123.0 is then 85123.

    Any other value in the column shows that the `.0` is meant, as among the versions 2.0 and 2.1.
    """
    fits = f"regexp_full_match({value}, '{_WHOLE_FLOAT}|nan|NaN|')"
    query = f"SELECT 1 {rows} WHERE NOT {fits} LIMIT 1"
    if database.connection.execute(query, parameters).fetchall():
        return value
    return f"regexp_extract({value}, '{_WHOLE_FLOAT}', 1)"


def _as_text(layout: Layout, position: int) -> str:
    value = f"#{position + 1}"
    if layout.columns[position] in layout.binary:
        return f"coalesce(try(decode({value})), {value}::VARCHAR, '')"
    return f"coalesce(trim({value}), '')" if layout.is_padded else f"coalesce({value}::VARCHAR, '')"


def _quotes_are_sound(database: Database, parameters: dict[str, Any]) -> bool:
    """Some programs quote a TSV's fields as a CSV's. For others, a quote is only a character."""
    import duckdb

    def count_rows(quote: str) -> int:
        query = f"SELECT count(*) FROM {_SCANS['csv']}"
        database.connection.execute(query, parameters | {"quote": quote})
        return int(database.connection.fetchall()[0][0])

    try:
        rows = count_rows('"')
        # Two stray quotes may pair up by chance, and swallow the whole rows between them.
        return rows == count_rows("")
    except duckdb.InvalidInputException as error:
        return "unterminated quote" not in str(error)
