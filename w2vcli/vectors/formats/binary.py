"""Classic word2vec binary: a header, then each word, a space and its float32 numbers."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats._codecs import format_records, gather, scan_records
from w2vcli.vectors.formats.header import Header, format_header, read_header
from w2vcli.vectors.formats.reader import CHUNK_BYTES, MAX_ROW_BYTES, VectorReader
from w2vcli.vectors.formats.storage import Stored
from w2vcli.vectors.formats.writer import VectorWriter, refuse_words, words_of
from w2vcli.vectors.rows import Indices, take

_SPACE = ord(" ")
_SAMPLE_ROWS = 100


def read(reader: VectorReader) -> Embeddings:
    header = read_header(reader)
    vectors = _read_rows(reader, header)
    if reader.defects and _is_out_of_step(vectors):
        raise reader.error(
            f"its rows are not the {header.dim:,} float32 numbers that its header promises"
        )
    return vectors


def _is_out_of_step(vectors: Embeddings) -> bool:
    """With the wrong dimension, numbers spill into the words, or line ends into the numbers."""
    first = np.arange(min(len(vectors), _SAMPLE_ROWS))
    garbled = sum(not vectors.index[row].isprintable() for row in first.tolist())
    first_bytes = take(vectors.rows, first).view(np.uint8)[:, ::4]  # of each number
    line_ends = (first_bytes == ord("\n")).sum(axis=0).max()
    return bool(max(garbled, line_ends) > max(1, len(first) // 2))


def _read_rows(reader: VectorReader, header: Header) -> Embeddings:
    words = BytesIO()
    if reader.mappable:
        stored = reader.whole_file()
        offsets = BytesIO()
        for _, start, found in _scan(reader, header, stored, words):
            offsets.write((start + found).data)
        rows = stored.rows_at(np.frombuffer(offsets.getvalue(), np.int64), header.dim)
        return reader.vectors(words.getvalue(), rows)
    spool = reader.spool()
    for window, _, found in _scan(reader, header, None, words):
        spool.write(gather(window, found, 4 * header.dim).ravel().data)
    return reader.vectors(
        words.getvalue(), spool.finish().matrix(0, words.getvalue().count(b"\n"), header.dim)
    )


def _scan(
    reader: VectorReader, header: Header, stored: Stored | None, words: BytesIO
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
            window = bytes(rest) + reader.source.read(CHUNK_BYTES)
        ended = len(window) == len(rest)
        packed, offsets, used, broken = scan_records(
            window, _SPACE, 4 * header.dim, reader.limit - count
        )
        words.write(packed)
        yield window, start, offsets
        if stored and used:
            stored.release(start, start + used)
        start, count, rest = start + used, count + len(offsets), window[used:]
        reader.progress(start)
        if count == reader.limit:
            return
        if broken or len(rest) > MAX_ROW_BYTES:
            raise reader.error(
                f"row {count + 1:,} does not start with a word: the file is damaged, or its rows "
                f"are not the {header.dim:,} float32 numbers that its header promises"
            )
        if ended:
            break
    if bytes(rest).strip():
        reader.damaged(
            f"its header promises {header.rows:,} rows of {header.dim:,} float32 numbers, but it "
            f"holds {count:,} and then {len(rest):,} bytes that are not a whole row"
        )
    else:
        reader.check_count(header.rows, count)


def check_words(packed: bytes) -> None:
    refuse_words(packed, b" ", "binary", "holds a space")


def write(vectors: Embeddings, writer: VectorWriter) -> None:
    writer.stream.write(format_header(vectors))
    writer.write_vectors(
        vectors,
        lambda block, matrix: format_records(
            words_of(vectors, block), _SPACE, matrix.view(np.uint8), True
        ),
    )
