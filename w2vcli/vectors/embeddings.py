"""Words and their vectors as plain data, which the formats, queries and searches work on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError
from w2vcli.vectors.record import Record
from w2vcli.vectors.rows import Floats, Indices, LazyRows, Rows, in_memory, select
from w2vcli.vectors.subword_tables import Subwords
from w2vcli.vectors.table_names import BUCKET_ROWS, MATRIX, OUTPUT_ROWS, WORD_ROWS
from w2vcli.words import pack_words, unpack_words
from w2vcli.words.index import WordIndex


class Embeddings:
    """Words, most frequent first, each with a row of float32 numbers.

    `index` and `rows` hold the words and the numbers without copying a mapped file. `words` and
    `matrix` give the same as a list and an array, which are made on first use. `record` tells
    how they were trained, where that is known.
    """

    def __init__(
        self,
        words: Sequence[str] | WordIndex,
        matrix: Rows,
        subwords: Subwords | None = None,
        record: Record | None = None,
    ) -> None:
        self.index = words if isinstance(words, WordIndex) else WordIndex(pack_words(words))
        self.rows = matrix if isinstance(matrix, LazyRows) else np.asarray(matrix, np.float32)
        self.subwords = subwords
        self.record = record
        shape = self.rows.shape
        if len(shape) != 2 or shape[0] != len(self.index) or 0 in shape:
            raise UsageError(
                f"vectors need a word or more, and a row of numbers for each: "
                f"got {len(self.index):,} words and a matrix of shape {shape}"
            )

    @classmethod
    def from_subwords(cls, words: Sequence[str] | WordIndex, subwords: Subwords) -> Self:
        """A subword model. A word's vector is computed from its n-grams whenever it is read."""
        index = words if isinstance(words, WordIndex) else WordIndex(pack_words(words))
        shape = len(index), subwords.word_rows.shape[1]
        rows = LazyRows(shape, lambda which: subwords.word_vectors(index.pack(which), which))
        return cls(index, rows, subwords)

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.index.find(word) is not None

    @property
    def dim(self) -> int:
        return int(self.rows.shape[1])

    @property
    def words(self) -> list[str]:
        return self._words

    @property
    def matrix(self) -> Floats:
        """Read-only, so that it always agrees with queries and with `save`."""
        return self._matrix

    @property
    def counts(self) -> NDArray[np.integer] | None:
        """How often each word occurred in training. Most formats do not keep that."""
        if self.record and self.record.counts is not None:
            return self.record.counts
        return self.subwords.counts if self.subwords else None

    def with_record(self, record: Record | None) -> Self:
        return type(self)(self.index, self.rows, self.subwords, record)

    def tables(self) -> dict[str, Rows]:
        """By name, the matrix and every other table whose rows lie in the same space."""
        found: dict[str, Rows] = {}
        self.with_tables(found.setdefault)
        return found

    def with_tables(self, change: Callable[[str, Rows], Rows]) -> Self:
        """The model with `change(name, table)` in place of each table, and all else as it is.

        This is the one list of a model's tables: whatever rotates or checks them goes through it.
        """
        matrix, subwords, record = change(MATRIX, self.rows), self.subwords, self.record
        if record and record.tables:
            names = [field.name for field in fields(record.tables)]
            trained = {name: change(name, getattr(record.tables, name)) for name in names}
            record = replace(record, tables=replace(record.tables, **trained))
        if subwords:
            output = subwords.all_output_rows()
            subwords = replace(
                subwords,
                word_rows=change(WORD_ROWS, subwords.word_rows),
                bucket_rows=in_memory(change(BUCKET_ROWS, subwords.bucket_rows)),
                output_rows=None if output is None else change(OUTPUT_ROWS, output),
            )
        return type(self)(self.index, matrix, subwords, record)

    def select(self, rows: Indices) -> Self:
        """The words of `rows` alone, in that order. No numbers are copied."""
        rows = np.ascontiguousarray(rows, np.int64)
        subwords = self.subwords and self.subwords.select(rows)
        record = self.record and self.record.select(rows)
        index = WordIndex(self.index.pack(rows))
        return type(self)(index, select(self.rows, rows), subwords, record)

    @cached_property
    def _words(self) -> list[str]:
        return unpack_words(self.index.packed)

    @cached_property
    def _matrix(self) -> Floats:
        matrix = in_memory(self.rows).view()
        matrix.flags.writeable = False
        return matrix
