"""Training on from pretrained vectors, so that what was built on them still works."""

import os
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.reporting import Reporter
from w2vcli.training.checkpoint import is_checkpoint, load_checkpoint
from w2vcli.training.kernels.tables import Table, row_blocks
from w2vcli.training.models import MODEL_CLASSES
from w2vcli.training.protocols import Model, Weights
from w2vcli.training.recipe import RECIPES, WarmStart
from w2vcli.training.settings import Settings
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.procrustes import best_rotation

_ROUNDING = 1e-4  # of a vector's length; vectors that differ by less are the same


def load_pretrained(path: StrPath, settings: Settings, reporter: Reporter) -> Vectors:
    """The vectors in a file of any format, or those that a checkpoint would give."""
    if os.path.isfile(path) and is_checkpoint(path):
        checkpoint = load_checkpoint(path)
        pretrained = final_vectors(checkpoint.weights, checkpoint.pretrained)
    else:
        pretrained = load_vectors(path, reporter)
    if "dim" in settings.given and settings.dim != pretrained.dim:
        raise UsageError(
            f"{option('dim')} is {settings.dim}, but {input_name(path)} has {pretrained.dim}; "
            "leave it out"
        )
    return pretrained


def final_vectors(weights: Weights, pretrained: Vectors | None) -> Vectors:
    """A run's result, which for an update is merged into the pretrained vectors."""
    trained = MODEL_CLASSES[weights.settings.model].finish(weights)
    return _merge(pretrained, trained, weights) if pretrained else trained


def lowest_min_count(new_counts: NDArray[np.int64], old_words: int, settings: Settings) -> int:
    """The lowest minimum count that lets in only a few more new words than the usual one."""
    recipe, usual = RECIPES[settings.recipe], Settings.min_count
    allowed = max(recipe.rare_words, recipe.rare_share * old_words)
    rare = new_counts[new_counts < usual]
    for count in range(recipe.least_update_count, usual):
        if np.count_nonzero(rare >= count) <= allowed:
            return count
    return usual


def add_old_words(corpus: EncodedCorpus, pretrained: Vectors, settings: Settings) -> EncodedCorpus:
    """Adds the old words that the text lacks, with a count of 0, and every word's old count.

    Negatives are then drawn from the old text and the new together. Drawn from a narrow text alone,
    they would be the words of its own topic, which training would push apart.
    """
    vocabulary, tuning = corpus.vocabulary, _tuning(settings)
    words, rows = _shared(vocabulary, pretrained)
    absent = np.setdiff1d(np.arange(min(len(pretrained), tuning.most_absent_words)), rows)
    zeros = np.zeros(len(absent), np.int64)
    old_counts = np.zeros(len(vocabulary), np.int64)
    old_counts[words] = _guess_counts(rows, len(pretrained), tuning)
    return replace(
        corpus,
        vocabulary=Vocabulary(
            vocabulary.spellings + pretrained.index.pack(absent),
            np.append(vocabulary.counts, zeros),
        ),
        context_counts=np.append(corpus.context_counts, zeros),
        lone_counts=np.append(corpus.lone_counts, zeros),
        old_counts=np.append(old_counts, _guess_counts(absent, len(pretrained), tuning)),
    )


def _guess_counts(rows: NDArray[np.intp], words: int, tuning: WarmStart) -> NDArray[np.int64]:
    """A vector file has no counts, but they fall by Zipf's law to about the minimum count."""
    ratios = (words + tuning.zipf_offset) / (rows + 1 + tuning.zipf_offset)
    return np.asarray(Settings.min_count * ratios**tuning.zipf_exponent, np.int64)


