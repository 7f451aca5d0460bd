"""How a CSV or TSV uses quotes."""

import os
import re
from typing import NamedTuple

from w2vcli.corpus.tables.database import Database
from w2vcli.corpus.tables.sql import literal
from w2vcli.corpus.tables.tidying import holds
from w2vcli.errors import W2VError
from w2vcli.system.mapping import MappedFile
from w2vcli.words import decode, quote

_TAIL_BYTES = 1 << 16
# Spark and MySQL escape a quote and a backslash, and MySQL a line end too.
_BARE_BACKSLASH = re.compile(rb'(?:[^\\]++|\\["\\\r\n])*+\\')


class Quoting(NamedTuple):
    quote: str
    escape: str

    def __str__(self) -> str:
        return f"quote = {literal(self.quote)}, escape = {literal(self.escape)}"


STANDARD = Quoting('"', '"')
_BACKSLASHED = Quoting('"', "\\")  # as Spark, MySQL and R write
_NONE = Quoting("", "")


def find_quoting(database: Database, link: str, name: str, reading: str, delimiter: str) -> Quoting:
    """The standard, unless the whole file shows that to be wrong. `reading` is for `read_csv`."""
    import duckdb

    def count_rows(quoting: Quoting) -> int | None:
        if _unclosed_cell(link, delimiter, quoting):
            return None
        try:
            return int(database.rows(f"SELECT count(*) FROM read_csv({reading}, {quoting})")[0][0])
        except duckdb.InvalidInputException:
            return None

    quoting = STANDARD
    if holds(link, b"\\") and not count_rows(STANDARD) and count_rows(_BACKSLASHED):
        quoting = _BACKSLASHED
    # In many a TSV, a quote is only a character. Two may pair up by chance, across whole rows.
    if delimiter == "\t" and (lines := count_rows(_NONE)) and lines != count_rows(quoting):
        quoting = _NONE
    if cell := _unclosed_cell(link, delimiter, quoting):
        raise W2VError(
            f"{name} has a quote that is not closed, at {quote(cell)}; "
            "if the file was cut short, get a whole copy"
        )
    if quoting == _BACKSLASHED:
        _escape_bare_backslashes(link, delimiter)
    return quoting


def _escape_bare_backslashes(link: str, delimiter: str) -> None:
    """R escapes only quotes, but DuckDB drops a backslash before any character in a quoted cell.

    One backslash that escapes nothing shows such a writer. `link` then becomes a mended copy.
    """
    start = rb'(?<![^\n %s])"' % re.escape(delimiter[-1].encode())
    quoted_cell = re.compile(start + rb'(?:[^"\\]++|\\.|"")*+"', re.DOTALL)
    with open(link, "rb") as file, MappedFile(file.fileno(), link) as text:
        if not any(_BARE_BACKSLASH.match(cell[0]) for cell in quoted_cell.finditer(text)):
            return
        with open(f"{link}.mended", "wb") as copy:
            done = 0
            for cell in quoted_cell.finditer(text):
                mended = cell[0][:-1].replace(b"\\", b"\\\\").replace(b'\\\\"', b'\\"')
                copy.write(text[done : cell.start()] + mended)
                done = cell.end() - 1
            copy.write(text[done:])
    os.replace(copy.name, link)


def _unclosed_cell(path: str, delimiter: str, quoting: Quoting) -> str | None:
    """The start of a quoted cell in which the file ends. DuckDB would drop its row in silence.

    A quote that is not escaped opens or closes a cell if it stands where a cell may start. After
    any other such quote no cell is open, so the last few rows nearly always tell.
    """
    if quoting == _NONE:
        return None
    skipped = rb'[^"]++|""' if quoting == STANDARD else rb'[^"\\]++|\\.?|""'
    up_to_a_quote = re.compile(rb'(?:%s)*+(?:(")|\Z)' % skipped, re.DOTALL)
    cell_starts = (b"\n", delimiter.encode(), f"{delimiter} ".encode())
    with open(path, "rb") as file, MappedFile(file.fileno(), path) as text:
        tail = text.rfind(b"\n", 0, max(0, len(text) - _TAIL_BYTES)) + 1
        for start in tail, 0:
            is_known, opened = start == 0, None
            for end in (found.end() for found in up_to_a_quote.finditer(text, start) if found[1]):
                first = end - 1
                while first and text[first - 1] == ord('"'):
                    first -= 1
                if not first or text[max(0, first - 3) : first].endswith(cell_starts):
                    opened = first if opened is None else None
                else:
                    is_known, opened = True, None
            if is_known:
                break
        return None if opened is None else decode(text[opened : opened + 100])
