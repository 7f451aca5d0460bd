"""A safetensors file of two tensors: the matrix and the packed words."""

import numpy as np

from w2vcli.vectors.core import Vectors
from w2vcli.vectors.formats.reading import Reading
from w2vcli.vectors.formats.tensors import CHECKPOINT_KEY, WORDS, format_layout, read_layout
from w2vcli.vectors.formats.writing import Writing
from w2vcli.vectors.rows import LazyRows

MATRIX = "weight"  # what PyTorch's embedding layer calls it


def read(reading: Reading) -> Vectors:
    stored = reading.whole_file()
    tensors, metadata = read_layout(stored.data, reading.source.name)
    if CHECKPOINT_KEY in metadata:
        raise reading.error(
            "it is a training checkpoint, not finished vectors; "
            "finish it with `w2v train --checkpoint FILE --resume`"
        )
    matrix, words = tensors.get(MATRIX), tensors.get(WORDS)
    if not matrix or not words or words.type_name != "U8" or len(matrix.shape) != 2:
        raise reading.error(
            f"it is a safetensors file without a matrix `{MATRIX}` and a byte tensor `{WORDS}`; "
            f"it holds {', '.join(list(tensors)[:5]) or 'nothing'}"
        )
    count, dim = matrix.shape
    reading.check_dim(dim)
    packed = words.array(stored.data).tobytes()
    if (word_count := packed.count(b"\n")) != count or packed[-1:] not in b"\n":
        raise reading.error(f"it has {count:,} rows, but {word_count:,} newline-ended words")
    if matrix.type_name == "F32":
        return reading.vectors(packed, stored.matrix(matrix.start, count, dim))
    if matrix.type_name not in ("F16", "F64"):
        raise reading.error(f"its matrix is of {matrix.type_name}; w2v reads F16, F32 and F64")
    array = matrix.array(stored.data)
    rows = LazyRows(
        (count, dim), lambda which: array[which].astype(np.float32), None, stored.verify
    )
    return reading.vectors(packed, rows)


def write(vectors: Vectors, writing: Writing) -> None:
    packed = vectors.index.packed
    layout = format_layout(
        {
            MATRIX: (np.dtype(np.float32), (len(vectors), vectors.dim)),
            WORDS: (np.dtype(np.uint8), (len(packed),)),
        },
        {WORDS: "UTF-8; each word ends in a newline"},
    )
    writing.stream.write(layout)
    writing.write_vectors(vectors)
    writing.stream.write(packed)
