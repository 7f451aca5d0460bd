"""Has DuckDB read a CSV or TSV. Its own sniffer is not used, since it may skip rows."""

import os
from collections.abc import Sequence
from dataclasses import replace

from w2vcli.corpus.tables.database import Database
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.quotes import STANDARD, find_quoting
from w2vcli.corpus.tables.sql import identifier, literal, literals
from w2vcli.corpus.tables.table import Table, find_column
from w2vcli.corpus.tables.tidying import MAX_ROW_BYTES, holds
from w2vcli.errors import UsageError, option
from w2vcli.files import delimited
from w2vcli.words import decode, quote

_NO_DELIMITER = "\x1f"  # for one column, whose cells may then hold any usual delimiter


def find_header(
    head: bytes, wanted: Sequence[str], options: TableOptions, name: str
) -> delimited.Table:
    """How the table is written. Its `first` row names the columns, and has the `wanted` ones.

    Under a query, which may make them, they only help to tell the header from the titles.
    """
    no_header = options.no_header
    header = delimited.find_text_table(decode(head), [] if no_header else wanted, no_header)
    advice = f"\nif that row is data, add {option('no_header', True)} and give columns by number"
    if no_header:
        numbers = [str(number + 1) for number in range(len(header.first))]
        header, advice = replace(header, first=numbers), ""
    for column in [] if options.sql else wanted:
        find_column(header.first, column, name, advice)
        if _may_be_a_place(column, header.first):
            query = f"SELECT {identifier(column)} AS named, * FROM corpus"
            raise UsageError(
                f"{quote(column)} may be a column's number, or the name in the first row of {name}"
                f"{advice}; if not, add {option('sql', query)} and ask for `named`"
            )
    return header


def _may_be_a_place(column: str, names: list[str]) -> bool:
    """A first row of data may hold a small number. Names that count from 0 or 1 are no data."""
    is_place = column in map(str, range(len(names) + 1))
    numbers = [name for name in names if name.isdecimal()]
    return is_place and len(names) > 1 and not delimited.counts_up(numbers)


def csv_table(
    database: Database,
    link: str,
    name: str,
    header: delimited.Table,
    wanted: Sequence[str],
    no_header: bool,
) -> Table:
    names = header.first
    delimiter = header.delimiter if len(names) > 1 else _NO_DELIMITER
    cells = [f"c{position}" for position in range(len(names))]
    has_quotes = holds(link, b'"')
    # Threads would have to guess where rows start, and a line break in quotes misleads them.
    reading = f"""
        {literal(link)}, columns = {dict.fromkeys(cells, "VARCHAR")}, delim = {literal(delimiter)},
        skip = {header.title_rows + (not no_header)}, header = false, parallel = {not has_quotes},
        auto_detect = false, compression = 'none', hive_partitioning = false,
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {MAX_ROW_BYTES}
    """
    quotes = find_quoting(database, link, name, reading, delimiter) if has_quotes else STANDARD
    tests = ["true"]
    if len(names) > 1 and not no_header:
        positions = [find_column(names, column, name) for column in wanted]
        tests.append(_is_no_header(names, positions or range(len(names))))
    if _ends_in_empty_row(link, delimiter * (len(names) - 1)):
        tests.append(f"coalesce({', '.join(cells)}) IS NOT NULL")
    values = [f"trim({cell})" for cell in cells] if header.is_padded else cells
    rows = f"SELECT {', '.join(values)} FROM read_csv({reading}, {quotes})"
    return Table(name, f"({rows} WHERE {' AND '.join(tests)})", names, ["VARCHAR"] * len(names))


def _is_no_header(names: list[str], positions: Sequence[int]) -> str:
    """SQL that leaves out the repeated headers of joined files, and fails if one has moved."""
    # One text may be its column's name by chance, so at least two cells must be.
    compared = sorted({*positions})
    if len(compared) < 2:
        compared.append(1 if compared == [0] else 0)
    cells = [f"coalesce(c{position}, '')" for position in compared]
    # Nearly every row fails this first test, which is much quicker than the others.
    all_names = literal(f" {' '.join(names)} ")
    are_in_header = " AND ".join(f"contains({all_names}, {cell})" for cell in cells)
    found = f"[{', '.join(f'trim({cell})' for cell in cells)}]"
    failure = (
        "a later header has the columns in another order, as when different files are joined; "
        "give each as a file of its own"
    )
    return f"""CASE
        WHEN NOT ({are_in_header}) THEN true
        WHEN {found} = [{literals(names[position] for position in compared)}] THEN false
        WHEN len(list_intersect({found}, [{literals(names)}])) < {len(cells)} THEN true
        ELSE error({literal(failure)})
    END"""


def _ends_in_empty_row(path: str, empty_row: str) -> bool:
    """A spreadsheet may add thousands. Looking for them takes every cell, so it is seldom done."""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - len(empty_row) - len("\n\r\n")))
        return file.read().rstrip(b"\r\n").endswith(f"\n{empty_row}".encode())
