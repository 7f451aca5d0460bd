"""Writes the vectors of texts as they come: to a NumPy array, or to a vector file under ids."""

from collections.abc import Iterable
from io import BytesIO
from typing import IO

import numpy as np

from w2vcli.analysis.texts.embedder import Embedded
from w2vcli.errors import UsageError, W2VError
from w2vcli.files.outputs import COMPRESSED_ENDINGS, open_output
from w2vcli.reporting import Reporter
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.saving import check_words, output_format, save_vectors
from w2vcli.vectors.formats.storage import Spool
from w2vcli.words import pack_words, quote
from w2vcli.words.index import WordIndex


def texts_format(path: str) -> str:
    name = path.lower()
    if name.endswith(tuple(f".npy{ending}" for ending in COMPRESSED_ENDINGS)):
        raise UsageError(
            "w2v cannot compress a .npy file, whose header is written last; "
            "end the name in .npy, and compress the file afterwards"
        )
    return "npy" if name.endswith(".npy") else output_format(path, None)


def save_texts(embedded: Iterable[Embedded], dim: int, path: str, reporter: Reporter) -> None:
    format = texts_format(path)
    if format == "npy":
        _save_array(embedded, dim, path)
    else:
        save_vectors(_gathered(embedded, dim, path, format), path, format, reporter)


def _save_array(embedded: Iterable[Embedded], dim: int, path: str) -> None:
    with open_output(path) as stream:
        if not stream.seekable():
            raise W2VError(f"{path} must be a plain file, since its header is written last")
        _write_header(stream, 0, dim)
        count = 0
        for part in embedded:
            stream.write(part.matrix.data)
            count += len(part.matrix)
        _require_texts(count, path)
        stream.seek(0)
        _write_header(stream, count, dim)  # NumPy pads a header so that the count can grow


def _write_header(stream: IO[bytes], count: int, dim: int) -> None:
    header = {"descr": "<f4", "fortran_order": False, "shape": (count, dim)}
    np.lib.format.write_array_header_1_0(stream, header)


def _gathered(embedded: Iterable[Embedded], dim: int, path: str, format: str) -> Embeddings:
    """The rows wait in a temporary file. A text without an id goes under its number, from 1."""
    spool, names, count = Spool(path, low_memory=True), BytesIO(), 0
    for part in embedded:
        numbers = range(count + 1, count + len(part.matrix) + 1)
        ids = part.batch.ids or list(map(str, numbers))
        if "" in ids:
            raise W2VError(f"row {numbers[ids.index('')]:,} has no id; fill it in, or drop --id")
        packed = pack_words(ids)
        check_words(packed, format)
        names.write(packed)
        spool.write(part.matrix.ravel().data)
        count += len(ids)
    _require_texts(count, path)
    index = WordIndex(names.getvalue())
    if len(repeats := np.flatnonzero(index.first_rows != np.arange(count))):
        row = int(repeats[0])
        raise W2VError(
            f"rows {index.first_rows[row] + 1:,} and {row + 1:,} both have the id "
            f"{quote(index[row])}; give --id a column that tells every row apart"
        )
    return Embeddings(index, spool.finish().matrix(0, count, dim))


def _require_texts(count: int, path: str) -> None:
    if not count:
        raise W2VError(f"there is no text to embed, so {path} is not written")
