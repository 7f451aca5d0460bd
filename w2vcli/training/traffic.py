"""How busy each row of a word2vec model is, which decides how parallel changes to it combine.

Training closes 1 - exp(-pull) of the gap between a row and where the data would have it. The pull
is the row's pairs, times their learning rate, times the loss's curvature (its stiffness).
"""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.huffman import huffman_paths
from w2vcli.training.sampling import with_noise
from w2vcli.training.word2vec import Word2Vec

Rates = NDArray[np.float64]


def pairs_per_token(model: Word2Vec) -> dict[str, Rates]:
    """By table, how many pairs are expected to move each row for each token trained."""
    settings, corpus = model.weights.settings, model.corpus
    counts = corpus.vocabulary.counts
    centres = counts * kept_shares(model) / counts.sum()
    contexts = mean_contexts(model)

    targets = np.zeros(len(model.weights.tables["target"]))
    spacing = 2 if settings.negative and settings.hs else 1
    if settings.negative:
        targets[::spacing] = with_noise(centres, counts, settings.negative, settings.ns_exponent)
    if settings.hs:
        starts, steps = huffman_paths(counts)
        targets[spacing - 1 :: spacing] = _through(starts, steps >> 1, centres)

    inputs = centres * contexts * (targets.sum() / centres.sum())
    if model.parts:
        inputs = _through(model.parts.starts, model.parts.rows, inputs)
    return {"input": inputs, "target": targets * (1 if settings.model == "cbow" else contexts)}


def kept_shares(model: Word2Vec) -> Rates:
    """The chance that subsampling keeps each word, which is never quite 0."""
    return np.asarray((model.keep.astype(float) + 1) / 2**32, float)


def mean_contexts(model: Word2Vec) -> float:
    """About how many words a window has beside its centre."""
    return min(model.weights.settings.window + 1, len(model.corpus) / model.corpus.sentences - 1)


def _through(starts: NDArray[np.int64], rows: NDArray[np.integer], of_words: Rates) -> Rates:
    """For rows that each word reaches by a list of its own."""
    return np.asarray(np.bincount(rows, np.repeat(of_words, np.diff(starts))), float)
