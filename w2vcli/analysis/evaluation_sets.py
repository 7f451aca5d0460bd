"""Reads sets of analogy questions and of rated word pairs, as people save them."""

import csv
import math
import os
import re
from collections import Counter
from dataclasses import dataclass
from itertools import product

from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath, input_name, open_input
from w2vcli.reporting import SILENT, Reporter
from w2vcli.words import quote

MAX_SET_BYTES = 256 << 20

_IF_VECTORS = "\nif it holds the vectors to score, put --vectors before it"
_SAMPLE_LINES = 100
_MAX_TITLE_LINES = 5
_SCORE = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_PLACEHOLDER = re.compile(r"(word|term|w)?[ _]?[1-4a-d]|expected|answer|target", re.IGNORECASE)

_COLUMN_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(word|term|w)[ _]?1",
        r"(word|term|w)[ _]?2",
        r"score|sim|similarity|relatedness|rating|gold|mean|human.*|simlex999",
    )
]

_Line = tuple[int, str, str]  # its number, its section and its text


@dataclass(frozen=True)
class AnalogySet:
    name: str
    sections: dict[str, list[list[str]]]  # each question is a, b, c, d: a is to b as c is to d


@dataclass(frozen=True)
class SimilaritySet:
    name: str
    pairs: list[tuple[str, str, float]]


def locate_set(name: StrPath, reporter: Reporter = SILENT) -> StrPath:
    """The file `name` or, where there is none, the named set, downloaded if need be."""
    if os.fspath(name) == "-" or (os.path.exists(name) and not os.path.isdir(name)):
        return name
    from w2vcli.files.datasets import dataset_names, fetch_dataset

    names = dataset_names("analogies") + dataset_names("similarity")
    if os.fspath(name) not in names:
        raise W2VError(f"{name} is neither a file nor a named set ({', '.join(names)})")
    return fetch_dataset(os.fspath(name), reporter)


def load_set(name: StrPath, reporter: Reporter = SILENT) -> AnalogySet | SimilaritySet:
    with open_input(locate_set(name, reporter)) as source:
        data = source.read(MAX_SET_BYTES + 1)
    if len(data) > MAX_SET_BYTES:
        raise W2VError(
            f"{source.name} is over {MAX_SET_BYTES >> 20} MB, too large to be a set{_IF_VECTORS}"
        )
    try:
        return parse_set(input_name(name), data.decode("utf-8-sig"), reporter)
    except UnicodeDecodeError as error:
        problem = f"{source.name}: byte {error.start:,} is not UTF-8; save it so"
        raise W2VError(problem + _IF_VECTORS) from error
    except csv.Error as error:
        raise W2VError(f"{source.name}: {error}") from error


def parse_set(name: str, text: str, reporter: Reporter = SILENT) -> AnalogySet | SimilaritySet:
    lines = _content_lines(text)
    if pairs := _named_columns(name, lines):
        return SimilaritySet(name, pairs)
    delimiter, shape = _commonest_shape(lines[:_SAMPLE_LINES])
    if shape is None:
        raise W2VError(
            f"{name} is not an evaluation set: its lines should be four words (an analogy) "
            "or two words and a score, or have a header that names word1, word2 and score"
            + _IF_VECTORS
        )
    rows = [_fields(line, delimiter) for _, _, line in lines]
    first = next(at for at, row in enumerate(rows) if _shape(row) == shape)
    if shape == "analogy" and _is_header(rows[first]):
        first += 1
    # A title and a header may come first. Any other line that does not fit is a mistake.
    for at, row in enumerate(rows):
        is_heading = at < first <= _MAX_TITLE_LINES and not lines[at][1]
        if is_heading and at > 0 and delimiter != " ":  # there is only one header
            is_heading = len(rows[at - 1]) < 3
        if not is_heading and _shape(row) != shape:
            raise _misfit(name, lines[at], shape)
    for number, _, line in lines[:first]:
        reporter.note(f"{name}: taking line {number} ({quote(line)}) as a heading")
    if shape == "pair":
        return SimilaritySet(name, [(a, b, _score(score)) for a, b, score in rows[first:]])
    sections: dict[str, list[list[str]]] = {}
    for (_, section, _), row in zip(lines[first:], rows[first:], strict=True):
        sections.setdefault(section, []).append(row)
    return AnalogySet(name, sections)


def _misfit(name: str, line: _Line, shape: str) -> W2VError:
    number, _, text = line
    wanted = "four words" if shape == "analogy" else "two words and a score"
    return W2VError(
        f"{name}: line {number:,} ({quote(text)}) is not {wanted}; mend it, or start it with #"
    )


def _named_columns(name: str, lines: list[_Line]) -> list[tuple[str, str, float]]:
    """The pairs of a table whose header says where they are, as SimLex-999's own file does."""
    for at, delimiter in product(range(min(len(lines), _MAX_TITLE_LINES)), "\t;,"):
        header = _cells(lines[at][2], delimiter)
        found = [[n for n, cell in enumerate(header) if c.fullmatch(cell)] for c in _COLUMN_NAMES]
        if all(len(columns) == 1 for columns in found):
            break
    else:
        return []
    pairs = []
    for line in lines[at + 1 :]:
        cells = _cells(line[2], delimiter)
        row = [cells[column] for (column,) in found if column < len(cells)]
        if _shape(row) != "pair" or any(cells[len(header) :]):
            raise _misfit(name, line, "pair")
        pairs.append((row[0], row[1], _score(row[2])))
    return pairs


def _content_lines(text: str) -> list[_Line]:
    lines, section = [], ""
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        bare = line.strip(' \t,;"')  # a spreadsheet pads and quotes every kind of line
        if bare[:1] == ":" and (bare[1:2] == " " or not re.search("[ \t,;]", bare)):
            section = bare[1:].strip(' \t,;"')
        elif bare and bare[0] != "#":
            lines.append((number, section, line))
    return lines


def _commonest_shape(lines: list[_Line]) -> tuple[str, str | None]:
    """The delimiter that makes most lines questions or pairs, and which of the two."""
    votes = Counter(
        (delimiter, shape)
        for delimiter in "\t;, "
        for _, _, line in lines
        if (shape := _shape(_fields(line, delimiter)))
    )
    return votes.most_common(1)[0][0] if votes else ("", None)


def _fields(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return _cells(line.strip(" " + delimiter), delimiter)


def _cells(line: str, delimiter: str) -> list[str]:
    (row,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return [field.strip() for field in row]


def _shape(fields: list[str]) -> str | None:
    if not all(fields):
        return None
    if len(fields) == 3 and _SCORE.fullmatch(fields[2]) and math.isfinite(_score(fields[2])):
        return "pair"
    if len(fields) == 4 and (fields[3].isalnum() or not _SCORE.fullmatch(fields[3])):
        return "analogy"
    return None


def _score(field: str) -> float:
    return float(field.replace(",", "."))


def _is_header(question: list[str]) -> bool:
    return all(_PLACEHOLDER.fullmatch(field) for field in question)
