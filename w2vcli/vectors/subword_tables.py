"""Models in which a word is the mean of its own row and the rows of its character n-grams."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors._arithmetic import add_rows
from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.vectors.rows import (
    Floats,
    Indices,
    LazyRows,
    Rows,
    all_lengths,
    blocks,
    in_memory,
    select,
    take,
    verify,
)
from w2vcli.words import pack_words

MAX_N = 1000  # far beyond any real model; hashing costs a word's length times this
_SMALL_TABLE = 1 << 22  # up to so many buckets, a table of all their places costs little
_WORD_BLOCK_VALUES = 1 << 15  # of words' vectors; their n-grams have some twenty times as many


@dataclass(frozen=True)
class TrainingRecord:
    """How a model was trained, as the header of a fastText file tells it."""

    window: int
    epochs: int
    min_count: int
    negative: int
    loss: Literal["hs", "ns", "softmax", "ova"]
    model: Literal["cbow", "sg", "supervised"]
    sample: float
    tokens: int


@dataclass(frozen=True)
class Subwords:
    """A subword model's tables. Each may be a view with a row stride; none is copied whole."""

    min_n: int
    max_n: int
    buckets: int
    word_rows: Rows  # words x dim: each word's own row
    # The buckets in use, in any order, or None for all. Every other bucket is zero.
    used_buckets: NDArray[np.integer] | None
    bucket_rows: Rows  # a row for each bucket in use
    counts: NDArray[np.integer]  # how often each word occurred in the corpus
    # The output layer, words x dim. Rows missing at its end are zeros. None for a classifier.
    output_rows: Rows | None
    training: TrainingRecord

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds the numbers themselves, and needs no file."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return {k: in_memory(v) if isinstance(v, LazyRows) else v for k, v in state.items()}

    def word_vectors(self, packed: bytes, rows: Indices) -> Floats:
        """The vectors of the words `packed`, whose own rows are `rows`."""
        return self._means(packed, take(self.word_rows, rows), own_rows=1)

    def unseen_vectors(self, words: Sequence[str]) -> Floats:
        zeros = np.zeros((len(words), self.word_rows.shape[1]), np.float32)
        return self._means(pack_words(words), zeros, own_rows=0)

    def own_rows_for(self, packed: bytes, vectors: Floats) -> Floats:
        """The own rows that would give the words `packed` these vectors."""
        starts, _ = hash_ngrams(packed, self.min_n, self.max_n, self.buckets)
        parts = (np.diff(starts) + 1).astype(np.float32)[:, None]
        return parts * (vectors - self._means(packed, np.zeros_like(vectors), own_rows=1))

    def all_bucket_rows(self) -> Rows:
        """A row for every bucket, used or not."""
        if self.used_buckets is None:
            return self.bucket_rows

        def fill(buckets: Indices) -> Floats:
            rows = np.zeros((len(buckets), self.word_rows.shape[1]), np.float32)
            places = self.places_of(buckets)
            used = places >= 0
            rows[used] = self.bucket_rows[places[used]]
            return rows

        return LazyRows((self.buckets, self.word_rows.shape[1]), fill)

    def rows_in_use(self) -> tuple[NDArray[np.integer], Indices]:
        """The buckets whose rows are not all zeros, and their places in `bucket_rows`."""
        verify(self.word_rows)
        places = np.flatnonzero(np.concatenate([[], *all_lengths(self.bucket_rows)]))
        return places if self.used_buckets is None else self.used_buckets[places], places

    def all_output_rows(self) -> Rows | None:
        """A row for every word. A Huffman tree has one node fewer, so zeros fill the gap."""
        output, (count, dim) = self.output_rows, self.word_rows.shape
        if output is None or len(output) == count:
            return output

        def fill(words: Indices) -> Floats:
            rows = np.zeros((len(words), dim), np.float32)
            present = words < len(output)
            rows[present] = output[words[present]]
            return rows

        return LazyRows((count, dim), fill)

    def select(self, rows: Indices) -> Subwords:
        output = self.all_output_rows()
        return replace(
            self,
            word_rows=select(self.word_rows, rows),
            counts=self.counts[rows],
            output_rows=None if output is None else select(output, rows),
        )

    def with_only_buckets(self, places: Indices) -> Subwords:
        """Keeps these places of `bucket_rows`, and makes every other bucket zero."""
        used = places if self.used_buckets is None else self.used_buckets[places]
        rows = in_memory(select(self.bucket_rows, places))
        return replace(self, used_buckets=used, bucket_rows=rows)

    def _means(self, packed: bytes, sums: Floats, own_rows: int) -> Floats:
        """Adds each word's n-gram rows to `sums`, which holds `own_rows` already, and averages."""
        starts, buckets = hash_ngrams(packed, self.min_n, self.max_n, self.buckets)
        verify(self.word_rows)  # the n-grams' rows lie in the same file
        _add_ngrams(sums, self.bucket_rows, starts, self.places_of(buckets))
        verify(self.word_rows)
        sums /= np.maximum(np.diff(starts) + own_rows, 1).astype(np.float32)[:, None]
        return sums

    def places_of(self, buckets: NDArray[np.integer]) -> Indices:
        """Each bucket's place in `bucket_rows`, or -1."""
        used = self.used_buckets
        if used is None:
            return buckets.astype(np.int64)
        if self.buckets <= max(math.prod(self.bucket_rows.shape), _SMALL_TABLE):
            return np.asarray(self._all_places[buckets], np.int64)
        if not len(used):
            return np.full(len(buckets), -1)
        ranks = used.searchsorted(buckets.astype(used.dtype), sorter=self._ascending)
        places = self._ascending[ranks.clip(max=len(used) - 1)]
        return np.where(used[places] == buckets, places, -1)

    @cached_property
    def _ascending(self) -> Indices:
        assert self.used_buckets is not None
        return np.argsort(self.used_buckets)

    @cached_property
    def _all_places(self) -> NDArray[np.int32]:
        """The place of every bucket. Looking one up here is quicker than a binary search."""
        places = np.full(self.buckets, -1, np.int32)
        places[self.used_buckets] = np.arange(len(self.bucket_rows))
        return places


def _add_ngrams(sums: Floats, rows: Rows, starts: Indices, places: Indices) -> None:
    """Adds the rows `places[starts[w]:starts[w + 1]]` to sum w. A place of -1 adds nothing."""
    if not isinstance(rows, LazyRows):
        return add_rows(sums, rows.view(np.uint8), starts, places)
    for block in blocks(slice(0, len(sums)), sums.shape[1], _WORD_BLOCK_VALUES):
        bounds = starts[block.start : block.stop + 1]
        own = places[bounds[0] : bounds[-1]]
        needed, renumbered = np.unique(own, return_inverse=True)
        renumbered -= np.count_nonzero(needed < 0)  # which keeps -1, since it sorts first
        few = take(rows, needed[needed >= 0])
        add_rows(sums[block], few.view(np.uint8), bounds - bounds[0], renumbered)
