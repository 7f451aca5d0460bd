"""What the writers of all formats share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.reporting import Reporter
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.rows import Floats, Rows, blocks, in_threads, take
from w2vcli.words import decode, quote

Encoder = Callable[[slice, Floats], memoryview]


@dataclass(frozen=True)
class Writing:
    """One vector file on its way out."""

    stream: IO[bytes]
    name: str
    reporter: Reporter

    def write_rows(self, rows: Rows, encode: Encoder = lambda _, matrix: matrix.data) -> None:
        """Writes `rows` a block at a time: as raw floats, or as `encode` turns them to bytes."""
        count, dim = rows.shape
        parts = blocks(slice(0, count), dim)
        encoded = in_threads(lambda block: encode(block, take(rows, block)), parts)
        for block, data in zip(parts, encoded, strict=True):
            self.stream.write(data.cast("B"))
            self.reporter.progress(f"writing {self.name}", block.stop, count, "rows")


def words_of(vectors: Vectors, block: slice) -> bytes:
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
