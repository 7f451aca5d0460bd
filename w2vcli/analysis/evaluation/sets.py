"""Reads sets of analogy questions and of rated word pairs, as they are published and saved."""

import os
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, islice

from w2vcli.analysis.evaluation.columns import (
    MAX_HEADING_LINES,
    Row,
    chosen_layout,
    find_layout,
    header_names,
    numbers_the_columns,
    parse_number,
)
from w2vcli.analysis.evaluation.lines import (
    IF_VECTORS,
    Line,
    content_lines,
    find_delimiter,
    split_cells,
)
from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath, input_name, open_input
from w2vcli.reporting import SILENT, Reporter
from w2vcli.words import quote

MAX_SET_BYTES = 256 << 20
MAX_SECTIONS = 100_000

_SAMPLE_LINES = 100
_SENTENCE = re.compile(r" \S+ | \S+[.!?]$|[\u3002\uff01\uff1f]$")
# Cells that stand for a missing or mangled score. A line with one is bad data, not a header.
_BAD_SCORE = re.compile(r"|nan|-?inf(inity)?|n/?a|null|none|#.*|\W+|.*\d\W\d.*", re.IGNORECASE)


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
        texts = [line.decode() for line in islice(BytesIO(self.words), _SAMPLE_LINES)]
        return 2 * sum(bool(_SENTENCE.search(text)) for text in texts) > len(texts)


def locate_set(name: StrPath, reporter: Reporter = SILENT) -> StrPath:
    """The file `name` or, where there is none, the named set, downloaded if need be."""
    if os.fspath(name) == "-" or (os.path.exists(name) and not os.path.isdir(name)):
        return name
    from w2vcli.files.datasets import dataset_names, fetch_dataset

    names = dataset_names("analogies") + dataset_names("similarity")
    if os.fspath(name) not in names:
        raise W2VError(f"{name} is neither a file nor a named set ({', '.join(names)})")
    return fetch_dataset(os.fspath(name), reporter)


def load_set(
    name: StrPath, reporter: Reporter = SILENT, columns: Sequence[str] = ()
) -> AnalogySet | SimilaritySet:
    """`columns` are those of `--columns`. A named set has no need of them."""
    path = locate_set(name, reporter)
    with open_input(path) as source:
        data = source.read(MAX_SET_BYTES + 1)
    if len(data) > MAX_SET_BYTES:
        raise W2VError(
            f"{source.name} is over {MAX_SET_BYTES >> 20} MB, too large to be a set{IF_VECTORS}"
        )
    return parse_set(input_name(name), data, reporter, columns if path == name else ())


def parse_set(
    name: str, data: bytes, reporter: Reporter = SILENT, columns: Sequence[str] = ()
) -> AnalogySet | SimilaritySet:
    lines = content_lines(name, data)
    start = list(islice(lines, _SAMPLE_LINES))
    try:
        reader = _RowReader(name, [line for line in start if not line.may_be_comment], columns)
    except W2VError:
        if not any(line.may_be_comment for line in start):
            raise
        reader = _RowReader(name, start, columns)  # a set of hashtags
    layout = reader.layout
    for line in reader.headings:
        if line is reader.header:
            continue
        reporter.note(f"{name}: taking line {line.number} ({quote(line.text)}) as a heading")
    if not columns and reader.has_other_columns:
        numbers = ",".join(str(column + 1) for column in layout.columns)
        reporter.note(f"{name}: reading it as --columns {numbers}")
    last_heading = max((line.number for line in reader.headings), default=0)
    items = reader.items(line for line in chain(start, lines) if line.number > last_heading)
    loaded = _analogies(name, items) if layout.score is None else _pairs(name, items)
    if not loaded.words:
        raise W2VError(f"{name} has no questions or pairs")
    return loaded


_Item = tuple[bytes, str, float]  # packed words, with an analogy's section or a pair's rating


class _RowReader:
    """Takes from each line what a layout says is there. A line that does not fit is an error."""

    def __init__(self, name: str, sample: Sequence[Line], columns: Sequence[str]) -> None:
        if not sample and columns:
            raise W2VError(f"{name} has no questions or pairs")
        delimiter = find_delimiter(sample)
        rows = [split_cells(line.text, delimiter) for line in sample]
        skipped = int(numbers_the_columns(rows))
        lines, rows = sample[skipped:], rows[skipped:]
        if columns:
            layout = chosen_layout(name, rows, columns)
        else:
            layout = find_layout(name, rows, has_sections=any(line.section for line in lines))
        self._name, self.layout, self._delimiter = name, layout, delimiter
        self.header = None if layout.header is None else lines[layout.header]
        self._columns = layout.columns
        below = rows[0 if layout.header is None else layout.header + 1 :]
        widths = sorted(map(len, below)) or [0]
        self._least_width = max(self._columns) + 1
        median_width = widths[(len(widths) - 1) // 2]
        self._width = max(median_width, self._least_width)
        self.has_other_columns = self._width > len(self._columns)
        # A set with further columns, such as each rater's score, may have rows of any width.
        # In any other, an extra cell comes from a stray delimiter, such as the comma in 7,5.
        self._may_be_wider = self._width > self._least_width
        if layout.header is not None and delimiter == ",":
            header = lines[layout.header].text.rstrip()
            unnamed = len(header) - len(header.rstrip(","))
            self._width = len(header_names(rows, layout.header)) + unnamed
            self._may_be_wider = False
        self.headings = sample[: skipped + self._count_headings(lines, rows)]

    def _count_headings(self, lines: Sequence[Line], rows: Sequence[Row]) -> int:
        """A title and one header may come before the first question or pair."""
        if self.layout.header is not None:
            return self.layout.header + 1
        for at, (line, row) in enumerate(zip(lines[: MAX_HEADING_LINES + 1], rows, strict=False)):
            follows_header = at > 0 and self._delimiter != " " and len(rows[at - 1]) >= 3
            if (
                line.section
                or follows_header
                or self._item(line, row)
                or self._is_damaged(line, row)
            ):
                return at
        return 0

    def items(self, lines: Iterable[Line]) -> Iterator[_Item]:
        for line in lines:
            row = split_cells(line.text, self._delimiter)
            if item := self._item(line, row):
                yield item
            elif line.may_be_comment:
                continue
            elif any(row[column] for column in self._columns if column < len(row)):
                wanted = "four words" if self.layout.score is None else "two words and a score"
                raise W2VError(
                    f"{self._name}: line {line.number:,} ({quote(line.text)}) is not {wanted}; "
                    "mend it, start it with #, or choose other --columns"
                )

    def _is_damaged(self, line: Line, row: Row) -> bool:
        """Whether a line is a pair with a bad or empty score, or with a line break in a cell."""
        score = self.layout.score
        if score is None:
            return False
        if score < len(row):
            return bool(_BAD_SCORE.fullmatch(row[score]))
        lacks_score = score == len(row) and line.text.endswith(self._delimiter)
        return self._delimiter != " " and (lacks_score or line.text.count('"') % 2 == 1)

    def _item(self, line: Line, row: Row) -> _Item | None:
        layout = self.layout
        if len(row) < self._least_width or (len(row) > self._width and not self._may_be_wider):
            return None
        words = [row[column] for column in layout.words]
        rating = 0.0 if layout.score is None else parse_number(row[layout.score])
        if rating is None or not all(words):
            return None
        has_section = layout.section is not None and layout.section < len(row)
        section = row[layout.section or 0] if has_section else line.section
        return "\n".join([*words, ""]).encode(), section, rating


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
