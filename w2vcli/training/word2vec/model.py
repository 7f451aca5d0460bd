"""Skip-gram and CBOW: their weights, their sampling, and the vectors that come of them."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.errors import option
from w2vcli.reporting import Reporter
from w2vcli.system.machine import require_memory, usable_cpus
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.kernels.tables import (
    Table,
    allocate_tables,
    fill_randomly,
)
from w2vcli.training.protocols import Loop, Weights
from w2vcli.training.recipe import RECIPES, Context
from w2vcli.training.schedule import CHUNK_TOKENS, Schedule, chunk_bounds
from w2vcli.training.settings import Settings
from w2vcli.training.word2vec._batches import CbowBatches
from w2vcli.training.word2vec._cbow import CbowLoop
from w2vcli.training.word2vec._loop import Word2VecLoop
from w2vcli.training.word2vec._skip_gram import SkipGramLoop
from w2vcli.training.word2vec._windows import WindowSampler
from w2vcli.training.word2vec.batching import choose_batching
from w2vcli.training.word2vec.hot_rows import hot_rows
from w2vcli.training.word2vec.huffman import huffman_paths
from w2vcli.training.word2vec.rates import first_rate
from w2vcli.training.word2vec.result import length_gains, subword_result, word_result, word_targets
from w2vcli.training.word2vec.sampling import keep_thresholds, noise_table, sample_threshold
from w2vcli.training.word2vec.subwords import SubwordParts
from w2vcli.training.word2vec.traffic import Traffic, estimate_traffic
from w2vcli.vectors import Vectors

COIN_TOSS = math.log(2)  # the loss of a pair before any training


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
        self._total_counts = counts  # in an update, of the old text and the new
        self.huffman = huffman_paths(counts, recipe.huffman_prefers_leaves) if settings.hs else None
        if recipe.drops_lone_words:
            # As negatives, words that are mostly alone would all be pushed the same way.
            counts = np.maximum(counts - corpus.lone_counts, 1)
        self._noise_weights = counts.astype(float) ** settings.ns_exponent
        self.noise = noise_table(counts, settings.ns_exponent) if settings.negative else None
        piece_tokens = CHUNK_TOKENS
        if settings.model == "cbow":
            suited = len(corpus) * settings.epochs // recipe.fewest_pieces
            piece_tokens = min(max(suited, recipe.least_piece_tokens), CHUNK_TOKENS)
        self.sampler = WindowSampler(
            corpus,
            settings.window,
            self.keep,
            settings.negative,
            self.noise,
            self.huffman,
            piece_tokens,
            settings.is_ordered,
        )

        alpha = first_rate(settings, corpus, self.sampler, self.parts)
        self.schedule = Schedule(chunk_bounds(len(corpus)), settings.epochs, settings.seed, alpha)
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

    def decays(self) -> NDArray[np.float32]:
        """The share by which each use of a word shrinks its two rows, at a rate of 1."""
        counts, settings = self._total_counts, self.weights.settings
        tuning = RECIPES[settings.recipe].positions
        boost = (tuning.ample_tokens / counts.sum(dtype=float)) ** tuning.decay_exponent
        decay = context_of(settings).weight_decay * np.clip(boost, 1, tuning.most_decay_boost)
        uses = np.maximum(counts * ((self.keep + 1.0) / 2**32), 1)  # in an epoch
        return np.asarray(decay / np.sqrt(uses), np.float32)

    def start_from(self, words: NDArray[np.intp], vectors: Table) -> None:
        tables, dim = self.weights.tables, self.weights.settings.dim
        vectors = vectors * RECIPES[self.weights.settings.recipe].trained_length
        if self.weights.settings.has_positions:  # or a chain of updates would compound them
            vectors = vectors / length_gains(self.weights, words)
        tables["input"][words, :dim] = vectors
        if self.weights.settings.negative:
            word_targets(self.weights)[words, :dim] = vectors

    @staticmethod
    def word_rows(weights: Weights) -> tuple[Table, Table]:
        """Views of the words' own input rows and of their targets, with negative sampling."""
        words, dim = len(weights.vocabulary), weights.settings.dim
        return weights.tables["input"][-words:, :dim], word_targets(weights)[:, :dim]

    def loop(self) -> Loop:
        loop, settings = self._new_loop(), self.weights.settings
        threads = self._threads
        if loop.batch == 1:
            threads = 1 if settings.repeatable else min(threads, len(self.schedule.bounds) - 1)
        tables = sum(table.nbytes for table in self.weights.tables.values())
        require_memory(
            tables + loop.buffer_bytes(threads),
            f"training with {option('window', settings.window)}",
            f"lower it, {option('dim')}, {option('negative')} or {option('threads')}",
        )
        return loop

    def _new_loop(self) -> Word2VecLoop | CbowBatches:
        settings, tables = self.weights.settings, self.weights.tables
        run_tokens, row_bytes = len(self.corpus) * settings.epochs, tables["input"][0].nbytes
        racing_threads = 1 if settings.repeatable else self._threads
        shared = (
            chosen_kernels(),
            self.sampler,
            tables["input"],
            tables["target"],
            settings.dim,
            (self.parts.starts, self.parts.rows, self.parts.shares) if self.parts else None,
            hot_rows(self.traffic(), run_tokens, row_bytes, racing_threads),
        )
        if settings.model == "sg":
            return SkipGramLoop(*shared)
        loop = CbowLoop(*shared, context=context_of(settings), decays=self.decays())
        if not settings.repeatable:
            return loop
        batching = choose_batching(
            settings, self.schedule, self._noise_weights, self.sampler.piece_tokens
        )
        if batching is None:
            return loop
        return CbowBatches(loop, *batching, self._threads, self._threads <= usable_cpus())

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        return subword_result(weights) if weights.settings.subwords else word_result(weights)


def context_of(settings: Settings) -> Context:
    return RECIPES[settings.recipe].positions.context if settings.has_positions else Context()
