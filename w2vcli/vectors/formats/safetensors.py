"""A safetensors file: the matrix and the packed words, and whatever else the model has."""

import io
import json
from dataclasses import asdict, replace
from typing import Any, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.reporting import SILENT
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.reader import MAX_DIM, VectorReader
from w2vcli.vectors.formats.storage import Stored
from w2vcli.vectors.formats.tensors import (
    CHECKPOINT_KEY,
    WORDS,
    Tensor,
    format_layout,
    read_layout,
    write_array,
)
from w2vcli.vectors.formats.writer import Encoder, VectorWriter
from w2vcli.vectors.pairs import NAMES as PAIR_NAMES
from w2vcli.vectors.pairs import Pairs
from w2vcli.vectors.record import FACT_TYPES, Record, TrainedTables
from w2vcli.vectors.rows import Floats, LazyRows, Rows, in_memory, select
from w2vcli.vectors.subword_tables import MAX_N, Subwords, TrainingRecord
from w2vcli.vectors.table_names import BUCKET_ROWS, MATRIX, OUTPUT_ROWS, WORD_ROWS
from w2vcli.words.index import WordIndex

COUNTS = "counts"
INPUT, TARGET = "input", "target"
BUCKETS = "subwords.buckets"
RECORD_KEY, SUBWORDS_KEY = "w2v.record", "w2v.subwords"  # in the metadata; each holds JSON


def has_signature(head: bytes) -> bool:
    """The file starts with the length of its JSON header, in 64 bits, and then that header."""
    return head[4:9] == b"\0\0\0\0{"


def read(reader: VectorReader) -> Embeddings:
    return _read(_File(reader.whole_file(), reader.source.name))


def from_bytes(data: memoryview, name: str) -> Embeddings:
    """The whole model in the bytes of a file. Its tables are views of them."""
    return _read(_File(Stored(data), name))


def to_bytes(vectors: Embeddings) -> memoryview:
    stream = io.BytesIO()
    write(vectors, VectorWriter(stream, "the model", SILENT))
    return stream.getbuffer()


def _read(file: _File) -> Embeddings:
    if CHECKPOINT_KEY in file.metadata:
        raise file.error(
            "it is a training checkpoint, not finished vectors; "
            "finish it with `w2v train --checkpoint FILE --resume`"
        )
    matrix, words = file.tensors.get(MATRIX), file.tensors.get(WORDS)
    if not matrix or not words or words.type_name != "U8" or len(matrix.shape) != 2:
        raise file.error(
            f"it is a safetensors file without a matrix `{MATRIX}` and a byte tensor `{WORDS}`; "
            f"it holds {', '.join(list(file.tensors)[:5]) or 'nothing'}"
        )
    count, dim = matrix.shape
    if not count or not 1 <= dim <= MAX_DIM:
        raise file.error(
            f"its matrix is {count:,} x {dim:,}, and w2v reads rows of 1 to {MAX_DIM:,} dimensions"
        )
    packed = words.array(file.stored.data).tobytes()
    if (word_count := packed.count(b"\n")) != count or packed[-1:] not in b"\n":
        raise file.error(f"it has {count:,} rows, but {word_count:,} newline-ended words")
    rows = file.rows(MATRIX, count, dim)
    subwords = _read_subwords(file, count, dim) if SUBWORDS_KEY in file.metadata else None
    record = _read_record(file, count, dim) if RECORD_KEY in file.metadata else None
    file.stored.verify()
    return Embeddings(WordIndex(packed), rows, subwords, record)


class _File:
    """Hands out a file's parts, and fails if one is not as the model needs it."""

    def __init__(self, stored: Stored, name: str) -> None:
        self.stored, self._name = stored, name
        self.tensors, self.metadata = read_layout(stored.data, name)

    def error(self, message: str) -> W2VError:
        return W2VError(f"{self._name}: {message}")

    def damaged(self, part: str) -> W2VError:
        return self.error(f"its `{part}` is missing or damaged; get a sound copy")

    def facts(self, key: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self.metadata[key]))
        except (ValueError, TypeError, RecursionError) as error:
            raise self.damaged(key) from error

    def tensor(self, name: str, shape: tuple[int, ...] | None) -> Tensor:
        if name not in self.tensors or shape not in (None, self.tensors[name].shape):
            raise self.damaged(name)
        return self.tensors[name]

    def whole_numbers(self, name: str, count: int | None = None) -> NDArray[np.int64]:
        tensor = self.tensor(name, None if count is None else (count,))
        if tensor.type_name != "I64" or len(tensor.shape) != 1:
            raise self.damaged(name)
        numbers = tensor.array(self.stored.data).copy()
        if (numbers < 0).any():
            raise self.damaged(name)
        return numbers

    def rows(self, name: str, count: int, dim: int) -> Rows:
        tensor, stored = self.tensor(name, (count, dim)), self.stored
        if tensor.type_name == "F32":
            return stored.matrix(tensor.start, count, dim)
        if tensor.type_name not in ("F16", "F64"):
            raise self.error(f"its matrix is of {tensor.type_name}; w2v reads F16, F32 and F64")
        array = tensor.array(stored.data)
        return LazyRows(
            (count, dim), lambda which: array[which].astype(np.float32), None, stored.verify
        )

    def array(self, name: str, count: int, dim: int) -> Floats:
        """As `rows`, for native code to read in place."""
        tensor = self.tensor(name, (count, dim))
        if tensor.type_name == "F32":
            return self.stored.array(tensor.start, count, dim)
        return in_memory(self.rows(name, count, dim))


