"""A table's column of texts."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

from w2vcli.corpus.sources import describe_sources
from w2vcli.corpus.tables.database import Database, open_database
from w2vcli.corpus.tables.missing import report_missing
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.reader import has_float_ids, open_tables, without_point_zero
from w2vcli.corpus.tables.table import Table
from w2vcli.corpus.text import SourceText, split_into_blocks
from w2vcli.reporting import Reporter

_BATCH_CHARACTERS = 1 << 20
_MOST_BATCH_ROWS = 10_000
_TEXT_END = b"\xff"  # no UTF-8 holds it
_AS_LINES = bytes.maketrans(b"\n\r\0" + _TEXT_END, b"   \n")


class Texts(NamedTuple):
    """Some rows of a table."""

    source: str
    texts: list[bytes]  # UTF-8
    has_value: list[bool]  # false for a text that is empty, or a word such as NULL
    ids: list[str] | None


def as_lines(texts: list[bytes]) -> bytes:
    """Each text with spaces for its own line ends and NULs, and a newline after it."""
    return _TEXT_END.join([*texts, b""]).translate(_AS_LINES)


def read_texts(
    paths: list[str],
    text: str,
    id: str | None,
    options: TableOptions,
    reporter: Reporter,
) -> Iterator[Texts]:
    """Every row, in the files' order. The columns are called `text` and `id`."""
    rows = missing = 0
    # Each thread would hold thousands of texts, and one keeps ahead of the Python below.
    with open_database(threads=1) as database, ExitStack() as keeper:
        tables: Iterable[Table]
        if id is None:
            tables = open_tables(database, paths, [text], options, reporter)
        else:  # one rule must hold for the ids of all the files
            tables = list(open_tables(database, paths, [text, id], options, reporter, keeper))
            is_float = has_float_ids(database, [(table.id(id), table.source) for table in tables])
        for table in tables:
            database.reading = table.name
            values = [f"encode({table.text(text)})", f"has_value({table.text(text)})"]
            if id is not None:
                values.append(without_point_zero(table.id(id), is_float))
            for batch in _batches(database, f"SELECT {', '.join(values)} FROM {table.source}"):
                texts, has_value, *ids = map(list, zip(*batch, strict=True))
                rows += len(batch)
                missing += has_value.count(False)
                reporter.progress("reading", rows, None, "rows")
                yield Texts(table.name, texts, has_value, ids[0] if ids else None)
    report_missing(describe_sources(paths), rows, missing, [text], options, reporter)


def read_text_column(
    paths: list[str], column: str, options: TableOptions, reporter: Reporter
) -> Iterator[SourceText]:
    """A line for each row."""
    for source, texts, has_value, _ in read_texts(paths, column, None, options, reporter):
        if not all(has_value):
            texts = [text if kept else b"" for text, kept in zip(texts, has_value, strict=True)]
        yield from split_into_blocks(as_lines(texts), source)


def _batches(database: Database, query: str) -> Iterator[list[tuple[Any, ...]]]:
    result = database.connection.execute(query)
    count = 16
    while rows := result.fetchmany(count):
        yield rows
        # Rows may be words or whole books, so a batch is sized by a sample of the last.
        sample = rows[:: len(rows) // 16 + 1]
        row_size = sum(len(row[0]) for row in sample) // len(sample) + 1
        count = min(_BATCH_CHARACTERS // row_size + 1, 4 * count, _MOST_BATCH_ROWS)
