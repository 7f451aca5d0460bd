"""Opens a file as a `Table`, in whichever format its first bytes show."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from w2vcli.corpus.tables.csv_files import csv_table, find_header
from w2vcli.corpus.tables.database import Database, open_database
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.sql import literal
from w2vcli.corpus.tables.table import Table, nested_column
from w2vcli.corpus.tables.tidying import MAX_ROW_BYTES, Tidier, blocks_of
from w2vcli.corpus.text import as_utf8, is_utf8, recoded
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.delimited import columns_named, list_cells
from w2vcli.files.inputs import Input, open_input
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.files import link_to
from w2vcli.system.streams import is_stored_file
from w2vcli.words import decode

_HEAD_BYTES = 1 << 20
_PARQUET_SIGNATURE = b"PAR1"
_JSON_SAMPLE_ROWS = 1000


@contextmanager
def open_file(
    database: Database, path: str, wanted: Sequence[str], options: TableOptions, reporter: Reporter
) -> Iterator[Table | None]:
    """A table with the `wanted` columns, or else with all. A file with nothing in it gives None."""
    with database.new_link(path) as link:
        with open_input(path) as file:
            table = as_table(database, file, path, link, wanted, options, reporter)
        yield table


def list_columns(path: str, encoding: str) -> str:
    """A table's columns, as a message lists them."""
    with open_input(path) as file:
        head = b"" if is_parquet(file) else read_head(file, encoding)
        tidier = Tidier(head, path)
        if head and not tidier.is_json:  # this needs no long copy
            return list_cells(find_header(tidier.tidy(head), [], TableOptions(), path).first)
    options = TableOptions(encoding)
    with open_database(1) as database, open_file(database, path, [], options, SILENT) as table:
        return list_cells(table.columns if table else [])


def as_table(
    database: Database,
    file: Input,
    path: str,
    link: str,
    wanted: Sequence[str],
    options: TableOptions,
    reporter: Reporter,
) -> Table | None:
    """`open_file`, for a file that is open already. `link` is from `Database.new_link`."""
    is_stored = is_stored_file(path) and not file.compression
    if is_parquet(file):
        _refuse_no_header(options, f"{file.name} is Parquet")
        if not (is_stored and link_to(path, link)):
            _copy(blocks_of(file), link, file, reporter)
        return _parquet_table(database, link, file.name)
    head = read_head(file, options.encoding)
    tidier = Tidier(head, file.name)
    head = tidier.tidy(head)
    if not head.strip():
        return None
    header = None
    if tidier.is_json:
        _refuse_no_header(options, f"{file.name} is JSON")
        _check_json_lines(head, file.name)
    else:
        header = find_header(head, wanted, options, file.name)  # before a long copy
    is_ready = is_stored and is_utf8(options.encoding) and _is_tidy_file(path, tidier)
    if not (is_ready and link_to(path, link)):
        text = recoded(blocks_of(file), options.encoding, file.name)
        _copy(map(tidier.tidy, tidier.whole_lines(text)), link, file, reporter)
    if options.sql:
        wanted = []  # a query may use any column
    if header:
        return csv_table(database, link, file.name, header, wanted, options.no_header)
    return _json_table(database, link, file.name, wanted)


def is_parquet(file: Input) -> bool:
    return file.peek(len(_PARQUET_SIGNATURE)) == _PARQUET_SIGNATURE


def read_head(file: Input, encoding: str) -> bytes:
    """The first bytes as UTF-8, with the whole of a long first row."""
    head = file.peek(_HEAD_BYTES)
    if b"\n" not in head:
        head = file.peek(MAX_ROW_BYTES)
    head = next(recoded(iter([head]), encoding, file.name), b"")
    # A cell may hold a NUL, so only the first line must pass for text.
    next(as_utf8(iter([head.partition(b"\n")[0]]), "utf-8", file.name))
    return head


def _refuse_no_header(options: TableOptions, format: str) -> None:
    if options.no_header:
        raise UsageError(f"{format}, whose columns have names; leave out {option('no_header')}")


def _is_tidy_file(path: str, tidier: Tidier) -> bool:
    with open_input(path) as file:
        return all(map(tidier.is_tidy, tidier.whole_lines(blocks_of(file))))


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


def _parquet_table(database: Database, link: str, name: str) -> Table:
    source = f"read_parquet({literal(link)}, hive_partitioning = false)"
    types = [kind for _, kind, *_ in database.rows(f"DESCRIBE FROM {source}")]
    # DuckDB would rename `id` beside `ID`, so the names come from the file's own tree of fields.
    fields = database.rows(f"SELECT name, num_children FROM parquet_schema({literal(link)})")
    columns, inner_fields = [], 0
    for field, children in fields[1:]:
        if inner_fields:
            inner_fields -= 1
        else:
            columns.append(field)
        inner_fields += children or 0
    return Table(name, source, columns, types)


def _check_json_lines(head: bytes, name: str) -> None:
    start = decode(head[:1000]).lstrip()
    if start.startswith("["):
        raise W2VError(f"{name} is one JSON array; make JSON Lines of it with `jq -c '.[]'`")
    if start.startswith("{\n"):
        raise W2VError(f"{name} spreads a record over lines; make JSON Lines of it with `jq -c .`")
    if start.startswith("{'"):
        raise W2VError(
            f"{name} holds Python's dictionaries, which are not JSON; write them with json.dumps\n"
            "or pipe it through `python3 -c 'import ast, json, sys; "
            "[print(json.dumps(ast.literal_eval(row))) for row in sys.stdin]'`"
        )


def _json_table(database: Database, link: str, name: str, wanted: Sequence[str]) -> Table:
    """Its columns are the top-level keys."""
    file = f"""{literal(link)}, format = 'newline_delimited', compression = 'uncompressed',
        maximum_object_size = {MAX_ROW_BYTES}, hive_partitioning = false"""

    def find_keys(limit: str) -> dict[str, bool]:
        """Each key, and whether it holds lists or records."""
        query = f"""
            SELECT key, bool_or(json_type(value) IN ('ARRAY', 'OBJECT')) FROM (
                SELECT unnest(json_keys(json)) AS key, unnest(json -> '$.*') AS value,
                    unnest(range(len(json_keys(json)))) AS place
                FROM (FROM read_json_objects({file}) {limit})
            ) WHERE key <> '' GROUP BY key ORDER BY min(place), key
        """
        return dict(database.rows(query))

    is_nested = find_keys(f"LIMIT {_JSON_SAMPLE_ROWS}") if wanted else {}
    if not wanted or not all(columns_named(list(is_nested), column) for column in wanted):
        is_nested = find_keys("")
    keys = list(is_nested)
    found = [[keys[at] for at in columns_named(keys, column)] for column in wanted]
    if wanted and all(found):
        keys = [key for matches in found for key in matches]
        if nested := next(filter(is_nested.get, keys), None):
            raise nested_column(nested, name)
    # DuckDB cannot read two keys that differ only in case, so the first of them stands.
    keys = list({key.lower(): key for key in reversed(keys)}.values())[::-1]
    types = ["JSON" if is_nested[key] else "VARCHAR" for key in keys]
    columns = ", ".join(f"{literal(key)}: '{kind}'" for key, kind in zip(keys, types, strict=True))
    return Table(name, f"read_json({file}, records = true, columns = {{{columns}}})", keys, types)
