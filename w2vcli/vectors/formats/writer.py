"""What the writers of all formats share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.reporting import Reporter
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.rows import Floats, Rows, blocks, finite_rows, in_threads, take
from w2vcli.words import decode, quote

Encoder = Callable[[slice, Floats], memoryview]


def _raw_floats(block: slice, matrix: Floats) -> memoryview:
    return matrix.data


@dataclass(frozen=True)
class VectorWriter:
    """An open output, to which a format writes its rows a block at a time."""

    stream: IO[bytes]
    name: str
    reporter: Reporter
    dtype: str = "float32"  # of the numbers, in a format that has a choice

    def write_vectors(self, vectors: Embeddings, encode: Encoder = _raw_floats) -> None:
        """As `write_rows`, but refuses a row that no reader would take."""

        def encode_finite(block: slice, matrix: Floats) -> memoryview:
            if not np.isfinite(matrix).all():
                self.refuse_infinite(vectors, finite_rows(matrix), block.start)
            return encode(block, matrix)

        self.write_rows(vectors.rows, encode_finite)

    def refuse_infinite(
        self, vectors: Embeddings, finite: NDArray[np.bool_], start: int = 0
    ) -> None:
        """Fails, naming the word, unless all are finite. `finite[0]` is about row `start`."""
        if not finite.all():
            word = quote(vectors.index[start + int(finite.argmin())])
            raise W2VError(f"cannot write {self.name}: the vector of {word} holds NaN or infinity")

    def write_rows(self, rows: Rows, encode: Encoder = _raw_floats) -> None:
        """Writes `rows` a block at a time: as raw floats, or as `encode` turns them to bytes."""
        count, dim = rows.shape
        parts = blocks(slice(0, count), dim)
        encoded = in_threads(lambda block: encode(block, take(rows, block)), parts)
        for block, data in zip(parts, encoded, strict=True):
            self.stream.write(data.cast("B"))
            self.reporter.progress(f"writing {self.name}", block.stop, count, "rows")


def words_of(vectors: Embeddings, block: slice) -> bytes:
    return vectors.index.pack(np.arange(block.start, block.stop))


def refuse_words(packed: bytes, pattern: bytes, format: str, reason: str) -> None:
    """Fails, naming the word, if `pattern` matches anywhere in the packed words."""
    if match := re.search(pattern, packed, re.MULTILINE):
        raise unwritable(word_at(packed, match.start()), format, reason)


def word_at(packed: bytes, place: int) -> str:
    """The word that the byte at `place` belongs to."""
    return decode(packed[packed.rfind(b"\n", 0, place) + 1 : packed.index(b"\n", place)])


def unwritable(word: str, format: str, reason: str) -> W2VError:
    return W2VError(
        f"the {format} format cannot hold the word {quote(word)}, which {reason}; "
        "safetensors holds any word"
    )
