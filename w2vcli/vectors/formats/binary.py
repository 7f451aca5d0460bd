"""Classic word2vec binary: a header, then each word, a space and its float32 numbers."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from w2vcli.vectors.core import Vectors
from w2vcli.vectors.formats._codecs import format_records, gather, scan_records
from w2vcli.vectors.formats.header import Header, format_header, read_header
from w2vcli.vectors.formats.reading import CHUNK_BYTES, MAX_ROW_BYTES, Reading
from w2vcli.vectors.formats.storage import Stored
from w2vcli.vectors.formats.writing import Writing, refuse_words, words_of
from w2vcli.vectors.rows import Indices, take

_SPACE = ord(" ")
_SAMPLE_ROWS = 100


def read(reading: Reading) -> Vectors:
    header = read_header(reading)
    vectors = _read_rows(reading, header)
    if reading.defects and _is_out_of_step(vectors):
        raise reading.error(
            f"its rows are not the {header.dim:,} float32 numbers that its header promises"
        )
    return vectors


def _is_out_of_step(vectors: Vectors) -> bool:
    """With the wrong dimension, numbers spill into the words, or line ends into the numbers."""
    first = np.arange(min(len(vectors), _SAMPLE_ROWS))
    garbled = sum(not vectors.index[row].isprintable() for row in first.tolist())
    line_ends = (take(vectors.rows, first).view(np.uint8)[:, ::4] == ord("\n")).sum(axis=0).max()
    return bool(max(garbled, line_ends) > max(1, len(first) // 2))


def _read_rows(reading: Reading, header: Header) -> Vectors:
    words = BytesIO()
    if reading.mappable:
        stored = reading.whole_file()
        offsets = BytesIO()
        for _, start, found in _scan(reading, header, stored, words):
            offsets.write((start + found).data)
        rows = stored.rows_at(np.frombuffer(offsets.getvalue(), np.int64), header.dim)
        return reading.vectors(words.getvalue(), rows)
    spool = reading.spool()
    for window, _, found in _scan(reading, header, None, words):
        spool.write(gather(window, found, 4 * header.dim).ravel().data)
    return reading.vectors(
        words.getvalue(), spool.finish().matrix(0, words.getvalue().count(b"\n"), header.dim)
    )


def _scan(
    reading: Reading, header: Header, stored: Stored | None, words: BytesIO
) -> Iterator[tuple[bytes | memoryview, int, Indices]]:
    """Adds the rows' words to `words`, a window of the file at a time.

    Yields the window, where it starts in the file, and the offsets of the rows' numbers in it.
    """
    start, count = len(header.line), 0
    rest: bytes | memoryview = b""
    while True:
        if stored:
            window: bytes | memoryview = stored.data[start : start + len(rest) + 16 * CHUNK_BYTES]
        else:
            window = bytes(rest) + reading.source.read(CHUNK_BYTES)
        ended = len(window) == len(rest)
        packed, offsets, used, broken = scan_records(
            window, _SPACE, 4 * header.dim, reading.limit - count
        )
        words.write(packed)
        yield window, start, offsets
        if stored and used:
            stored.release(start, start + used)
        start, count, rest = start + used, count + len(offsets), window[used:]
        reading.progress(start)
        if count == reading.limit:
            return
        if broken or len(rest) > MAX_ROW_BYTES:
            raise reading.error(
                f"row {count + 1:,} does not start with a word: the file is damaged, or its rows "
                f"are not the {header.dim:,} float32 numbers that its header promises"
            )
        if ended:
            break
    if bytes(rest).strip():
        reading.damaged(
            f"its header promises {header.rows:,} rows of {header.dim:,} float32 numbers, but it "
            f"holds {count:,} and then {len(rest):,} bytes that are not a whole row"
        )
    else:
        reading.check_count(header.rows, count)


def check_words(packed: bytes) -> None:
    refuse_words(packed, b" ", "binary", "holds a space")


def write(vectors: Vectors, writing: Writing) -> None:
    writing.stream.write(format_header(vectors))
    writing.write_vectors(
        vectors,
        lambda block, matrix: format_records(
            words_of(vectors, block), _SPACE, matrix.view(np.uint8), True
        ),
    )
