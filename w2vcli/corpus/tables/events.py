"""An event log as text: a line for each session, with its items in order of time."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from w2vcli.corpus.sources import describe_sources
from w2vcli.corpus.tables._sessions import join_sessions
from w2vcli.corpus.tables.baskets import has_sorted_baskets
from w2vcli.corpus.tables.database import Database, naming_failures, open_database
from w2vcli.corpus.tables.reader import open_table
from w2vcli.corpus.tables.times import time_keys
from w2vcli.corpus.text import BLOCK_BYTES, SourceText, cut_between_tokens
from w2vcli.errors import W2VError, option
from w2vcli.reporting import Reporter
from w2vcli.words import quote

# How databases, R and Python write a missing value. All such rows would make one huge session.
_NO_VALUE = r"'NULL', 'null', '\N', 'NA', 'N/A', 'n/a', '#N/A', '<NA>', 'NaN', 'nan', 'NaT', 'None'"
_EVENTS_VIEW = "CREATE OR REPLACE VIEW events AS SELECT *, rowid AS position FROM rows"


class EventColumns(NamedTuple):
    session: str
    item: str
    time: str | None


def read_events(
    paths: list[str], columns: EventColumns, encoding: str, threads: int, reporter: Reporter
) -> Iterator[SourceText]:
    """The sessions of all the files together, in the byte order of their ids."""
    name = describe_sources(paths)
    with open_database(threads) as database:
        with naming_failures(name):
            _load(database, paths, columns, encoding, reporter)
            count = _count_events(database, name, columns, reporter)
            order = _sort_keys(database, name, columns, reporter)
            # Through a file, the rows reach us many times faster than as Python's objects.
            sorted_path = os.path.join(database.folder, "sorted")
            database.run(
                f"COPY (SELECT session, item FROM events ORDER BY {', '.join(order)}) TO $path "
                "(FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')",
                {"path": sorted_path},
                "sorting",
                reporter,
            )
            if _count_breaks(sorted_path) != 2 * count:  # a tab and a newline for each event
                raise _bad_id(database, name, columns)
        database.connection.close()  # which frees its memory
        for text in cut_between_tokens(_sessions(sorted_path, reporter), name):
            yield SourceText(text, name)


def _load(
    database: Database, paths: list[str], columns: EventColumns, encoding: str, reporter: Reporter
) -> None:
    """Makes `rows`, which has every row in the files' order, and `events`, the complete ones."""
    wanted = {role: column for role, column in columns._asdict().items() if column is not None}
    connection = database.connection
    connection.execute(f"CREATE TABLE rows ({', '.join(f'{role} VARCHAR' for role in wanted)})")
    for path in paths:
        with open_table(database, path, list(wanted.values()), encoding, reporter) as table:
            database.run(f"INSERT INTO rows {table.query}", table.parameters, "loading", reporter)
    # Trimming or looking up every value would be slow, so a quick test comes first.
    tests = [f"if({role} < '!', trim({role}) <> '', true)" for role in wanted]
    tests += [
        f"(strlen({role}) > 4 OR {role} NOT IN ({_NO_VALUE}))" for role in wanted if role != "item"
    ]
    connection.execute(f"{_EVENTS_VIEW} WHERE {' AND '.join(tests)}")


def _count_events(database: Database, name: str, columns: EventColumns, reporter: Reporter) -> int:
    query = "SELECT (SELECT count(*) FROM rows), count(*) FROM events"
    ((rows, events),) = database.connection.execute(query).fetchall()
    needed = "session or item" if columns.time is None else "session, item or time"
    if not events:
        raise W2VError(f"{name} has no events" + (f": each row lacks its {needed}" if rows else ""))
    if events < rows:
        reporter.note(f"{name}: left out {rows - events:,} of {rows:,} rows, with no {needed}")
    else:
        database.connection.execute(_EVENTS_VIEW)  # later queries need not test each row
    return int(events)


def _sort_keys(
    database: Database, name: str, columns: EventColumns, reporter: Reporter
) -> list[str]:
    shuffles = has_sorted_baskets(database.connection, columns.time is not None)
    times = []
    if columns.time is not None:
        place = f"the column {quote(columns.time)} of {name}"
        times = time_keys(database.connection, place, keeps_file_order=not shuffles)
    if not shuffles:
        return ["session", *times, "position"]
    reporter.note(
        f"{name}: shuffling each session's items, which are sorted by id, "
        f"except where {option('time')} orders them"
    )
    return ["session", *times, "hash(position)"]


def _count_breaks(path: str) -> int:
    """How many of a file's bytes no id may hold. This is far quicker than searching each id."""
    count = 0
    with open(path, "rb") as file:
        while block := file.read(BLOCK_BYTES):
            values = np.frombuffer(block, np.uint8)
            is_line_break_or_tab = (values >= ord("\t")) & (values <= ord("\r"))
            count += int(np.count_nonzero(is_line_break_or_tab | (values == 0)))
    return count


def _bad_id(database: Database, name: str, columns: EventColumns) -> W2VError:
    query = r"""
        SELECT
            min(session) FILTER (regexp_matches(session, '[\x00\t-\r]')),
            min(item) FILTER (regexp_matches(item, '[\x00\t-\r]'))
        FROM events
    """
    ((session, item),) = database.connection.execute(query).fetchall()
    column, bad_id = (columns.item, item) if session is None else (columns.session, session)
    return W2VError(
        f"the column {quote(column)} of {name} has {quote(bad_id)}, but an id "
        "cannot hold a tab, a line break or a NUL; replace them with spaces"
    )


def _sessions(path: str, reporter: Reporter) -> Iterator[bytes]:
    size, session = os.path.getsize(path), b""
    with open(path, "rb") as file:
        while events := file.read(BLOCK_BYTES) + file.readline():
            text, session = join_sessions(events, session)
            reporter.progress("reading", file.tell(), size, "B")
            yield text
