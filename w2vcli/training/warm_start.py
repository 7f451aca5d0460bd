"""Training on from pretrained vectors, so that what was built on them still works."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError, option
from w2vcli.training.kernels.tables import Table, row_blocks
from w2vcli.training.overlap import Overlap
from w2vcli.training.protocols import Model
from w2vcli.training.recipe import RECIPES, WarmStart
from w2vcli.training.settings import Settings
from w2vcli.training.subword_update import start_from_subwords
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.vectors import Vectors
from w2vcli.vectors.procrustes import best_rotation
from w2vcli.vectors.rows import take
from w2vcli.vectors.word_index import WordIndex

_ROUNDING = 1e-4  # of a vector's length; vectors that differ by less are the same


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
    vocabulary = corpus.vocabulary
    overlap = Overlap(vocabulary, pretrained, settings)
    in_play = min(len(pretrained), overlap.tuning.most_absent_words)
    absent = np.setdiff1d(np.arange(in_play), overlap.rows)
    zeros = np.zeros(len(absent), np.int64)
    old_counts = np.zeros(len(vocabulary), np.int64)
    old_counts[overlap.words] = overlap.old_counts[overlap.rows]
    return replace(
        corpus,
        vocabulary=Vocabulary(
            vocabulary.spellings + pretrained.index.pack(absent),
            np.append(vocabulary.counts, zeros),
        ),
        context_counts=np.append(corpus.context_counts, zeros),
        lone_counts=np.append(corpus.lone_counts, zeros),
        old_counts=np.append(old_counts, overlap.old_counts[absent]),
    )


def start_from(model: Model, overlap: Overlap, name: str) -> None:
    """Gives the model the pretrained tables of its words, if it can use them as they are.

    Otherwise it gets their vectors, centred and at a mean length of 1.
    """
    settings, pretrained = model.weights.settings, overlap.pretrained
    words, rows, tuning = overlap.words, overlap.rows, overlap.tuning
    anchors = take(pretrained.rows, rows[: tuning.anchors])
    in_text = overlap.in_text[: tuning.anchors]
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
    tables = pretrained.record and pretrained.record.tables
    if settings.subwords:
        assert isinstance(model, Word2Vec) and pretrained.subwords
        start_from_subwords(model, pretrained.subwords, overlap)
    elif tables and settings.can_recommend:
        inputs, targets = Word2Vec.word_rows(model.weights)
        overlap.fill(inputs, tables.input)
        overlap.fill(targets, tables.target)
    else:
        for block in row_blocks(anchors, len(rows)):
            model.start_from(words[block], (take(pretrained.rows, rows[block]) - mean) / length)
        # New words start among the text's known ones. What all the words of a narrow text have in
        # common tells none of them apart, so training would not give it to them.
        centroid = (anchors[in_text].mean(axis=0, keepdims=True) - mean) / length
        model.start_from(overlap.added, centroid)


def merge(pretrained: Vectors, trained: Vectors, overlap: Overlap) -> Vectors:
    """The pretrained words in their rows, then the new ones, all in the pretrained space.

    Training turns and stretches the space as a whole, so that is undone first.
    """
    anchors = np.flatnonzero(overlap.in_text)[: overlap.tuning.anchors]
    new = take(trained.rows, overlap.words[anchors])
    old = take(pretrained.rows, overlap.rows[anchors])
    if _are_enough(old, overlap.tuning):
        scale = _spread(old) / _spread(new)
    else:
        # A few words of one topic hardly differ, so the old words outside the text set the scale.
        shared = slice(overlap.tuning.anchors)
        scale = _spread(take(pretrained.rows, overlap.rows[shared]))
        scale /= _spread(take(trained.rows, overlap.words[shared]))
    align = _alignment(new, old, scale, overlap.tuning)
    matrix = overlap.blend(pretrained.rows, trained.rows, align)
    return Vectors(WordIndex(pretrained.index.packed + trained.index.pack(overlap.added)), matrix)


def _alignment(new: Table, old: Table, scale: float, tuning: WarmStart) -> Callable[[Table], Table]:
    """Scales, and adds the shift and rotation that best take the new anchors to the old."""
    old_mean, new_mean = old.mean(axis=0), new.mean(axis=0)
    old, new = old - old_mean, new - new_mean
    if _are_enough(old, tuning):
        rotation = best_rotation(new, old)
    else:
        rotation = np.eye(old.shape[1], dtype=np.float32)
    transform = np.float32(scale) * rotation
    return lambda vectors: np.asarray((vectors - new_mean) @ transform + old_mean, np.float32)


def as_vocabulary(vectors: Vectors) -> Vocabulary:
    return Vocabulary(vectors.index.packed, np.ones(len(vectors), np.int64))


def _are_enough(anchors: Table, tuning: WarmStart) -> bool:
    count, dim = anchors.shape
    return bool(count >= tuning.anchors_per_dim * dim)


def _spread(vectors: Table) -> float:
    return _mean_length(vectors - vectors.mean(axis=0))


def _mean_length(vectors: Table) -> float:
    return float(np.linalg.norm(vectors.astype(float), axis=1).mean())  # squares overflow float32
