"""A safetensors file of two tensors: the matrix and the packed words."""

import numpy as np

from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.reader import VectorReader
from w2vcli.vectors.formats.tensors import CHECKPOINT_KEY, WORDS, format_layout, read_layout
from w2vcli.vectors.formats.writer import VectorWriter
from w2vcli.vectors.rows import LazyRows

MATRIX = "weight"  # what PyTorch's embedding layer calls it


def has_signature(head: bytes) -> bool:
    """The file starts with the length of its JSON header, in 64 bits, and then that header."""
    return head[4:9] == b"\0\0\0\0{"


def read(reader: VectorReader) -> Embeddings:
    stored = reader.whole_file()
    tensors, metadata = read_layout(stored.data, reader.source.name)
    if CHECKPOINT_KEY in metadata:
        raise reader.error(
            "it is a training checkpoint, not finished vectors; "
            "finish it with `w2v train --checkpoint FILE --resume`"
        )
    matrix, words = tensors.get(MATRIX), tensors.get(WORDS)
    if not matrix or not words or words.type_name != "U8" or len(matrix.shape) != 2:
        raise reader.error(
            f"it is a safetensors file without a matrix `{MATRIX}` and a byte tensor `{WORDS}`; "
            f"it holds {', '.join(list(tensors)[:5]) or 'nothing'}"
        )
    count, dim = matrix.shape
    reader.check_dim(dim)
    packed = words.array(stored.data).tobytes()
    if (word_count := packed.count(b"\n")) != count or packed[-1:] not in b"\n":
        raise reader.error(f"it has {count:,} rows, but {word_count:,} newline-ended words")
    if matrix.type_name == "F32":
        return reader.vectors(packed, stored.matrix(matrix.start, count, dim))
    if matrix.type_name not in ("F16", "F64"):
        raise reader.error(f"its matrix is of {matrix.type_name}; w2v reads F16, F32 and F64")
    array = matrix.array(stored.data)
    rows = LazyRows(
        (count, dim), lambda which: array[which].astype(np.float32), None, stored.verify
    )
    return reader.vectors(packed, rows)


def write(vectors: Embeddings, writer: VectorWriter) -> None:
    packed = vectors.index.packed
    layout = format_layout(
        {
            MATRIX: (np.dtype(np.float32), (len(vectors), vectors.dim)),
            WORDS: (np.dtype(np.uint8), (len(packed),)),
        },
        {WORDS: "UTF-8; each word ends in a newline"},
    )
    writer.stream.write(layout)
    writer.write_vectors(vectors)
    writer.stream.write(packed)
