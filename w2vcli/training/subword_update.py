"""Updating a subword model. Its words share their n-grams' rows, so those need care."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table, row_blocks
from w2vcli.training.overlap import Overlap
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.vectors import Vectors
from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.vectors.rows import Rows, take
from w2vcli.vectors.subword_tables import Subwords


def start_from_subwords(model: Word2Vec, old: Subwords, overlap: Overlap) -> None:
    assert model.parts
    weights = model.weights
    own_rows, targets = model.word_rows(weights)
    overlap.fill(own_rows, old.word_rows)
    if weights.settings.negative and (old_targets := _word_targets(old)) is not None:
        overlap.fill(targets, old_targets)
    places = old.places_of(model.parts.buckets)
    known = np.flatnonzero(places >= 0)
    inputs = weights.tables["input"][:, : weights.settings.dim]
    for block in row_blocks(inputs, len(known)):
        inputs[known[block]] = old.bucket_rows[places[known[block]]]


def with_subwords(
    merged: Vectors, pretrained: Vectors, trained: Vectors, overlap: Overlap
) -> Vectors:
    """A subword model whose words have the vectors `merged`.

    N-grams move as words do, and each word's own row makes up the difference. So a word that the
    new text lacks stays where it was, whatever n-grams it shares.
    """
    old, new = pretrained.subwords, trained.subwords
    assert old and new
    # A Huffman tree is built anew for each corpus, so the rows of its nodes cannot be merged.
    targets: Table = np.zeros((0, merged.dim), np.float32)
    old_targets, new_targets = _word_targets(old), _word_targets(new)
    if old_targets is not None and new_targets is not None:
        targets = overlap.blend(old_targets, new_targets)
    buckets, bucket_rows = _blend_ngrams(pretrained, trained, overlap)
    own_rows = np.empty(merged.rows.shape, np.float32)
    subwords = replace(
        new,
        word_rows=own_rows,
        used_buckets=buckets,
        bucket_rows=bucket_rows,
        counts=overlap.total_counts(old.counts),
        output_rows=targets,
        training=replace(new.training, tokens=old.training.tokens + new.training.tokens),
    )
    for block in row_blocks(own_rows):
        packed = merged.index.pack(np.arange(block.start, block.stop))
        own_rows[block] = subwords.own_rows_for(packed, take(merged.rows, block))
    return Vectors(merged.index, merged.rows, subwords)


def _blend_ngrams(
    pretrained: Vectors, trained: Vectors, overlap: Overlap
) -> tuple[NDArray[np.integer], Table]:
    """The buckets in use, old ones first, and their rows."""
    old, new = pretrained.subwords, trained.subwords
    assert old and new and new.used_buckets is not None
    old_buckets, old_places = old.rows_in_use()
    is_new = ~np.isin(new.used_buckets, old_buckets)
    rows = np.concatenate([old.bucket_rows[old_places], new.bucket_rows[is_new]])

    shared = np.flatnonzero(~is_new)
    buckets = new.used_buckets[shared]
    movements = overlap.movements(_counts(trained, buckets), _counts(pretrained, buckets))
    places = old_places.searchsorted(old.places_of(buckets))
    for block in row_blocks(rows, len(shared)):
        way = new.bucket_rows[shared[block]] - rows[places[block]]
        rows[places[block]] += movements[block, None] * way
    return np.concatenate([old_buckets, new.used_buckets[is_new]]), rows


def _counts(vectors: Vectors, buckets: NDArray[np.integer]) -> NDArray[np.float64]:
    """How often each of these buckets, which the model has rows for, occurred in its text."""
    model = vectors.subwords
    assert model
    starts, found = hash_ngrams(vectors.index.packed, model.min_n, model.max_n, model.buckets)
    # The place -1, of a bucket with no row, is counted first.
    weights = np.repeat(model.counts, np.diff(starts))
    totals = np.bincount(model.places_of(found) + 1, weights, len(model.bucket_rows) + 1)
    return np.asarray(totals[model.places_of(buckets) + 1], np.float64)


def _word_targets(subwords: Subwords) -> Rows | None:
    return subwords.all_output_rows() if subwords.training.loss == "ns" else None