def _read_record(file: _File, count: int, dim: int) -> Record:
    facts = file.facts(RECORD_KEY)
    if not all(isinstance(facts.get(name), kind) for name, kind in FACT_TYPES.items()):
        raise file.damaged(RECORD_KEY)
    settings = facts["settings"]
    if not isinstance(settings.get("given", []), list):
        raise file.damaged(RECORD_KEY)
    if not isinstance(settings.get("ns_exponent", 0), int | float):
        raise file.damaged(RECORD_KEY)
    counts = file.whole_numbers(COUNTS, count) if COUNTS in file.tensors else None
    tables = None
    if INPUT in file.tensors or TARGET in file.tensors:
        tables = TrainedTables(file.rows(INPUT, count, dim), file.rows(TARGET, count, dim))
    known: dict[str, Any] = {name: facts.get(name) for name in FACT_TYPES}
    return Record(**known, counts=counts, tables=tables, pairs=_read_pairs(file, count))


def _read_pairs(file: _File, count: int) -> Pairs | None:
    if not file.tensors.keys() & PAIR_NAMES:
        return None
    try:
        arrays = {name: file.tensors[name].array(file.stored.data) for name in PAIR_NAMES}
        pairs = Pairs.from_arrays(arrays)
    except (KeyError, ValueError) as error:
        raise file.damaged("pairs") from error
    if len(pairs.counts) != count:
        raise file.damaged("pairs")
    return replace(pairs, verify=file.stored.verify)


def _read_subwords(file: _File, count: int, dim: int) -> Subwords:
    facts = file.facts(SUBWORDS_KEY)
    hints = get_type_hints(TrainingRecord)
    for name, hint in (hints | {"min_n": int, "max_n": int, "buckets": int}).items():
        value, choices = facts.get(name), get_args(hint)
        if not (value in choices if choices else type(value) is hint and 0 <= value < 2**63):
            raise file.damaged(SUBWORDS_KEY)
    used = file.whole_numbers(BUCKETS)
    if max(facts["min_n"], facts["max_n"]) > MAX_N or facts["buckets"] >= 2**31:
        raise file.damaged(SUBWORDS_KEY)
    if (used >= facts["buckets"]).any():
        raise file.damaged(BUCKETS)
    return Subwords(
        min_n=facts["min_n"],
        max_n=facts["max_n"],
        buckets=facts["buckets"],
        word_rows=file.rows(WORD_ROWS, count, dim),
        used_buckets=used,
        bucket_rows=file.array(BUCKET_ROWS, len(used), dim),
        counts=file.whole_numbers(COUNTS, count),
        output_rows=file.rows(OUTPUT_ROWS, count, dim) if OUTPUT_ROWS in file.tensors else None,
        training=TrainingRecord(**{name: facts[name] for name in hints}),
    )


def write(vectors: Embeddings, writer: VectorWriter) -> None:
    whole_numbers, tables, facts = _other_parts(vectors)
    packed, dtype = vectors.index.packed, np.dtype(writer.dtype)
    pairs = vectors.record.pairs if vectors.record else None
    exact: dict[str, NDArray[Any]] = {
        name: array.astype(np.int64) for name, array in whole_numbers.items()
    }
    exact |= pairs.arrays() if pairs else {}  # whatever the dtype
    # The widest types go first, so that every tensor is aligned.
    shapes: dict[str, tuple[np.dtype[Any], tuple[int, ...]]] = {
        **{name: (array.dtype, array.shape) for name, array in exact.items()},
        **{name: (dtype, rows.shape) for name, rows in {MATRIX: vectors.rows, **tables}.items()},
        WORDS: (np.dtype(np.uint8), (len(packed),)),
    }
    metadata = {key: json.dumps(value) for key, value in facts.items()}
    writer.stream.write(
        format_layout(shapes, {WORDS: "UTF-8; each word ends in a newline"} | metadata)
    )
    for array in exact.values():
        write_array(writer.stream, array)
    encode = _encoder(dtype, writer.name)
    writer.write_vectors(vectors, encode)
    for rows in tables.values():
        writer.write_rows(rows, encode)
    writer.stream.write(packed)


def _other_parts(
    vectors: Embeddings,
) -> tuple[dict[str, NDArray[np.integer]], dict[str, Rows], dict[str, dict[str, Any]]]:
    """The tensors of whole numbers, the tables besides the matrix, and the facts."""
    whole_numbers: dict[str, NDArray[np.integer]] = {}
    tables: dict[str, Rows] = {}
    facts = {}
    if (counts := vectors.counts) is not None:
        whole_numbers[COUNTS] = counts
    if record := vectors.record:
        facts[RECORD_KEY] = record.facts()
        if record.tables:
            tables |= {INPUT: record.tables.input, TARGET: record.tables.target}
    if subwords := vectors.subwords:
        ngrams = {"min_n": subwords.min_n, "max_n": subwords.max_n, "buckets": subwords.buckets}
        facts[SUBWORDS_KEY] = ngrams | asdict(subwords.training)
        whole_numbers[BUCKETS], places = subwords.rows_in_use()
        tables |= {WORD_ROWS: subwords.word_rows, BUCKET_ROWS: select(subwords.bucket_rows, places)}
        if (output := subwords.all_output_rows()) is not None:
            tables[OUTPUT_ROWS] = output
    return whole_numbers, tables, facts


def _encoder(dtype: np.dtype[Any], name: str) -> Encoder:
    def encode(block: slice, matrix: Floats) -> memoryview:
        try:
            with np.errstate(over="raise"):
                return matrix.astype(dtype, copy=False).view(np.uint8).data
        except FloatingPointError:
            raise W2VError(
                f"cannot write {name}: {dtype} cannot hold a number as large as "
                f"{np.abs(matrix).max():g}; leave out --dtype, or add --normalize"
            ) from None

    return encode
