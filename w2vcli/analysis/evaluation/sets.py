"""Reads sets of analogy questions and of rated word pairs, as they are published and saved."""

import os
import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import chain, islice
from statistics import median_low

from w2vcli.analysis.evaluation.columns import (
    Columns,
    chosen_columns,
    find_columns,
    has_header,
    is_surely_header,
    parse_number,
)
from w2vcli.analysis.evaluation.lines import Line, content_lines
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.delimited import NUMBER, SAMPLE_ROWS, SPACES, Row, Table, find_table, split_line
from w2vcli.files.inputs import StrPath, input_name, open_input
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.streams import is_stdin, is_stored_file
from w2vcli.vectors.loading import read_vector_file
from w2vcli.words import quote

MAX_SET_BYTES = 256 << 20
MAX_SECTIONS = 100_000

_SENTENCE = re.compile(r" \S+ | \S+[.!?]$|[\u3002\uff01\uff1f]$")


# A set's words are packed, since a string for each would take fifty times the file's size.
@dataclass(frozen=True)
class AnalogySet:
    name: str
    words: bytes  # a, b, c, d for each question: a is to b as c is to d
    sections: list[str]
    section_of: Sequence[int]  # each question's place in `sections`


@dataclass(frozen=True)
class SimilaritySet:
    name: str
    words: bytes  # two for each pair
    ratings: Sequence[float]

    @property
    def has_sentences(self) -> bool:
        """Whether most of the first texts have three words or more, or end as a sentence does."""
        texts = [line.decode() for line in islice(BytesIO(self.words), SAMPLE_ROWS)]
        return 2 * sum(bool(_SENTENCE.search(text)) for text in texts) > len(texts)


def locate_set(name: StrPath, reporter: Reporter = SILENT) -> StrPath:
    """The file `name` or, where there is none, the named set, downloaded if need be."""
    if is_stdin(name) or (os.path.exists(name) and not os.path.isdir(name)):
        return name
    from w2vcli.files.datasets import dataset_names, fetch_dataset

    names = dataset_names("analogies") + dataset_names("similarity")
    if os.fspath(name) not in names:
        raise W2VError(f"{name} is neither a file nor a named set ({', '.join(names)})")
    return fetch_dataset(os.fspath(name), reporter)


def load_set(
    name: StrPath, reporter: Reporter = SILENT, columns: Sequence[str] = (), no_header: bool = False
) -> AnalogySet | SimilaritySet:
    """`columns` and `no_header` are the options, of which a named set has no need."""
    path = locate_set(name, reporter)
    with open_input(path) as source:
        data = source.read(MAX_SET_BYTES + 1)
    if path != name:
        columns, no_header = (), False
    try:
        if len(data) > MAX_SET_BYTES:
            raise W2VError(f"{source.name} is over {MAX_SET_BYTES >> 20} MB, too large to be a set")
        return parse_set(input_name(name), data, reporter, columns, no_header)
    except W2VError as error:
        if not _holds_vectors(path):
            raise
        hint = f"if it holds the vectors to score, give it as {option('vectors')}"
        raise type(error)(f"{error}\n{hint}") from error


def _holds_vectors(path: StrPath) -> bool:
    """A set's rows could pass for vectors of one number, or for words with spaces."""
    with suppress(W2VError):
        if is_stored_file(path):
            vectors = read_vector_file(path, limit=1).vectors
            return vectors.dim > 1 and " " not in vectors.index[0]
    return False


