"""The tables of a corpus, for every command that reads one."""

from collections.abc import Iterator, Sequence

from w2vcli.corpus.tables.database import Database
from w2vcli.corpus.tables.files import open_file
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.query import open_query
from w2vcli.corpus.tables.table import Table
from w2vcli.reporting import Reporter

_WHOLE_NUMBER = r"-?\d+(\.0+)?"


def open_tables(
    database: Database,
    paths: list[str],
    wanted: Sequence[str],
    options: TableOptions,
    reporter: Reporter,
) -> Iterator[Table]:
    """Each file that is not empty, or the one result of a query. Each lasts until the next."""
    if options.sql is None:
        openings = [open_file(database, path, wanted, options, reporter) for path in paths]
    else:
        openings = [open_query(database, paths, options.sql, wanted, options, reporter)]
    for opening in openings:
        with opening as table:
            if table:
                database.reading = table.name
                yield table


def without_point_zero(database: Database, id: str, source: str) -> str:
    """pandas turns a column of whole numbers into floats if it has a gap. 85123.0 is then 85123.

    Any other kind of value in the column shows that the `.0` is meant, as among 2.0 and 2.1.
    """
    is_float = f"contains({id}, '.')"
    is_other = f"has_value({id}) AND NOT regexp_full_match({id}, '{_WHOLE_NUMBER}')"
    if database.first(id, source, is_float) and not database.first(id, source, is_other):
        return f"split_part({id}, '.', 1)"
    return id
