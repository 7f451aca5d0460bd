"""Updating a subword model. Its words share their n-grams' rows, so those need care."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table, row_blocks
from w2vcli.training.overlap import Overlap
from w2vcli.training.protocols import Weights
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.vectors import Vectors
from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.vectors.rows import Indices, Rows, mean_rows, take
from w2vcli.vectors.subword_tables import Subwords
from w2vcli.words import unpack_words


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


def trained_ngram_rows(weights: Weights) -> Table:
    """A copy, as they lie in the pretrained space. Finishing may centre them on the new text."""
    return weights.tables["input"][: -len(weights.vocabulary), : weights.settings.dim].copy()


def with_subwords(
    merged: Vectors, pretrained: Vectors, trained: Vectors, ngram_rows: Table, overlap: Overlap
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
    buckets, bucket_rows, old_ngrams = _blend_ngrams(pretrained, trained, ngram_rows, overlap)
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
    _lead_to_new_words(subwords, old_ngrams, merged, np.arange(len(pretrained), len(merged)))
    for block in row_blocks(own_rows):
        packed = merged.index.pack(np.arange(block.start, block.stop))
        own_rows[block] = subwords.own_rows_for(packed, take(merged.rows, block))
    return Vectors(merged.index, merged.rows, subwords)


def _blend_ngrams(
    pretrained: Vectors, trained: Vectors, ngram_rows: Table, overlap: Overlap
) -> tuple[NDArray[np.integer], Table, int]:
    """The buckets in use, their rows, and how many of them are old. Those come first."""
    old, new = pretrained.subwords, trained.subwords
    assert old and new and new.used_buckets is not None
    old_buckets, old_places = old.rows_in_use()
    is_new = ~np.isin(new.used_buckets, old_buckets)
    rows = np.concatenate([old.bucket_rows[old_places], ngram_rows[is_new]])

    shared = np.flatnonzero(~is_new)
    buckets = new.used_buckets[shared]
    movements = overlap.movements(_counts(trained, buckets), _counts(pretrained, buckets))
    places = old_places.searchsorted(old.places_of(buckets))
    for block in row_blocks(rows, len(shared)):
        way = ngram_rows[shared[block]] - rows[places[block]]
        rows[places[block]] += movements[block, None] * way
    return np.concatenate([old_buckets, new.used_buckets[is_new]]), rows, len(old_buckets)


def _lead_to_new_words(model: Subwords, old_ngrams: int, merged: Vectors, added: Indices) -> None:
    """Moves each new n-gram by what the n-grams of its words lack of those words' vectors.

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
    model.bucket_rows[moved] += mean_rows(gaps, owners[order], np.append(firsts, len(order)))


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