def parse_set(
    name: str,
    data: bytes,
    reporter: Reporter = SILENT,
    columns: Sequence[str] = (),
    no_header: bool = False,
) -> AnalogySet | SimilaritySet:
    names = [column for column in columns if not column.isdecimal()]
    if names and no_header:
        raise UsageError(f"with {option('no_header', True)}, {option('columns')} takes numbers")
    lines = content_lines(name, data)
    sample = list(islice(lines, SAMPLE_ROWS))
    table = _find_table([line.text for line in sample], names, no_header)
    if not table.first:
        raise W2VError(f"{name} has no questions or pairs")
    top = sample[table.title_rows]
    is_headed = not no_header and (bool(names) or has_header(table, bool(top.section)))
    header, rows = (table.first, table.below) if is_headed else ([], table.rows)
    if not rows:
        raise W2VError(f"{name} has a header, but no questions or pairs")
    if columns:
        found = chosen_columns(name, header, columns)
    else:
        found = find_columns(name, header, rows, any(line.section for line in sample))
    # What stands in a section is no title, so it must fit.
    headings = [line for line in sample[: table.title_rows] if not line.section] + [top] * is_headed
    for line in headings[:-1] if names or is_surely_header(header) else headings:
        reporter.note(f"{name}: taking line {line.number} ({quote(line.text)}) as a heading")
    width = median_low(map(len, rows))
    if not columns and width > len(found.needed):
        numbers = ",".join(str(column + 1) for column in found.needed)
        reporter.note(f"{name}: reading it as {option('columns', numbers)}")
    # A set with further columns, such as each rater's score, may have rows of any width.
    # In any other, an extra cell comes from a stray delimiter, such as the comma in 7,5.
    most_cells = sys.maxsize if width > max(found.needed) + 1 else max(found.needed) + 1
    if is_headed and table.delimiter == ",":
        most_cells = len(header) + len(top.text) - len(top.text.rstrip(","))
    texts = {line.text for line in headings}
    body = (line for line in chain(sample, lines) if line.text.lstrip("\ufeff") not in texts)
    items = _items(name, body, table.delimiter, found, most_cells)
    loaded = _analogies(name, items) if found.score is None else _pairs(name, items)
    if not loaded.words:
        raise W2VError(f"{name} has no questions or pairs")
    return loaded


def _find_table(lines: list[str], names: Sequence[str], no_header: bool) -> Table:
    table = find_table(lines, _may_fit, (SPACES, ":"), names, no_header)
    # Two cells are a title with a delimiter in it, unless an empty score follows.
    is_title = len(table.first) == 2 and not lines[table.title_rows].endswith(table.delimiter)
    if is_title and table.below and not no_header and not NUMBER.fullmatch(table.first[1]):
        first, *below = table.below
        return replace(table, title_rows=table.title_rows + 1, first=first, below=below)
    return table


def _may_fit(row: Row) -> bool:
    return len(row) > 3 or (len(row) == 3 and any(map(NUMBER.fullmatch, row)))


_Item = tuple[bytes, str, float]  # packed words, with an analogy's section or a pair's rating


def _items(
    name: str, lines: Iterable[Line], delimiter: str, columns: Columns, most_cells: int
) -> Iterator[_Item]:
    """A line that does not fit is an error, unless it is a comment or has none of the columns."""
    for line in lines:
        row = split_line(line.text, delimiter)
        words = [_cell(row, column) for column in columns.words]
        rating = 0.0 if columns.score is None else parse_number(_cell(row, columns.score))
        if all(words) and rating is not None and len(row) <= most_cells:
            section = line.section if columns.section is None else _cell(row, columns.section)
            yield "\n".join([*words, ""]).encode(), section, rating
        elif not line.may_be_comment and any(_cell(row, column) for column in columns.needed):
            wanted = "four words" if columns.score is None else "two words and a score"
            raise W2VError(
                f"{name}: line {line.number:,} ({quote(line.text)}) is not {wanted}; "
                f"mend it, start it with #, or choose other {option('columns')}"
            )


def _cell(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _analogies(name: str, items: Iterable[_Item]) -> AnalogySet:
    words, section_of = bytearray(), array("i")
    sections: dict[str, int] = {}
    for question, section, _ in items:
        words += question
        section_of.append(sections.setdefault(section, len(sections)))
        if len(sections) > MAX_SECTIONS:
            raise W2VError(f"{name} has over {MAX_SECTIONS:,} sections; merge some, or split it")
    return AnalogySet(name, bytes(words), list(sections), section_of)


def _pairs(name: str, items: Iterable[_Item]) -> SimilaritySet:
    words, ratings = bytearray(), array("d")
    for pair, _, rating in items:
        words += pair
        ratings.append(rating)
    return SimilaritySet(name, bytes(words), ratings)
