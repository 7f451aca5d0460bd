"""Updating a subword model. Its words share their n-grams' rows, so those need care."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table, row_blocks
from w2vcli.training.protocols import Weights
from w2vcli.training.update.movement import movements
from w2vcli.training.update.overlap import Overlap
from w2vcli.training.word2vec.result import as_fasttext
from w2vcli.vectors import Vectors
from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.vectors.rows import Floats, Indices, Rows, mean_rows, take
from w2vcli.vectors.subword_tables import Subwords
from w2vcli.words import unpack_words


def with_subwords(
    merged: Vectors, output_rows: Rows, weights: Weights, overlap: Overlap
) -> Vectors:
    """A subword model whose words have the vectors `merged`.

    N-grams move as words do, and each word's own row makes up the difference. So a word that the
    new text lacks stays where it was, whatever n-grams it shares.
    """
    new = as_fasttext(weights).subwords
    assert new
    buckets, bucket_rows, old_ngrams = _merge_ngrams(new, weights, overlap)
    own_rows, counts = np.empty(merged.rows.shape, np.float32), overlap.all_counts()
    subwords = replace(
        new,
        word_rows=own_rows,
        used_buckets=buckets,
        bucket_rows=bucket_rows,
        counts=counts,
        output_rows=output_rows,
        training=replace(new.training, tokens=int(counts.sum())),
    )
    added = overlap.rows[overlap.is_new]
    moved, changes = _lead_to_new_words(subwords, old_ngrams, merged, added)
    bucket_rows[moved] += changes
    for block in row_blocks(own_rows):
        packed = merged.index.pack(np.arange(block.start, block.stop))
        own_rows[block] = subwords.own_rows_for(packed, take(merged.rows, block))
    return Vectors(merged.index, merged.rows, subwords)


def _merge_ngrams(
    new: Subwords, weights: Weights, overlap: Overlap
) -> tuple[NDArray[np.integer], Table, int]:
    """The buckets in use, their rows, and how many of them are old. Those come first."""
    parent = overlap.parent.vectors
    old = parent.subwords
    assert old and new.used_buckets is not None
    old_buckets, old_places = old.rows_in_use()
    is_new = ~np.isin(new.used_buckets, old_buckets)
    added = np.flatnonzero(is_new)
    rows = np.concatenate([old.bucket_rows[old_places], new.bucket_rows[added]])

    shared = np.flatnonzero(~is_new)
    buckets = new.used_buckets[shared]
    shares = movements(
        weights.plan.recipe,
        _counts(new, weights.vocabulary.packed, buckets),
        _counts(old, parent.index.packed, buckets),
    )
    places = old_places.searchsorted(old.places_of(buckets))
    for block in row_blocks(rows, len(shared)):
        way = new.bucket_rows[shared[block]] - rows[places[block]]
        rows[places[block]] += shares[block, None] * way
    return np.concatenate([old_buckets, new.used_buckets[is_new]]), rows, len(old_buckets)


def _lead_to_new_words(
    model: Subwords, old_ngrams: int, merged: Vectors, added: Indices
) -> tuple[Indices, Floats]:
    """The new n-grams, and for each what the n-grams of its words lack of those words' vectors.

    A new word's own row would otherwise hold most of its meaning, and its unseen forms get none.
    """
    packed = merged.index.pack(added)
    gaps = take(merged.rows, added) - model.unseen_vectors(unpack_words(packed))
    starts, found = hash_ngrams(packed, model.min_n, model.max_n, model.buckets)
    places = model.places_of(found)
    is_new = places >= old_ngrams
    places, owners = places[is_new], np.repeat(np.arange(len(added)), np.diff(starts))[is_new]
    order = np.argsort(places, kind="stable")
    moved, firsts = np.unique(places[order], return_index=True)
    return moved, mean_rows(gaps, owners[order], np.append(firsts, len(order)))


def _counts(model: Subwords, packed: bytes, buckets: NDArray[np.integer]) -> NDArray[np.float64]:
    """How often each of these buckets, which the model has rows for, occurred in its text."""
    starts, found = hash_ngrams(packed, model.min_n, model.max_n, model.buckets)
    # The place -1, of a bucket with no row, is counted first.
    weights = np.repeat(model.counts, np.diff(starts))
    totals = np.bincount(model.places_of(found) + 1, weights, len(model.bucket_rows) + 1)
    return np.asarray(totals[model.places_of(buckets) + 1], np.float64)
