"""Training on from earlier vectors, so that what was built on them still works."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError
from w2vcli.training.protocols import Model
from w2vcli.training.tables import Table, row_blocks
from w2vcli.vectors import Vectors
from w2vcli.vectors.procrustes import best_rotation

_MOST_MOVEMENT = 0.5  # halfway weighs the old text and the new alike
_HALF_EVIDENCE = 5  # occurrences that earn half of that movement
_ROUNDING = 1e-4  # of a vector's length; vectors that differ by less are the same
_ANCHORS = 10_000  # the most frequent shared words, whose vectors are the least noisy


def start_from(model: Model, earlier: Vectors, name: str) -> None:
    words, rows = _shared(model.weights.vocabulary, earlier)
    anchors = earlier.matrix[rows[:_ANCHORS]]
    if not anchors.any():
        raise W2VError(
            f"{name} has a vector for no word of this corpus; check --lowercase and --tokenize"
        )
    mean = _common_part(anchors)
    if (length := _mean_length(anchors - mean)) <= _ROUNDING * _mean_length(anchors):
        raise W2VError(f"{name} gives every word of this corpus one vector; leave out --init-from")
    for block in row_blocks(earlier.matrix, len(rows)):
        model.start_from(words[block], (earlier.matrix[rows[block]] - mean) / length)


def merge(earlier: Vectors, trained: Vectors, vocabulary: Vocabulary) -> Vectors:
    """The earlier words in their rows, then the new ones, all in the earlier space.

    Training turns and stretches the space as a whole, so that is undone first. Each shared word
    then moves part of the way to its new place: the more new text it has, the further.
    """
    words, rows = _shared(vocabulary, earlier)
    old, new = earlier.matrix[rows[:_ANCHORS]], trained.matrix[words[:_ANCHORS]]
    old_mean, new_mean = _common_part(old), _common_part(new)
    old, new = old - old_mean, new - new_mean
    turn = np.float32(_mean_length(old) / _mean_length(new)) * (
        best_rotation(new, old) if len(old) >= 2 * earlier.dim else np.eye(earlier.dim, dtype="f4")
    )

    def aligned(chosen: NDArray[np.intp]) -> Table:
        return (trained.matrix[chosen] - new_mean) @ turn + old_mean

    added = np.setdiff1d(np.arange(len(vocabulary)), words, assume_unique=True)
    matrix = np.empty((len(earlier) + len(added), earlier.dim), np.float32)
    matrix[: len(earlier)] = earlier.matrix
    counts = vocabulary.counts[words, None].astype(np.float32)
    shares = _MOST_MOVEMENT * counts / (counts + _HALF_EVIDENCE)
    for block in row_blocks(matrix, len(rows)):
        matrix[rows[block]] += shares[block] * (aligned(words[block]) - matrix[rows[block]])
    for block in row_blocks(matrix, len(added)):
        matrix[len(earlier) :][block] = aligned(added[block])
    return Vectors(earlier.words + [trained.words[word] for word in added], matrix)


def as_vocabulary(vectors: Vectors) -> Vocabulary:
    return Vocabulary(vectors.index.packed, np.ones(len(vectors), np.int64))


def _shared(vocabulary: Vocabulary, earlier: Vectors) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The words in both, most frequent first: their numbers, and their rows in `earlier`."""
    numbers = vocabulary.table().find(earlier.index.packed)
    rows = np.flatnonzero(numbers >= 0)
    rows = rows[np.argsort(numbers[rows])]
    return numbers[rows].astype(np.intp), rows


def _common_part(vectors: Table) -> Table:
    """The mean, unless the vectors are too few to tell it from what each has of its own."""
    count, dim = vectors.shape
    return np.asarray(vectors.mean(axis=0) * (count >= 2 * dim), np.float32)


def _mean_length(vectors: Table) -> float:
    return float(np.linalg.norm(vectors.astype(float), axis=1).mean())  # squares overflow float32
