"""The vectors that come of a trained word2vec model's two tables."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table, centre, mean_row, row_blocks
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Weights
from w2vcli.training.word2vec.huffman import leaf_rows
from w2vcli.training.word2vec.subwords import SubwordParts, as_subwords
from w2vcli.vectors import Vectors
from w2vcli.vectors.rows import in_memory


def word_targets(weights: Weights) -> Table:
    """The words' rows of the target table, with negative sampling."""
    plan = weights.plan
    return weights.tables["target"][:: 2 if plan.hs else 1, : plan.dim]


def node_targets(weights: Weights) -> Table:
    """The nodes' rows of the target table, with hierarchical softmax."""
    plan, table = weights.plan, weights.tables["target"]
    return table[1::2, : plan.dim] if plan.negative else table[:, : plan.dim]


class Word2VecResult:
    """The methods of `Model` that need only the weights, which a checkpoint also has."""

    @staticmethod
    def word_tables(weights: Weights, counts: NDArray[np.int64]) -> tuple[Table, Table]:
        plan = weights.plan
        inputs = weights.tables["input"][:, : plan.dim]
        if plan.subwords:
            inputs = in_memory(as_fasttext(weights).rows)
        if plan.negative:
            return inputs, word_targets(weights)
        return inputs, leaf_rows(counts, node_targets(weights))

    @staticmethod
    def combine(plan: Plan, counts: NDArray[np.int64], inputs: Table, targets: Table) -> Table:
        recipe = plan.recipe
        if not recipe.sums_tables or (plan.subwords and not plan.has_positions):
            return inputs
        if plan.negative:
            share = 1.0
            if plan.has_positions:
                share = recipe.input_share * _spread(targets) / _spread(inputs)
            for block in row_blocks(inputs):
                inputs[block] *= share
                inputs[block] += targets[block]
        centre(inputs)
        if recipe.length_exponent:
            inputs *= recipe.length_gains(counts)
        return inputs

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        plan, vocabulary = weights.plan, weights.vocabulary
        if plan.subwords:
            return _finish_subwords(weights)
        inputs = weights.tables["input"][:, : plan.dim]
        matrix = Word2VecResult.combine(plan, vocabulary.counts, inputs, word_targets(weights))
        return Vectors(vocabulary.words(), matrix)


def _finish_subwords(weights: Weights) -> Vectors:
    plan, vocabulary = weights.plan, weights.vocabulary
    parts = SubwordParts(vocabulary, plan)
    vectors = as_fasttext(weights, parts)
    if plan.has_positions:
        # A word is the mean of its rows, so its own row can carry its target as well. An unseen
        # word has only n-grams, which are centred so that it lands beside the known words.
        inputs, targets = weights.tables["input"][:, : plan.dim], word_targets(weights)
        means, own_rows = in_memory(vectors.rows), inputs[-len(vocabulary) :]
        input_mean, target_mean = mean_row(means), mean_row(targets)
        ratio = _spread(means) / _spread(targets)
        gains = np.diff(parts.starts) * ratio / plan.recipe.input_share
        for block in row_blocks(inputs):
            inputs[block] -= input_mean
        for block in row_blocks(own_rows):
            own_rows[block] += gains[block, None] * (targets[block] - target_mean)
    return vectors


def as_fasttext(weights: Weights, parts: SubwordParts | None = None) -> Vectors:
    """Its vectors are worked out from the tables whenever they are read."""
    parts = parts or SubwordParts(weights.vocabulary, weights.plan)
    # fastText numbers the nodes from the leaves up.
    outputs = word_targets(weights) if weights.plan.negative else node_targets(weights)[::-1]
    return Vectors.from_subwords(weights.vocabulary.words(), as_subwords(weights, parts, outputs))


def _spread(table: Table) -> float:
    """The length of the whole table, once it is centred. It is never 0."""
    mean = mean_row(table)
    squares = sum(float(np.square(table[block] - mean).sum()) for block in row_blocks(table))
    return max(float(np.sqrt(squares)), 1e-20)
