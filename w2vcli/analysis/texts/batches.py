"""Texts to embed, many at a time: from strings, the lines of a corpus or the rows of a table."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from w2vcli.corpus.sources import Source, describe_sources, source_paths
from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.text import as_lines, read_blocks
from w2vcli.corpus.tokens import TextOptions
from w2vcli.corpus.units import Unit
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.reporting import SILENT, Reporter
from w2vcli.words import decode, encode

MAX_TEXT_BYTES = 16 << 20
_BATCH_CHARACTERS = 1 << 20
_BLANK_LINE = re.compile(rb"^(\xef\xbb\xbf)?\s*\n", re.MULTILINE)
_LINE_ENDS_AS_SPACES = bytes.maketrans(b"\r\n", b"  ")
# As JSON gives for an emoji that was cut in two. The other surrogates stand for invalid bytes.
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")


class Batch(NamedTuple):
    lines: bytes  # each text, with no line end in it and a newline after it
    source: str = "the text"
    ids: list[str] | None = None

    def texts(self) -> list[str]:
        return decode(self.lines).split("\n")[:-1]

    def split(self, most: int) -> Iterator[Batch]:
        """Parts of at most so many texts."""
        ends = np.flatnonzero(np.frombuffer(self.lines, np.uint8) == ord("\n")) + 1
        start = 0
        for first in range(0, len(ends), most):
            stop = int(ends[first : first + most][-1])
            ids = self.ids and self.ids[first : first + most]
            yield Batch(self.lines[start:stop], self.source, ids)
            start = stop


def text_batches(texts: Iterable[str]) -> Iterator[Batch]:
    if getattr(texts, "ndim", 1) > 1:  # a DataFrame would give the names of its columns
        raise UsageError("the texts are a table; give one column of it")
    waiting, size = [], 0
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise UsageError(f"text {number:,} is of type {type(text).__name__}, not a string")
        waiting.append(text)
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS:
            yield Batch(_as_lines(waiting))
            waiting, size = [], 0
    if waiting:
        yield Batch(_as_lines(waiting))


def corpus_batches(
    sources: list[Source],
    reading: TextOptions,
    id: str | None,
    reporter: Reporter,
    default_unit: Unit | None = "line",
) -> Iterator[Batch]:
    """A table's rows, named by its column `id`; or else units of files, as for `read_blocks`."""
    if reading.text is not None:
        return row_batches(source_paths(sources), reading.text, id, reading.table, reporter)
    unit = reading.unit or default_unit
    if unit == "file":
        return file_batches(sources, reading.encoding, reporter)
    return line_batches(sources, reading.encoding, reporter, unit)


def file_batches(sources: list[Source], encoding: str, reporter: Reporter) -> Iterator[Batch]:
    """Each file is a text, even an empty one."""
    lines, names = bytearray(), []
    for done, source in enumerate(sources, 1):
        name, start = describe_sources([source]), len(lines)
        for block in read_blocks([source], encoding, SILENT):
            lines += b"".join(entry.text for entry in block).translate(_LINE_ENDS_AS_SPACES)
            if len(lines) - start > MAX_TEXT_BYTES:
                raise W2VError(
                    f"{name} has over {MAX_TEXT_BYTES >> 20} MB, too much for one text; "
                    f"split it, or give {option('unit', 'paragraph')} or {option('unit', 'line')}"
                )
        lines += b"\n"
        names.append(name)
        reporter.progress("reading", done, len(sources), "files")
        if len(lines) >= _BATCH_CHARACTERS or done == len(sources):
            yield Batch(bytes(lines), describe_sources(names), names)
            lines, names = bytearray(), []


def line_batches(
    sources: list[Source], encoding: str, reporter: Reporter, unit: Unit | None = "line"
) -> Iterator[Batch]:
    """Each line is a text, even a blank one, or else each paragraph."""
    unfinished = b""
    for block in read_blocks(sources, encoding, reporter, unit):
        text, source = b"".join(entry.text for entry in block), block[0].source
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if cut := text.rfind(b"\n") + 1:
            lines = unfinished + memoryview(text)[:cut]
            yield Batch(_BLANK_LINE.sub(b"", lines) if unit == "paragraph" else lines, source)
            unfinished = b""
        unfinished += text[cut:]
        if len(unfinished) > MAX_TEXT_BYTES:
            raise W2VError(
                f"{source} has a line of over {MAX_TEXT_BYTES >> 20} MB; give one text a line"
            )


def row_batches(
    paths: list[str], text: str, id: str | None, options: TableOptions, reporter: Reporter
) -> Iterator[Batch]:
    """Each row's column `text` is a text, and its column `id` names it."""
    from w2vcli.corpus.tables import texts

    for rows in texts.read_texts(paths, text, id, options, reporter):
        yield Batch(texts.as_lines(rows.texts), rows.source, rows.ids)


def _as_lines(texts: list[str]) -> bytes:
    joined = as_lines(texts)
    try:
        return encode(joined)
    except UnicodeEncodeError:
        return encode(_HALF_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", joined))
