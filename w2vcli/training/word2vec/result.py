"""The vectors that come of a trained word2vec model's two tables."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table, as_rows, mean_and_spread
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Weights
from w2vcli.training.word2vec.huffman import leaf_rows
from w2vcli.training.word2vec.subwords import SubwordParts, as_subwords
from w2vcli.vectors import Vectors
from w2vcli.vectors.rows import Floats, Indices, LazyRows, Rows, in_memory
from w2vcli.words.index import WordIndex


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
    def word_tables(weights: Weights, counts: NDArray[np.int64]) -> tuple[Rows, Rows]:
        plan = weights.plan
        inputs = in_memory(as_fasttext(weights).rows) if plan.subwords else _inputs(weights)
        if plan.negative:
            return inputs, as_rows(word_targets(weights))
        return inputs, leaf_rows(counts, in_memory(as_rows(node_targets(weights))))

    @staticmethod
    def combine(plan: Plan, counts: NDArray[np.int64], inputs: Rows, targets: Rows) -> Rows:
        recipe = plan.recipe
        if not recipe.sums_tables or (plan.subwords and not plan.has_positions):
            return inputs
        # The mean is taken away, since all words share it and it tells none apart.
        (mean, input_spread), share = mean_and_spread(inputs), 1.0
        if plan.negative:
            target_mean, target_spread = mean_and_spread(targets)
            if plan.has_positions:
                share = float(recipe.input_share * target_spread / input_spread)
            mean = share * mean + target_mean
        gains = recipe.length_gains(counts)

        def vectors_of(words: Indices) -> Floats:
            vectors = inputs[words]
            if plan.negative:
                vectors *= share
                vectors += targets[words]
            vectors -= mean
            vectors *= gains[words]
            return vectors

        return LazyRows((len(inputs), plan.dim), vectors_of)

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        plan, vocabulary = weights.plan, weights.vocabulary
        if plan.subwords:
            return _finish_subwords(weights)
        tables = _inputs(weights), as_rows(word_targets(weights))
        rows = Word2VecResult.combine(plan, vocabulary.counts, *tables)
        return Vectors(WordIndex(vocabulary.packed), rows)


def _inputs(weights: Weights) -> Rows:
    return as_rows(weights.tables["input"][:, : weights.plan.dim])


def _finish_subwords(weights: Weights) -> Vectors:
    plan = weights.plan
    parts = SubwordParts(weights.vocabulary, plan)
    vectors = as_fasttext(weights, parts)
    if not plan.has_positions:
        return vectors
    # A word is the mean of its rows, so its own row can carry its target as well. An unseen word
    # has only n-grams, which are centred so that it lands beside the known words.
    assert vectors.subwords
    own_rows, ngram_rows = vectors.subwords.word_rows, vectors.subwords.bucket_rows
    targets = as_rows(word_targets(weights))
    input_mean, input_spread = mean_and_spread(vectors.rows)
    target_mean, target_spread = mean_and_spread(targets)
    ratio = input_spread / target_spread / plan.recipe.input_share
    gains = (np.diff(parts.starts)[:, None] * ratio).astype(np.float32)

    def own_rows_of(words: Indices) -> Floats:
        return own_rows[words] - input_mean + gains[words] * (targets[words] - target_mean)

    word_rows = LazyRows((len(own_rows), plan.dim), own_rows_of)
    centred = LazyRows((len(ngram_rows), plan.dim), lambda rows: ngram_rows[rows] - input_mean)
    subwords = replace(vectors.subwords, word_rows=word_rows, bucket_rows=centred)
    return Vectors.from_subwords(vectors.index, subwords)


def as_fasttext(weights: Weights, parts: SubwordParts | None = None) -> Vectors:
    """Its vectors are worked out from the tables whenever they are read."""
    parts = parts or SubwordParts(weights.vocabulary, weights.plan)
    # fastText numbers the nodes from the leaves up.
    outputs = word_targets(weights) if weights.plan.negative else node_targets(weights)[::-1]
    subwords = as_subwords(weights, parts, as_rows(outputs))
    return Vectors.from_subwords(WordIndex(weights.vocabulary.packed), subwords)
