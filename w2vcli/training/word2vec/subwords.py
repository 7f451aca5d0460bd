"""Which input rows make up each word of a subword model."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.training.kernels.tables import as_rows, row_blocks
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Start, Weights
from w2vcli.vectors import Vectors
from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.vectors.rows import Rows
from w2vcli.vectors.subword_tables import Subwords, TrainingRecord

# A word of about 16 letters has this many rows. One with more, such as a URL or a blob of base64,
# shares them mostly by chance, and would fill other words' n-grams with noise.
_MOST_ROWS = 64


class SubwordParts:
    """Word w is the mean of the input rows `rows[starts[w]:starts[w + 1]]`.

    Only the `buckets` that some word uses have rows, busiest first. The words' own rows follow.
    Each of a word's rows gets `shares[w]` of the change to its mean.
    """

    def __init__(self, vocabulary: Vocabulary, plan: Plan) -> None:
        starts, buckets = hash_ngrams(vocabulary.packed, plan.min_n, plan.max_n, plan.buckets)
        used, places = _distinct(buckets)
        order = np.argsort(
            -np.bincount(places, np.repeat(vocabulary.counts, np.diff(starts))), kind="stable"
        )
        self.buckets = used[order]
        own_rows = len(used) + np.arange(len(vocabulary))
        self.rows = np.insert(np.argsort(order).astype(np.uint32)[places], starts[:-1], own_rows)
        self.starts = starts + np.arange(len(starts))
        sizes = np.diff(self.starts)
        lightness = np.minimum(_MOST_ROWS / sizes, 1) ** 2
        self.shares = (lightness / _mean_repeats(self.rows, sizes)).astype(np.float32)

    def start_from(self, weights: Weights, start: Start) -> None:
        """Takes the parent's n-grams. An old word's own row makes up the rest of its vector."""
        assert start.subwords
        inputs = weights.tables["input"][:, : weights.plan.dim]
        ngram_rows, own_rows = inputs[: len(self.buckets)], inputs[len(self.buckets) :]
        places = start.subwords.places_of(self.buckets)
        known = np.flatnonzero(places >= 0)
        for block in row_blocks(inputs, len(known)):
            ngram_rows[known[block]] = start.subwords.bucket_rows[places[known[block]]]
        words = weights.vocabulary.words()
        means = Vectors.from_subwords(words, as_subwords(weights, self, own_rows)).rows
        gains = (np.diff(self.starts) * ~start.is_new).astype(np.float32)
        for block in row_blocks(own_rows):
            own_rows[block] += gains[block, None] * (start.input[block] - means[block])


def _mean_repeats(rows: NDArray[np.uint32], sizes: NDArray[np.int64]) -> NDArray[np.float64]:
    """How many times each word has a typical one of its rows.

    That is 1 for most words, and over 1,000 for a ruler of `=`. A row gets a change that many times
    and counts that many times in the mean, which would then move that many times too far.
    """
    keys: NDArray[np.int64] = np.arange(len(sizes)).repeat(sizes)  # a word, and then its row
    keys <<= 32
    keys |= rows
    keys.sort()
    is_repeat: NDArray[np.bool_] = keys[1:] == keys[:-1]
    repeated, extra = np.unique(keys[1:][is_repeat], return_counts=True)
    owners = repeated >> 32
    meetings = extra + 1
    meetings *= extra
    totals = np.bincount(owners, meetings, len(sizes)).astype(np.float64)
    totals /= sizes
    totals += 1
    return totals


def _distinct(buckets: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """As `np.unique` with `return_inverse`, whose argsort is several times slower than a sort."""
    pairs = np.column_stack([np.arange(len(buckets), dtype=np.uint32), buckets])
    pairs.view(np.uint64).sort(axis=0)  # by bucket, the high half
    origins, ascending = pairs.T
    is_new = np.diff(ascending, prepend=~ascending[:1]) != 0
    places = np.empty_like(buckets)
    places[origins] = np.cumsum(is_new, dtype=np.uint32) - 1
    return ascending[is_new], places


def as_subwords(weights: Weights, parts: SubwordParts, output_rows: Rows) -> Subwords:
    """The tables as a fastText model, without a copy."""
    plan, vocabulary = weights.plan, weights.vocabulary
    words = len(vocabulary)
    inputs = weights.tables["input"][:, : plan.dim]
    record = TrainingRecord(
        plan.window,
        plan.epochs,
        plan.min_count,
        plan.negative,
        "ns" if plan.negative else "hs",
        "cbow" if plan.model == "cbow" else "sg",
        plan.sample,
        weights.tokens,
    )
    return Subwords(
        plan.min_n,
        plan.max_n,
        plan.buckets,
        as_rows(inputs[-words:]),
        parts.buckets,
        as_rows(inputs[:-words]),
        vocabulary.counts,
        output_rows,
        record,
    )
