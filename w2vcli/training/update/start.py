"""The tables that an update starts from."""

import numpy as np

from w2vcli.errors import W2VError, option
from w2vcli.training.kernels.tables import mean_row
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Start
from w2vcli.training.update.overlap import Overlap
from w2vcli.training.update.parent import Parent
from w2vcli.vectors.record import TrainedTables
from w2vcli.vectors.rows import Floats, Indices, LazyRows, Rows, lengths, take

# Means, lengths and rotations are measured on this many words, the most frequent and least noisy.
ANCHORS = 10_000
_ROUNDING = 1e-4  # of a vector's length; vectors that differ by less are the same
_MEANING = ("model", "positions", "subwords", "hs")  # what a model's tables mean depends on these


def has_tables(parent: Parent, plan: Plan) -> bool:
    """Whether it has kept its trained tables, and they are of this model."""
    record = parent.vectors.record
    if record is None or record.tables is None:
        return False
    return all(record.settings.get(name) == getattr(plan, name) for name in _MEANING)


def parent_tables(parent: Parent, plan: Plan) -> TrainedTables:
    record = parent.vectors.record
    if record and record.tables and has_tables(parent, plan):
        return record.tables
    return _guess_tables(parent, plan)


def starting_tables(overlap: Overlap, plan: Plan) -> Start:
    parent = overlap.parent
    anchors = np.flatnonzero(overlap.is_in_text & ~overlap.is_new)[:ANCHORS]
    if not take(parent.vectors.rows, overlap.rows[anchors]).any():
        raise W2VError(
            f"{parent.name} has a vector for no word of this corpus; "
            f"check {option('lowercase')} and {option('tokenize')}"
        )
    tables = parent_tables(parent, plan)
    return Start(
        _for_update(tables.input, overlap, anchors),
        _for_update(tables.target, overlap, anchors),
        overlap.is_new,
        parent.vectors.subwords,
    )


def _guess_tables(parent: Parent, plan: Plan) -> TrainedTables:
    """Both are the vectors, centred and at the length that training gives, and then moved apart.

    Trained tables lie apart, since that is how they give a random pair its low score. They would
    otherwise have to learn that first, and rare words would be bent by it in every update.
    """
    vectors, recipe = parent.vectors, plan.recipe
    first = take(vectors.rows, slice(0, ANCHORS))
    mean = first.mean(axis=0) * are_enough(first)
    centred = first - mean
    length = lengths(centred).mean()
    if length <= _ROUNDING * lengths(first).mean():
        raise W2VError(
            f"{parent.name} gives every word one vector; leave out {option('init_from')}"
        )
    gains = np.float32(recipe.trained_length / length) / recipe.length_gains(parent.counts)
    least_used_axis = np.linalg.eigh(np.dot(centred.T / length, centred / length))[1][:, 0]

    def guess(offset: float) -> Rows:
        shift = np.asarray(offset * least_used_axis, np.float32)

        def rows_of(words: Indices) -> Floats:
            rows = take(vectors.rows, words) - mean
            rows *= gains[words]
            rows += shift
            return np.asarray(rows, np.float32)

        return LazyRows((len(vectors), vectors.dim), rows_of)

    if plan.subwords:  # the vectors are the input table as it is, since n-grams make them up
        assert vectors.subwords
        outputs = vectors.subwords.all_output_rows()
        if outputs is not None and vectors.subwords.training.loss == "ns":
            return TrainedTables(vectors.rows, outputs)
        return TrainedTables(vectors.rows, guess(0))
    return TrainedTables(guess(recipe.trained_offset), guess(-recipe.trained_offset))


def _for_update(table: Rows, overlap: Overlap, anchors: Indices) -> Rows:
    """New words start among the known ones that are most peculiar to the text, as they are.

    What all the words of a narrow text have in common tells none of them apart, so training would
    not give it to them.
    """
    peculiarity = (overlap.vocabulary.counts[anchors] / overlap.total_counts[anchors]) ** 2
    centroid = mean_row(take(table, overlap.rows[anchors]), peculiarity)

    def rows_of(words: Indices) -> Floats:
        is_new = overlap.is_new[words]
        rows = take(table, np.where(is_new, 0, overlap.rows[words]))
        rows[is_new] = centroid
        return rows

    return LazyRows((len(overlap.rows), table.shape[1]), rows_of)


def are_enough(vectors: Floats) -> bool:
    """For a mean or a rotation. That of a few would take away what each has of its own."""
    count, dim = vectors.shape
    return bool(count >= 2 * dim)
