"""Training on from earlier vectors, so that what was built on them still works."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError
from w2vcli.training.kernels.tables import Table, row_blocks
from w2vcli.training.protocols import Model
from w2vcli.training.recipe import RECIPES
from w2vcli.training.settings import Settings
from w2vcli.vectors import Vectors
from w2vcli.vectors.procrustes import best_rotation

_MOST_MOVEMENT = 0.5  # halfway weighs the old text and the new alike
_HALF_EVIDENCE = 2.5  # occurrences that earn half of that movement
_OLD_TEXT_WEIGHT = 0.03  # of an old occurrence, against a new one
_ROUNDING = 1e-4  # of a vector's length; vectors that differ by less are the same
_ANCHORS = 10_000  # the most frequent shared words, whose vectors are the least noisy
_MOST_ABSENT_WORDS = 100_000  # later ones would hardly ever be drawn as negatives
_ZIPF_EXPONENT, _ZIPF_OFFSET = 1.2, 10  # fitted to the counts of wiki100


def lowest_min_count(new_counts: NDArray[np.int64], old_words: int, settings: Settings) -> int:
    """The lowest minimum count that lets in only a few more new words than the usual one."""
    recipe, usual = RECIPES[settings.recipe], Settings.min_count
    allowed = max(recipe.rare_words, recipe.rare_share * old_words)
    rare = new_counts[new_counts < usual]
    candidates = range(recipe.least_update_count, usual)
    return next((count for count in candidates if (rare >= count).sum() <= allowed), usual)


def add_old_words(corpus: EncodedCorpus, earlier: Vectors) -> EncodedCorpus:
    """Adds the old words that the text lacks, with a count of 0, and every word's old count.

    Negatives are then drawn from the old text and the new together. Drawn from a narrow text alone,
    they would be the words of its own topic, which training would push apart.
    """
    vocabulary = corpus.vocabulary
    words, rows = _shared(vocabulary, earlier)
    absent = np.setdiff1d(np.arange(min(len(earlier), _MOST_ABSENT_WORDS)), rows)
    zeros = np.zeros(len(absent), np.int64)
    old_counts = np.zeros(len(vocabulary), np.int64)
    old_counts[words] = _guess_counts(rows, len(earlier))
    return replace(
        corpus,
        vocabulary=Vocabulary(
            vocabulary.spellings + earlier.index.pack(absent), np.append(vocabulary.counts, zeros)
        ),
        context_counts=np.append(corpus.context_counts, zeros),
        lone_counts=np.append(corpus.lone_counts, zeros),
        old_counts=np.append(old_counts, _guess_counts(absent, len(earlier))),
    )


def _guess_counts(rows: NDArray[np.intp], words: int) -> NDArray[np.int64]:
    """A vector file has no counts, but its rows fall by Zipf's law to about the minimum count."""
    ratios = (words + _ZIPF_OFFSET) / (rows + 1 + _ZIPF_OFFSET)
    return np.asarray(Settings.min_count * ratios**_ZIPF_EXPONENT, np.int64)


def start_from(model: Model, earlier: Vectors, name: str) -> None:
    words, rows = _shared(model.weights.vocabulary, earlier)
    anchors = earlier.matrix[rows[:_ANCHORS]]
    if not anchors[model.weights.vocabulary.counts[words[:_ANCHORS]] > 0].any():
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
    added = np.setdiff1d(np.arange(len(vocabulary)), words, assume_unique=True)
    in_text = vocabulary.counts[words] > 0
    words, rows = words[in_text], rows[in_text]
    old, new = earlier.matrix[rows[:_ANCHORS]], trained.matrix[words[:_ANCHORS]]
    old_mean, new_mean = old.mean(axis=0), new.mean(axis=0)
    old, new = old - old_mean, new - new_mean
    turn = np.float32(_mean_length(old) / _mean_length(new)) * (
        best_rotation(new, old) if len(old) >= 2 * earlier.dim else np.eye(earlier.dim, dtype="f4")
    )

    def aligned(chosen: NDArray[np.intp]) -> Table:
        return np.asarray((trained.matrix[chosen] - new_mean) @ turn + old_mean, np.float32)

    matrix = np.empty((len(earlier) + len(added), earlier.dim), np.float32)
    matrix[: len(earlier)] = earlier.matrix
    counts = vocabulary.counts[words, None].astype(np.float32)
    doubts = _HALF_EVIDENCE + _OLD_TEXT_WEIGHT * _guess_counts(rows, len(earlier))[:, None]
    shares = (_MOST_MOVEMENT * counts / (counts + doubts)).astype(np.float32)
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
