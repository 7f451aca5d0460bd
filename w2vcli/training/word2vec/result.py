"""The vectors that come of a trained word2vec model's two tables."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table, centre, mean_row, row_blocks
from w2vcli.training.protocols import Weights
from w2vcli.training.recipe import RECIPES
from w2vcli.training.word2vec.subwords import as_subwords
from w2vcli.vectors import Vectors
from w2vcli.vectors.subwords import subword_vectors


def word_targets(weights: Weights) -> Table:
    """The words' rows of the target table; the nodes' if it has only those."""
    both = weights.settings.negative and weights.settings.hs
    return weights.tables["target"][:: 2 if both else 1]


def length_gains(weights: Weights, words: slice | NDArray[np.intp]) -> Table:
    """A column of what these words' vectors are multiplied by at the end of CBOW with positions."""
    shares = np.maximum(weights.vocabulary.counts[words], 1) / weights.tokens
    exponent = RECIPES[weights.settings.recipe].positions.length_exponent
    return np.asarray((shares[:, None] * len(weights.vocabulary)) ** -exponent, np.float32)


def word_result(weights: Weights) -> Vectors:
    """Overwrites the input table."""
    settings, recipe = weights.settings, RECIPES[weights.settings.recipe]
    matrix, targets = weights.tables["input"], word_targets(weights)
    if recipe.sums_tables:
        importance = _importance(weights)
        if settings.negative:
            share = 1.0
            if settings.has_positions:
                ratio = _spread(targets, importance) / _spread(matrix, importance)
                share = recipe.positions.input_share * ratio
            for block in row_blocks(matrix):
                matrix[block] *= share
                matrix[block] += targets[block]
        centre(matrix, importance)
    if settings.has_positions:
        for block in row_blocks(matrix):
            matrix[block] *= length_gains(weights, block)
    return Vectors(weights.vocabulary.words(), matrix[:, : settings.dim])


def subword_result(weights: Weights) -> Vectors:
    """With positions, this overwrites the input table."""
    settings, words = weights.settings, weights.vocabulary.words()
    subwords, row_counts = as_subwords(weights, word_targets(weights))
    if settings.has_positions:
        # A word is the mean of its rows, so its own row can carry its target as well. An unseen
        # word has only n-grams, which are centred so that it lands beside the known words.
        inputs = weights.tables["input"][:, : settings.dim]
        own_rows, targets = inputs[-len(words) :], word_targets(weights)[:, : settings.dim]
        means, importance = subword_vectors(words, subwords).matrix, _importance(weights)
        input_mean, target_mean = mean_row(means, importance), mean_row(targets, importance)
        ratio = _spread(means, importance) / _spread(targets, importance)
        gains = row_counts * ratio / RECIPES[settings.recipe].positions.subword_input_share
        for block in row_blocks(inputs):
            inputs[block] -= input_mean
        for block in row_blocks(own_rows):
            own_rows[block] += gains[block, None] * (targets[block] - target_mean)
    return subword_vectors(words, subwords)


def _importance(weights: Weights) -> NDArray[np.float64]:
    exponent = RECIPES[weights.settings.recipe].centring_exponent
    return np.asarray(weights.vocabulary.counts**exponent, float)


def _spread(table: Table, importance: NDArray[np.float64]) -> float:
    """The length of the whole table, once it is centred. It is never 0."""
    mean = mean_row(table, importance)
    squares = sum(float(np.square(table[block] - mean).sum()) for block in row_blocks(table))
    return max(float(np.sqrt(squares)), 1e-20)
