"""A table's text column as text, a line for each row."""

from collections.abc import Iterator

from w2vcli.corpus.tables.database import open_database
from w2vcli.corpus.tables.reader import table_rows
from w2vcli.corpus.text import SourceText, as_lines, split_into_blocks
from w2vcli.errors import W2VError
from w2vcli.files.inputs import input_name
from w2vcli.reporting import Reporter
from w2vcli.words import quote


def read_text_column(
    paths: list[str], column: str, encoding: str, threads: int, reporter: Reporter
) -> Iterator[SourceText]:
    done = 0
    with open_database(threads) as database:
        for path in paths:
            name = input_name(path)
            for rows in table_rows(database, path, [column], encoding, reporter):
                lines = as_lines([text for (text,) in rows])
                if "\0" in lines:
                    text = next(text for (text,) in rows if "\0" in text)
                    raise W2VError(f"{name} has a NUL in the text {quote(text)}; remove it")
                done += len(rows)
                reporter.progress("reading", done, None, "rows")
                yield from split_into_blocks(lines.encode(), name)
