"""From an update's trained tables to the updated model, which stays in its parent's space."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table, fill_table, map_blocks, row_blocks
from w2vcli.training.protocols import Model, Weights
from w2vcli.training.update.movement import movements
from w2vcli.training.update.ngrams import with_subwords
from w2vcli.training.update.overlap import Overlap
from w2vcli.training.update.start import (
    ANCHORS,
    are_enough,
    has_tables,
    parent_tables,
    starting_tables,
)
from w2vcli.vectors import Vectors
from w2vcli.vectors.procrustes import best_rotation
from w2vcli.vectors.record import TrainedTables
from w2vcli.vectors.rows import Rows, in_memory, lengths, take
from w2vcli.words.index import WordIndex


def merge(
    model: type[Model], weights: Weights, overlap: Overlap, keeps_tables: bool
) -> tuple[Vectors, TrainedTables | None]:
    """The vectors and, if they are to be kept, the trained tables."""
    plan, counts, is_in_text = weights.plan, overlap.total_counts, overlap.is_in_text
    start, old = starting_tables(overlap, plan), parent_tables(overlap.parent, plan)
    inputs, targets = map(in_memory, model.word_tables(weights, counts))
    shares = movements(plan.recipe, overlap.vocabulary.counts, overlap.parent_counts)
    _hold_back(inputs, start.input, shares)
    _hold_back(targets, start.target, shares)

    tables = None
    if keeps_tables or plan.subwords:
        # A word that the text lacks was still a negative. Its target must keep that push, which
        # balances the pull that it gets whenever it does occur.
        tables = TrainedTables(
            _with_rows(old.input, inputs, overlap, is_in_text),
            _with_rows(old.target, targets, overlap, np.ones_like(is_in_text)),
        )
    moved = inputs
    fill_table(moved, model.combine(plan, counts, inputs, targets))
    _align(moved, overlap)
    if not has_tables(overlap.parent, plan):
        untrained = in_memory(model.combine(plan, counts, start.input, start.target))
        _align(untrained, overlap)
        _add_what_a_guess_loses(moved, untrained, overlap)
    matrix = _with_rows(overlap.parent.vectors.rows, moved, overlap, is_in_text)
    vectors = Vectors(WordIndex(overlap.all_words()), matrix)
    if tables and plan.subwords:
        # fastText's output layer. The nodes of a Huffman tree are left as zeros.
        output_rows = tables.target if plan.negative else targets[:0]
        vectors = with_subwords(vectors, output_rows, weights, overlap)
    return vectors, tables


def _hold_back(table: Table, start: Rows, shares: NDArray[np.float32]) -> None:
    def hold_back(block: slice) -> None:
        before = take(start, block)
        table[block] -= before
        table[block] *= shares[block, None]
        table[block] += before

    map_blocks(hold_back, table)


def _align(vectors: Table, overlap: Overlap) -> None:
    """Shifts, scales and turns the update's vectors into the parent's space."""
    shared = np.flatnonzero(~overlap.is_new)
    anchors = shared[np.argsort(overlap.rows[shared])[:ANCHORS]]
    new, old = take(vectors, anchors), take(overlap.parent.vectors.rows, overlap.rows[anchors])
    new_mean, old_mean = new.mean(axis=0), old.mean(axis=0)
    new, old = new - new_mean, old - old_mean
    transform = np.eye(old.shape[1], dtype=np.float32)
    if are_enough(old):
        transform = best_rotation(new, old)
    if spread := lengths(new).mean():  # one anchor has none
        transform *= lengths(old).mean() / spread

    def move(block: slice) -> None:
        vectors[block] = (vectors[block] - new_mean) @ transform + old_mean

    map_blocks(move, vectors)


def _add_what_a_guess_loses(vectors: Table, untrained: Table, overlap: Overlap) -> None:
    """Guessed tables do not quite give the parent's vectors back, and a chain would add that up."""
    known = np.flatnonzero(~overlap.is_new)
    for block in row_blocks(vectors, len(known)):
        words = known[block]
        vectors[words] += take(overlap.parent.vectors.rows, overlap.rows[words]) - untrained[words]


def _with_rows(old: Rows, new: Table, overlap: Overlap, is_taken: NDArray[np.bool_]) -> Table:
    """A table of the updated model: the parent's, with some of the update's rows put in."""
    merged = np.empty((len(old) + overlap.is_new.sum(), old.shape[1]), np.float32)
    fill_table(merged[: len(old)], old)
    words = np.flatnonzero(is_taken)
    for block in row_blocks(merged, len(words)):
        merged[overlap.rows[words[block]]] = new[words[block]]
    return merged
