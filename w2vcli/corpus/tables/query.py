"""`--sql`: the table that the user's own SELECT makes of all the files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from w2vcli.corpus.tables.database import Database
from w2vcli.corpus.tables.failures import cause_of
from w2vcli.corpus.tables.files import open_file
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.sql import as_valid_text, identifier, literal
from w2vcli.corpus.tables.table import Table
from w2vcli.errors import UsageError, option
from w2vcli.files.delimited import columns_named, list_cells
from w2vcli.reporting import Reporter
from w2vcli.words import quote

# These only make rows of their arguments. Others read files, or write logs and profiles.
_TABLE_FUNCTIONS = ("unnest", "range", "generate_series", "json_each", "json_tree")


@contextmanager
def open_query(
    database: Database,
    paths: list[str],
    sql: str,
    wanted: Sequence[str],
    options: TableOptions,
    reporter: Reporter,
) -> Iterator[Table | None]:
    """None if every file is empty."""
    sql = as_valid_text(sql)
    _check_is_one_select(database, sql)
    with ExitStack() as files:
        tables = []
        for path in paths:
            if table := files.enter_context(open_file(database, path, wanted, options, reporter)):
                tables.append((table, path))
        if not tables:
            yield None
            return
        _warn_of_lacking_columns([table for table, _ in tables], wanted, reporter)
        as_text = _partly_floats([table for table, _ in tables])
        selects = [_with_names(table, path, as_text) for table, path in tables]
        database.rows(f"CREATE VIEW corpus AS {' UNION ALL BY NAME '.join(selects)}")
        database.confine_to(paths)
        # On one thread, even a query that groups or joins gives its rows in the same order twice.
        database.rows("SET threads = 1")
        yield _result(database, sql)
        database.rows(f"SET threads = {database.threads}")


def _check_is_one_select(database: Database, sql: str) -> None:
    import duckdb

    try:
        statements = database.connection.extract_statements(sql)
    except duckdb.Error as error:
        raise UsageError(f"{option('sql')} is not valid: {cause_of(error)}") from error
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise UsageError(f"{option('sql')} must be one SELECT, such as 'SELECT * FROM corpus'")

    def check_node(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("error"):
            raise UsageError(
                f"{option('sql')} must be one SELECT, with no other statement inside it"
            )
        if node.get("type") == "TABLE_FUNCTION":
            match node["function"]:
                case {  # our own advice wraps the user's query in this
                    "function_name": "query",
                    "arguments": [{"expression": {"literal": {"text": inner}}}],
                }:
                    _check_is_one_select(database, inner)
                case {"function_name": name} if name not in _TABLE_FUNCTIONS:
                    raise UsageError(f"{_only_corpus()}, so it cannot call {quote(name)}")
        return node

    ((tree,),) = database.rows(f"SELECT json_serialize_sql({literal(sql)})")
    json.loads(tree, object_hook=check_node)


def _only_corpus() -> str:
    return f"{option('sql')} reads only the table `corpus`, and no other file or address"


def _warn_of_lacking_columns(
    tables: list[Table], wanted: Sequence[str], reporter: Reporter
) -> None:
    """A file's rows have no value there, so a condition would drop them uncounted."""
    for column in wanted:
        lacking = [table.name for table in tables if not columns_named(table.columns, column)]
        if 0 < len(lacking) < len(tables):
            reporter.warn(f"{lacking[0]} has no column {quote(column)}, which other files have")


def _partly_floats(tables: list[Table]) -> set[str]:
    """The columns that hold floats in only some files. As floats, long ids would be rounded."""
    kinds: dict[str, set[bool]] = {}
    for table in tables:
        for column, kind in zip(table.columns, table.types, strict=True):
            kinds.setdefault(column.lower(), set()).add(kind in ("FLOAT", "DOUBLE"))
    return {column for column, are_floats in kinds.items() if len(are_floats) > 1}


def _with_names(table: Table, path: str, as_text: set[str]) -> str:
    """A file's rows, with its `filename` and a column for each folder such as `day=2024-01-31`."""
    values = [
        f"#{number}{'::VARCHAR' if column.lower() in as_text else ''} "
        f"AS {identifier(column or f'column{number}')}"
        for number, column in enumerate(table.columns, 1)
    ]
    folders = (folder.partition("=") for folder in Path(path).parent.parts)
    added = {key.lower(): unquote(value) for key, equals, value in folders if key and equals}
    own = {column.lower() for column in table.columns}
    for key, value in (added | {"filename": path}).items():
        if key not in own:
            values.append(f"{literal(value)} AS {identifier(key)}")
    # The outer SELECT tells apart columns of one name, which a UNION refuses.
    return f"SELECT * FROM (SELECT {', '.join(values)} FROM {table.source})"


def _result(database: Database, sql: str) -> Table:
    import duckdb

    try:
        # A view refuses a SELECT that hides a COPY or an INSERT, and runs nothing yet.
        database.rows(f"CREATE VIEW chosen AS {sql}")
        described = database.rows(f"DESCRIBE {sql}")  # the view would rename a repeated column
    except duckdb.PermissionException as error:
        raise UsageError(_only_corpus()) from error
    except (duckdb.ProgrammingError, duckdb.NotSupportedError, duckdb.DataError) as error:
        columns = [column for column, *_ in database.rows("DESCRIBE corpus")]
        raise UsageError(
            f"{option('sql')} failed: {cause_of(error)}\nthe table `corpus` has "
            f"{list_cells(columns)}; cast text to calculate with it, as in price::DOUBLE"
        ) from error
    columns, types = ([row[at] for row in described] for at in (0, 1))
    return Table(f"the result of {option('sql')}", "chosen", columns, types)
