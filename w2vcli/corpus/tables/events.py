"""An event log as text: a line for each session, with its items in order of time."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.corpus.sources import describe_sources
from w2vcli.corpus.tables._sessions import join_sessions
from w2vcli.corpus.tables.database import Database, open_database
from w2vcli.corpus.tables.missing import report_missing
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.reader import has_float_ids, open_tables, without_point_zero
from w2vcli.corpus.tables.sql import literal
from w2vcli.corpus.tables.times import TimeColumn
from w2vcli.corpus.text import BLOCK_BYTES, SourceText, cut_between_tokens
from w2vcli.errors import W2VError
from w2vcli.reporting import Reporter
from w2vcli.words import quote

_SAMPLE_ROWS = 20_000
_FALLS_PER_RISE = 10  # of the times in a log that is newest first; joined exports add a few rises


class EventColumns(NamedTuple):
    """The user's names. Several columns may make up a session's key, or a time."""

    session: Sequence[str]
    item: str
    time: Sequence[str]

    def by_role(self) -> dict[str, str]:
        """Each one under the name that it has in our own queries."""
        sessions = {f"session{number}": column for number, column in enumerate(self.session)}
        times = {f"time{number}": column for number, column in enumerate(self.time)}
        return sessions | {"item": self.item} | times


def read_events(
    paths: list[str], columns: EventColumns, options: TableOptions, threads: int, reporter: Reporter
) -> Iterator[SourceText]:
    """The sessions of all the files together, in the byte order of their ids."""
    name, roles = describe_sources(paths), columns.by_role()
    with open_database(threads) as database:
        declared = ", ".join(f"{role} VARCHAR" for role in roles)
        database.rows(f"CREATE TABLE rows (file INTEGER, {declared})")
        tables = open_tables(database, paths, list(roles.values()), options, reporter)
        for number, table in enumerate(tables):
            values = ", ".join(map(table.id, roles.values()))
            load = f"INSERT INTO rows SELECT {number}, {values} FROM {table.source}"
            database.run(load, "loading", reporter)
        database.reading = name
        count = _choose_events(database, name, roles, options, reporter)
        order = _sort_keys(database, name, roles, options, reporter)
        # Through a file, the rows reach us many times faster than as Python's objects.
        sorted_path = os.path.join(database.folder, "sorted")
        database.run(
            f"COPY (SELECT session, item FROM events ORDER BY {', '.join(order)}) "
            f"TO {literal(sorted_path)} "
            "(FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')",
            "sorting",
            reporter,
        )
        if _count_breaks(sorted_path) != 2 * count:  # a tab and a newline for each event
            _refuse_bad_id(database, name, roles)
        database.connection.close()  # which frees its memory
        for text in cut_between_tokens(_sessions(sorted_path, reporter), name):
            yield SourceText(text, name)


def _choose_events(
    database: Database, name: str, roles: dict[str, str], options: TableOptions, reporter: Reporter
) -> int:
    """Makes `events`, which has the complete rows and their positions, and counts them."""
    counts = ", ".join(f"count_if(has_value({role}))" for role in roles)
    ((rows, *filled),) = database.rows(f"SELECT count(*), {counts} FROM rows")
    with_gaps = [role for role, count in zip(roles, filled, strict=True) if rows and count < rows]
    is_complete = " AND ".join(f"has_value({role})" for role in with_gaps) or "true"
    ((events,),) = database.rows(f"SELECT count(*) FROM rows WHERE {is_complete}")
    columns = [roles[role] for role in with_gaps]
    report_missing(name, rows, rows - events, columns, options, reporter)
    values = {
        role: without_point_zero(role, has_float_ids(database, [(role, "rows")])) for role in roles
    }
    key = " || chr(31) || ".join(values[role] for role in roles if role.startswith("session"))
    named = ", ".join(f"{value} AS {role}" for role, value in values.items())
    database.rows(
        f"CREATE VIEW events AS SELECT {key} AS session, {named}, file, rowid AS position "
        f"FROM rows WHERE {is_complete}"
    )
    return int(events)


def _sort_keys(
    database: Database, name: str, roles: dict[str, str], options: TableOptions, reporter: Reporter
) -> list[str]:
    times = [
        TimeColumn(database, role, column, name, options)
        for role, column in roles.items()
        if role.startswith("time")
    ]
    keys = [time.sort_key() for time in times]
    if not keys or _never_go_back(database, keys):  # then the sort is much quicker without them
        return ["session", "position"]
    if _is_newest_first(database, keys):
        reporter.note(f"{name} is newest first, so rows of one time are read from the bottom up")
        return ["session", *keys, "position DESC"]
    return ["session", *keys, "position"]


def _moment(keys: list[str]) -> str:
    return keys[0] if len(keys) == 1 else f"({', '.join(keys)})"


def _never_go_back(database: Database, keys: list[str]) -> bool:
    moments = f"(SELECT {_moment(keys)} AS moment FROM events)"
    return not database.rows(
        f"SELECT 1 FROM {moments} QUALIFY moment < lag(moment) OVER () LIMIT 1"
    )


def _is_newest_first(database: Database, keys: list[str]) -> bool:
    """Whether times nearly always fall, down each file or else within each session.

    A few falls, as from late rows, show nothing. Nor does the order of the files.
    """
    for run in "file", "file, session":
        ((falls, rises),) = database.rows(f"""
            SELECT count(*) FILTER (moment < previous), count(*) FILTER (moment > previous) FROM (
                SELECT {_moment(keys)} AS moment,
                    lag(moment) OVER (PARTITION BY {run} ORDER BY position) AS previous
                FROM (FROM events LIMIT {_SAMPLE_ROWS})
            )
        """)
        if falls > _FALLS_PER_RISE * (rises + 1):
            return True
    return False


def _count_breaks(path: str) -> int:
    """How many of a file's bytes no id may hold. This is far quicker than searching each id."""
    count = 0
    with open(path, "rb") as file:
        while block := file.read(BLOCK_BYTES):
            values = np.frombuffer(block, np.uint8)
            is_line_break_or_tab = (values >= ord("\t")) & (values <= ord("\r"))
            count += int(np.count_nonzero(is_line_break_or_tab | (values == 0)))
    return count


def _refuse_bad_id(database: Database, name: str, roles: dict[str, str]) -> None:
    for role, column in roles.items():
        if bad_id := database.first(role, "events", rf"regexp_matches({role}, '[\x00\t-\r]')"):
            raise W2VError(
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