def start_from(model: Model, pretrained: Vectors, name: str) -> None:
    """Gives the model the pretrained vectors of its words, centred and at a mean length of 1."""
    vocabulary, tuning = model.weights.vocabulary, _tuning(model.weights.settings)
    words, rows = _shared(vocabulary, pretrained)
    anchors = pretrained.matrix[rows[: tuning.anchors]]
    in_text = vocabulary.counts[words[: tuning.anchors]] > 0
    if not anchors[in_text].any():
        raise W2VError(
            f"{name} has a vector for no word of this corpus; "
            f"check {option('lowercase')} and {option('tokenize')}"
        )
    # The mean of a few vectors is no common part: it would take away what each has of its own.
    mean = np.asarray(anchors.mean(axis=0) * _are_enough(anchors, tuning), np.float32)
    length = _mean_length(anchors - mean)
    if length <= _ROUNDING * _mean_length(anchors):
        raise W2VError(
            f"{name} gives every word of this corpus one vector; leave out {option('init_from')}"
        )
    for block in row_blocks(pretrained.matrix, len(rows)):
        model.start_from(words[block], (pretrained.matrix[rows[block]] - mean) / length)


def _merge(pretrained: Vectors, trained: Vectors, weights: Weights) -> Vectors:
    """The pretrained words in their rows, then the new ones, all in the pretrained space.

    Training turns and stretches the space as a whole, so that is undone first. Each shared word
    then moves part of the way to its new place: the more new text it has, the further.
    """
    vocabulary, tuning = weights.vocabulary, _tuning(weights.settings)
    words, rows = _shared(vocabulary, pretrained)
    added = np.setdiff1d(np.arange(len(vocabulary)), words, assume_unique=True)
    in_text = vocabulary.counts[words] > 0
    words, rows = words[in_text], rows[in_text]
    old_anchors = pretrained.matrix[rows[: tuning.anchors]]
    align = _alignment(trained.matrix[words[: tuning.anchors]], old_anchors, tuning)
    old_counts = _guess_counts(rows, len(pretrained), tuning)
    movements = _movements(vocabulary.counts[words], old_counts, tuning)

    matrix = np.empty((len(pretrained) + len(added), pretrained.dim), np.float32)
    old_rows, new_rows = matrix[: len(pretrained)], matrix[len(pretrained) :]
    old_rows[:] = pretrained.matrix
    for block in row_blocks(matrix, len(rows)):
        way = align(trained.matrix[words[block]]) - old_rows[rows[block]]
        old_rows[rows[block]] += movements[block, None] * way
    for block in row_blocks(matrix, len(added)):
        new_rows[block] = align(trained.matrix[added[block]])
    return Vectors(pretrained.words + [trained.words[word] for word in added], matrix)


def _alignment(new: Table, old: Table, tuning: WarmStart) -> Callable[[Table], Table]:
    """The shift, rotation and scaling that best take the anchors from the new space to the old."""
    old_mean, new_mean = old.mean(axis=0), new.mean(axis=0)
    old, new = old - old_mean, new - new_mean
    if _are_enough(old, tuning):
        rotation = best_rotation(new, old)
    else:
        rotation = np.eye(old.shape[1], dtype=np.float32)
    transform = np.float32(_mean_length(old) / _mean_length(new)) * rotation
    return lambda vectors: np.asarray((vectors - new_mean) @ transform + old_mean, np.float32)


def _movements(
    new_counts: NDArray[np.int64], old_counts: NDArray[np.int64], tuning: WarmStart
) -> NDArray[np.float32]:
    """The share of the way to its new place that each word moves."""
    counts = new_counts.astype(np.float32)
    halfway_counts = tuning.half_movement_count + tuning.old_text_weight * old_counts
    return (tuning.most_movement * counts / (counts + halfway_counts)).astype(np.float32)


def as_vocabulary(vectors: Vectors) -> Vocabulary:
    return Vocabulary(vectors.index.packed, np.ones(len(vectors), np.int64))


def _shared(
    vocabulary: Vocabulary, pretrained: Vectors
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The words in both, most frequent first: their numbers, and their rows in `pretrained`."""
    numbers = vocabulary.table().find(pretrained.index.packed)
    rows = np.flatnonzero(numbers >= 0)
    rows = rows[np.argsort(numbers[rows])]
    return numbers[rows].astype(np.intp), rows


def _tuning(settings: Settings) -> WarmStart:
    return RECIPES[settings.recipe].warm_start


def _are_enough(anchors: Table, tuning: WarmStart) -> bool:
    count, dim = anchors.shape
    return bool(count >= tuning.anchors_per_dim * dim)


def _mean_length(vectors: Table) -> float:
    return float(np.linalg.norm(vectors.astype(float), axis=1).mean())  # squares overflow float32
