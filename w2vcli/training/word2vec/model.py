"""Skip-gram and CBOW: their weights, their sampling, and the vectors that come of them."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.reporting import Reporter
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.kernels.tables import (
    Table,
    allocate_tables,
    centre,
    fill_randomly,
    row_blocks,
)
from w2vcli.training.protocols import Weights
from w2vcli.training.recipe import RECIPES
from w2vcli.training.schedule import Schedule, chunk_bounds
from w2vcli.training.settings import Settings
from w2vcli.training.word2vec._loop import Word2VecLoop
from w2vcli.training.word2vec._windows import WindowSampler
from w2vcli.training.word2vec.hot_rows import hot_rows
from w2vcli.training.word2vec.huffman import huffman_paths
from w2vcli.training.word2vec.rates import cbow_targets, first_rate
from w2vcli.training.word2vec.sampling import keep_thresholds, noise_table, sample_threshold
from w2vcli.training.word2vec.subwords import SubwordParts, subword_result
from w2vcli.training.word2vec.traffic import Traffic, estimate_traffic
from w2vcli.vectors import Vectors

COIN_TOSS = math.log(2)  # the loss of a pair before any training
_TRAINED_LENGTH = 1.7  # of a typical row


class Word2Vec:
    """The table `input` has a row per word, after those of any subwords.

    The table `target` has a row per word for negative sampling, a row per node for hierarchical
    softmax, or both in turn. In either table the busiest rows come first.
    """

    loss_limit = 3 * COIN_TOSS

    def __init__(
        self, corpus: EncodedCorpus, settings: Settings, threads: int, reporter: Reporter
    ) -> None:
        recipe, vocabulary, dim = RECIPES[settings.recipe], corpus.vocabulary, settings.dim
        words, counts = len(vocabulary), vocabulary.counts
        self.corpus, self._threads = corpus, threads
        self.parts = SubwordParts(vocabulary, settings) if settings.subwords else None
        tables = allocate_tables(
            dim,
            input=words + (len(self.parts.buckets) if self.parts else 0),
            target=words * bool(settings.negative) + (words - 1) * settings.hs,
        )
        fill_randomly(tables["input"], dim, recipe.initial_spread / dim, settings.seed)

        sample = sample_threshold(settings.sample, counts)
        self.keep = keep_thresholds(counts, sample)
        if corpus.old_counts is not None:
            counts = counts + corpus.old_counts
        self.huffman = huffman_paths(counts, recipe.huffman_prefers_leaves) if settings.hs else None
        if recipe.drops_lone_words:
            # As negatives, words that are mostly alone would all be pushed the same way.
            counts = np.maximum(counts - corpus.lone_counts, 1)
        self._noise_weights = counts.astype(float) ** settings.ns_exponent
        self.noise = noise_table(counts, settings.ns_exponent) if settings.negative else None
        self.sampler = WindowSampler(
            corpus, settings.window, self.keep, settings.negative, self.noise, self.huffman
        )

        alpha = first_rate(settings, corpus, self.sampler, self.parts)
        self.schedule = Schedule(chunk_bounds(len(corpus)), settings.epochs, settings.seed, alpha)
        self.cbow_targets = cbow_targets(settings, self._noise_weights)
        resolved = replace(settings, sample=sample, alpha=alpha)
        self.weights = Weights(resolved, vocabulary, corpus.tokens_read, tables)
        # Where the two answers are equally common, even sound training ends near a coin toss.
        is_even = settings.hs or settings.negative == 1
        self.chance_loss = COIN_TOSS * (0.999 if is_even else 0.99)

    def traffic(self) -> Traffic:
        settings = self.weights.settings
        noise = self._noise_weights if settings.negative else None
        subwords = (self.parts.starts, self.parts.rows) if self.parts else None
        return estimate_traffic(self.corpus, settings, self.keep, noise, self.huffman, subwords)

    def start_from(self, words: NDArray[np.intp], vectors: Table) -> None:
        tables, dim = self.weights.tables, self.weights.settings.dim
        tables["input"][words, :dim] = vectors * _TRAINED_LENGTH
        if self.weights.settings.negative:
            _word_targets(self.weights)[words, :dim] = vectors * _TRAINED_LENGTH

    @staticmethod
    def word_rows(weights: Weights) -> tuple[Table, Table]:
        """Views of the words' own input rows and of their targets, with negative sampling."""
        words, dim = len(weights.vocabulary), weights.settings.dim
        return weights.tables["input"][-words:, :dim], _word_targets(weights)[:, :dim]

    def loop(self) -> Word2VecLoop:
        settings, tables = self.weights.settings, self.weights.tables
        run_tokens, row_bytes = len(self.corpus) * settings.epochs, tables["input"][0].nbytes
        return Word2VecLoop(
            chosen_kernels(),
            self.sampler,
            tables["input"],
            tables["target"],
            settings.dim,
            self.cbow_targets,
            (self.parts.starts, self.parts.rows, self.parts.shares) if self.parts else None,
            hot_rows(self.traffic(), run_tokens, row_bytes, self._threads),
        )

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        settings = weights.settings
        if settings.subwords:
            return subword_result(weights, _word_targets(weights))
        matrix = weights.tables["input"]
        if (recipe := RECIPES[settings.recipe]).sums_tables:
            if settings.negative:
                for block in row_blocks(matrix):
                    matrix[block] += _word_targets(weights)[block]
            centre(matrix, weights.vocabulary.counts**recipe.centring_exponent)
        return Vectors(weights.vocabulary.words(), matrix[:, : settings.dim])


def _word_targets(weights: Weights) -> Table:
    """The words' rows of the target table; the nodes' if it has only those."""
    both = weights.settings.negative and weights.settings.hs
    return weights.tables["target"][:: 2 if both else 1]
