"""Reads a vector file of any format, and checks what every format can get wrong."""

import os
import sys
from dataclasses import dataclass

import numpy as np

from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.streams import is_stdin
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.damage import (
    REPAIR,
    DamagedVectorError,
    checked_on_use,
    find_damage,
    without_damage,
)
from w2vcli.vectors.formats.reader import Defect, VectorReader
from w2vcli.vectors.formats.recognition import recognise
from w2vcli.vectors.formats.registry import READERS
from w2vcli.vectors.table_names import MATRIX
from w2vcli.words import quote


@dataclass(frozen=True)
class VectorFile:
    name: str
    format: str
    compression: str | None
    vectors: Vectors
    defects: list[Defect]

    def warn_of_defects(self, reporter: Reporter) -> None:
        for defect in self.defects:
            reporter.warn(f"{self.name}: {defect.message}")


def load_vectors(path: StrPath, reporter: Reporter = SILENT) -> Vectors:
    """The vectors of a file, of stdin for `-`, or of a name. A plain binary file is mapped."""
    file = read_vector_file(path, reporter)
    file.warn_of_defects(reporter)
    return file.vectors


def locate_vectors(path: StrPath, reporter: Reporter) -> StrPath:
    """`path` or, if there is no such file, where the published vectors of that name are kept."""
    if is_stdin(path) or os.path.lexists(path):
        return path
    from w2vcli.vectors.published import published_file

    def read(download: StrPath) -> Vectors:
        file = read_vector_file(download, reporter, low_memory=True)
        file.warn_of_defects(reporter)
        return file.vectors

    return published_file(os.fspath(path), read, reporter) or path


def read_vector_file(
    path: StrPath,
    reporter: Reporter = SILENT,
    format: str | None = None,
    limit: int | None = None,
    repair: bool = False,
    low_memory: bool = False,
    no_header: bool = False,
) -> VectorFile:
    """The first `limit` rows of a file.

    `repair` leaves out damaged rows rather than fail. `low_memory` is for a caller that reads
    each row once: no more than the words stays in memory, and every table is checked now.
    """
    if format is not None and format not in READERS:
        raise UsageError(f"cannot read the format {format!r}; choose from {', '.join(READERS)}")
    with open_input(locate_vectors(path, reporter)) as source:
        mappable = bool(source.size) and not source.compression and not is_stdin(path)
        format_was_named = format is not None
        reader = VectorReader(
            source,
            reporter,
            mappable,
            low_memory,
            format_was_named,
            limit or sys.maxsize,
            no_header,
        )
        format = format or recognise(reader)
        found = READERS[format](reader)
    vectors = Vectors(found.index, found.rows, found.subwords, found.record)
    if len(vectors) > reader.limit:
        vectors = vectors.select(np.arange(reader.limit))
    if low_memory:
        vectors = _without_damage(vectors, reader)
    elif format != "fasttext":  # whose vectors are worked out, and checked, only when they are used
        vectors = _without_damage(vectors, reader, only=MATRIX)
    fatal = [defect for defect in reader.defects if defect.fatal]
    if fatal and not repair:
        raise reader.error(f"{fatal[0].message}\n{REPAIR}")
    vectors = _without_repeats(checked_on_use(vectors, source.name), reader)
    return VectorFile(source.name, format, source.compression, vectors, reader.defects)


def _without_damage(vectors: Vectors, reader: VectorReader, only: str | None = None) -> Vectors:
    found = list(find_damage(vectors, only))
    for damage in found:
        reader.damaged(damage.message)
    try:
        return without_damage(vectors, found)
    except DamagedVectorError as error:
        raise reader.error(str(error)) from None


def _without_repeats(vectors: Vectors, reader: VectorReader) -> Vectors:
    first = vectors.index.first_rows == np.arange(len(vectors), dtype=np.int32)
    if first.all():
        return vectors
    count, word = int((~first).sum()), quote(vectors.index[int(first.argmin())])
    if count == 1:
        reader.odd(f"1 row repeats the word {word}; the first one wins")
    else:
        reader.odd(f"{count:,} rows repeat a word, such as {word}; the first one wins")
    return vectors.select(np.flatnonzero(first))
