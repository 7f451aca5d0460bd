"""The tables of a corpus, for every command that reads one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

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
    keeper: ExitStack | None = None,
) -> Iterator[Table]:
    """Each file that is not empty, or the one result of a query.

    Each lasts until the next, or as long as `keeper`.
    """
    if options.sql is None:
        openings = [open_file(database, path, wanted, options, reporter) for path in paths]
    else:
        openings = [open_query(database, paths, options.sql, wanted, options, reporter)]
    for opening in openings:
        with ExitStack() as own:
            if table := (keeper or own).enter_context(opening):
                database.reading = table.name
                yield table


def has_float_ids(database: Database, columns: Sequence[tuple[str, str]]) -> bool:
    """pandas turns a column of whole numbers into floats if it has a gap. 85123.0 is then 85123.

    Any other kind of value shows that the `.0` is meant, as among 2.0 and 2.1. `columns` has the
    SQL for the ids and for their source, in each of the files.
    """

    def is_found(condition: str) -> bool:
        return any(database.first(id, source, condition.format(id=id)) for id, source in columns)

    is_other = f"has_value({{id}}) AND NOT regexp_full_match({{id}}, '{_WHOLE_NUMBER}')"
    return is_found("contains({id}, '.')") and not is_found(is_other)


def without_point_zero(id: str, is_float: bool) -> str:
    return f"split_part({id}, '.', 1)" if is_float else id
