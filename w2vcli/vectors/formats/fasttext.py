"""fastText's own model file: settings, a dictionary, an input matrix and an output matrix."""

import struct
from typing import Any

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats._codecs import format_records, gather, scan_records
from w2vcli.vectors.formats.reader import VectorReader
from w2vcli.vectors.formats.writer import VectorWriter, refuse_words
from w2vcli.vectors.rows import finite_rows
from w2vcli.vectors.subword_tables import MAX_N, Subwords, TrainingRecord
from w2vcli.words.index import WordIndex

MAGIC = struct.pack("<i", 793712314)

_VERSION = 12
# version; dim, ws, epoch, minCount, neg, wordNgrams, loss, model, bucket, minn, maxn,
# lrUpdateRate; t
_SETTINGS = struct.Struct("<13id")
_DICTIONARY = struct.Struct("<3i2q")  # entries, words, labels, tokens, pruned n-grams
_ENTRY = np.dtype([("count", "<i8"), ("is_label", "i1")])
_MATRIX = struct.Struct("<?2q")  # quantised, rows, columns
_LOSSES: dict[int, Any] = {1: "hs", 2: "ns", 3: "softmax", 4: "ova"}
_MODELS: dict[int, Any] = {1: "cbow", 2: "sg", 3: "supervised"}
_QUANTISED = "it is a quantised fastText model (.ftz); use the .bin that it was made from"


class _Cursor:
    """Steps through the file's parts in order, and fails if one runs past its end."""

    def __init__(self, reader: VectorReader) -> None:
        self.reader = reader
        self.stored = reader.whole_file()
        self.at = len(MAGIC)

    def skip(self, size: int) -> int:
        """Steps over `size` bytes, and returns where they start."""
        if self.at + size > len(self.stored.data):
            raise self.reader.error(
                f"this fastText model needs at least {self.at + size:,} bytes, but it holds "
                f"{len(self.stored.data):,}; get a whole copy"
            )
        self.at += size
        return self.at - size

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack_from(self.stored.data, self.skip(layout.size))

    def matrix(self, rows: int, dim: int, is_input: bool = False) -> int:
        """Steps over a matrix of this shape, and returns where its numbers start."""
        quantised, *shape = self.unpack(_MATRIX)
        if quantised and is_input:  # the output's flag counts only once the input is quantised
            raise self.reader.error(_QUANTISED)
        if shape != [rows, dim]:
            raise self.reader.error(
                f"this fastText model is damaged: a matrix is {shape[0]:,} x {shape[1]:,}, "
                f"and its settings call for {rows:,} x {dim:,}"
            )
        return self.skip(4 * rows * dim)


def has_signature(head: bytes) -> bool:
    return head.startswith(MAGIC)


def read(reader: VectorReader) -> Embeddings:
    if reader.source.peek(len(MAGIC)) != MAGIC:
        raise reader.error("it does not start as a fastText model does")
    cursor = _Cursor(reader)
    version, dim, window, epochs, min_count, negative, _, *rest = cursor.unpack(_SETTINGS)
    loss, model, buckets, min_n, max_n, _, sample = rest
    if version not in (11, _VERSION):
        raise reader.error(f"it is a fastText model of version {version}; w2v reads 11 and 12")
    entries, count, labels, tokens, pruned = cursor.unpack(_DICTIONARY)
    if pruned >= 0:
        raise reader.error(_QUANTISED)
    sound = loss in _LOSSES and model in _MODELS and max_n <= MAX_N
    sizes_agree = count > 0 and labels >= 0 and buckets >= 0 and entries == count + labels
    if not sound or not sizes_agree:
        raise reader.error("this fastText model is damaged: its settings make no sense")
    reader.check_dim(dim)
    training = TrainingRecord(
        window, epochs, min_count, negative, _LOSSES[loss], _MODELS[model], sample, tokens
    )
    classifier = training.model == "supervised"
    packed, counts = _read_entries(cursor, count)
    _read_entries(cursor, labels)
    start = cursor.matrix(count + buckets, dim, is_input=True)
    stored = cursor.stored
    subwords = Subwords(
        min_n=min_n,
        max_n=0 if classifier and version == 11 else max_n,  # those classifiers had no n-grams
        buckets=buckets,
        word_rows=stored.matrix(start, count, dim),
        used_buckets=None,
        bucket_rows=stored.array(start + 4 * count * dim, buckets, dim),
        counts=counts,
        output_rows=None if classifier else stored.matrix(cursor.matrix(count, dim), count, dim),
        training=training,
    )
    stored.verify()
    return Embeddings.from_subwords(WordIndex(packed), subwords)


def _read_entries(cursor: _Cursor, count: int) -> tuple[bytes, Any]:
    data = cursor.stored.data[cursor.at :]
    packed, offsets, used, _ = scan_records(data, 0, _ENTRY.itemsize, count)
    if len(offsets) < count:
        raise cursor.reader.error(
            f"this fastText model promises {count:,} words, but it holds {len(offsets):,}; "
            "get a whole copy"
        )
    cursor.skip(used)
    return packed, gather(data, offsets, _ENTRY.itemsize).view(_ENTRY)["count"].ravel()


def check_words(packed: bytes) -> None:
    refuse_words(packed, b"\0", "fasttext", "holds a NUL byte")


def least_numbers(words: int, dim: int, buckets: int) -> int:
    """Each word has an input row and an output row, and each bucket has an input row."""
    return dim * (2 * words + buckets)


def write(vectors: Embeddings, writer: VectorWriter) -> None:
    subwords, count, dim = vectors.subwords, len(vectors), vectors.dim
    output = subwords.all_output_rows() if subwords else None
    if subwords is None or output is None:
        raise W2VError("w2v writes a fastText classifier only as plain vectors, such as binary")
    writer.refuse_infinite(vectors, finite_rows(vectors.rows))
    training = subwords.training
    loss = next(code for code, name in _LOSSES.items() if name == training.loss)
    model = next(code for code, name in _MODELS.items() if name == training.model)
    settings = _SETTINGS.pack(
        *(_VERSION, dim, training.window, training.epochs, training.min_count, training.negative),
        *(1, loss, model, subwords.buckets, subwords.min_n, subwords.max_n, 100, training.sample),
    )
    entries = np.zeros((count, 1), _ENTRY)
    entries["count"][:, 0] = subwords.counts
    stream = writer.stream
    stream.write(MAGIC + settings + _DICTIONARY.pack(count, count, 0, training.tokens, -1))
    stream.write(format_records(vectors.index.packed, 0, entries.view(np.uint8), False))
    stream.write(_MATRIX.pack(False, count + subwords.buckets, dim))
    writer.write_rows(subwords.word_rows)
    writer.write_rows(subwords.all_bucket_rows())
    stream.write(_MATRIX.pack(False, count, dim))
    writer.write_rows(output)
