"""Skip-gram and CBOW: their weights, their sampling, and the vectors that come of them."""

import math

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.errors import option
from w2vcli.reporting import Reporter
from w2vcli.system.machine import require_memory
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.kernels.tables import (
    allocate_tables,
    fill_randomly,
    fill_table,
)
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Start, Weights
from w2vcli.training.schedule import CHUNK_TOKENS, Schedule, chunk_bounds
from w2vcli.training.word2vec._cbow import CbowLoop
from w2vcli.training.word2vec._loop import Word2VecLoop
from w2vcli.training.word2vec._skip_gram import SkipGramLoop
from w2vcli.training.word2vec._windows import WindowSampler
from w2vcli.training.word2vec.context import context_of
from w2vcli.training.word2vec.hot_rows import hot_rows
from w2vcli.training.word2vec.huffman import huffman_paths, node_rows
from w2vcli.training.word2vec.result import Word2VecResult, node_targets, word_targets
from w2vcli.training.word2vec.sampling import keep_thresholds, noise_table
from w2vcli.training.word2vec.subwords import SubwordParts
from w2vcli.training.word2vec.traffic import Traffic, estimate_traffic
from w2vcli.vectors.rows import in_memory

COIN_TOSS = math.log(2)  # the loss of a pair before any training
LEAST_PIECE_TOKENS = 32


class Word2Vec(Word2VecResult):
    """The table `input` has a row per word, after those of any subwords.

    The table `target` has a row per word for negative sampling, a row per node for hierarchical
    softmax, or both in turn. In either table the busiest rows come first.
    """

    loss_limit = 3 * COIN_TOSS

    def __init__(
        self,
        corpus: EncodedCorpus,
        plan: Plan,
        threads: int,
        reporter: Reporter,
        start: Start | None = None,
    ) -> None:
        recipe, vocabulary, dim = plan.recipe, corpus.vocabulary, plan.dim
        words, counts = len(vocabulary), vocabulary.counts
        self.corpus = corpus
        self.parts = SubwordParts(vocabulary, plan) if plan.subwords else None
        tables = allocate_tables(
            dim,
            plan.table_type,
            input=words + (len(self.parts.buckets) if self.parts else 0),
            target=words * bool(plan.negative) + (words - 1) * plan.hs,
        )
        fill_randomly(tables["input"], dim, recipe.initial_spread / dim, plan.seed)
        self.weights = Weights(plan, vocabulary, corpus.tokens_read, tables)

        self.keep = keep_thresholds(counts, plan.sample)
        if corpus.parent_counts is not None:
            counts = counts + corpus.parent_counts
        self._total_counts = counts  # in an update, of the parent's text too
        self.huffman = huffman_paths(counts) if plan.hs else None
        if recipe.drops_lone_words:
            # As negatives, words that are mostly alone would all be pushed the same way.
            counts = np.maximum(counts - corpus.lone_counts, 1)
        self.noise_weights = counts.astype(float) ** plan.ns_exponent
        self.noise = noise_table(counts, plan.ns_exponent) if plan.negative else None
        piece_tokens = CHUNK_TOKENS
        if plan.model == "cbow":
            suited = len(corpus) * plan.epochs // recipe.fewest_pieces
            piece_tokens = min(max(suited, LEAST_PIECE_TOKENS), CHUNK_TOKENS)
        self.sampler = WindowSampler(
            corpus,
            plan.window,
            self.keep,
            plan.negative,
            self.noise,
            self.huffman,
            piece_tokens,
        )
        self.schedule = Schedule(chunk_bounds(len(corpus)), plan.epochs, plan.seed, plan.alpha)
        # Where the two answers are equally common, even sound training ends near a coin toss.
        is_even = plan.hs or plan.negative == 1
        self.chance_loss = COIN_TOSS * (0.999 if is_even else 0.99)
        if start:
            self._start_from(start)

    def _start_from(self, start: Start) -> None:
        weights, plan = self.weights, self.weights.plan
        if self.parts:
            self.parts.start_from(weights, start)
        else:
            fill_table(weights.tables["input"][:, : plan.dim], start.input)
        if plan.negative:
            fill_table(word_targets(weights), start.target)
        if plan.hs:
            node_targets(weights)[:] = node_rows(self._total_counts, in_memory(start.target))

    def traffic(self) -> Traffic:
        plan = self.weights.plan
        noise = self.noise_weights if plan.negative else None
        subwords = (self.parts.starts, self.parts.rows) if self.parts else None
        return estimate_traffic(self.corpus, plan, self.keep, noise, self.huffman, subwords)

    def decays(self) -> NDArray[np.float32]:
        """The share by which each use of a word shrinks its two rows, at a rate of 1."""
        counts, recipe = self._total_counts, self.weights.plan.recipe
        boost = (recipe.ample_tokens / counts.sum(dtype=float)) ** recipe.decay_exponent
        decay = recipe.weight_decay * np.clip(boost, 1, recipe.most_decay_boost)
        uses = np.maximum(counts * ((self.keep + 1.0) / 2**32), 1)  # in an epoch
        return np.asarray(decay / np.sqrt(uses), np.float32)

    def loop(self, threads: int) -> Word2VecLoop:
        plan, tables = self.weights.plan, self.weights.tables
        run_tokens, row_bytes = len(self.corpus) * plan.epochs, tables["input"][0].nbytes
        shared = (
            chosen_kernels(plan.table_type),
            self.sampler,
            tables["input"],
            tables["target"],
            plan.dim,
            (self.parts.starts, self.parts.rows, self.parts.shares) if self.parts else None,
            hot_rows(self.traffic(), run_tokens, row_bytes, threads),
        )
        loop: Word2VecLoop
        if plan.model == "sg":
            loop = SkipGramLoop(*shared)
        else:
            loop = CbowLoop(*shared, context=context_of(plan), decays=self.decays())
        self.check_memory(loop.buffer_bytes(threads))
        return loop

    def check_memory(self, buffer_bytes: int) -> None:
        require_memory(
            sum(table.nbytes for table in self.weights.tables.values()) + buffer_bytes,
            f"training with {option('window', self.weights.plan.window)}",
            f"lower it, {option('dim')}, {option('negative')} or {option('threads')}",
        )
