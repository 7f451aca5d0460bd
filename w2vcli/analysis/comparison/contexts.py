"""The company that a word keeps: as a vector for the test, and as words for the reader."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.comparison._contexts import add_contexts, axes, window
from w2vcli.analysis.comparison.documents import Documents, Uses
from w2vcli.analysis.texts.embedder import sif_weights
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.rows import Floats, Indices, blocks, in_threads, unit

WIDTH = 2 * axes  # of a context
SMOOTHING = 0.01  # ten times that of `embed`: a new sense often shows in the small words around it
TYPICAL_WORDS = 5
_USES_FOR_STYLE = 1_000_000  # enough to know the mean context of a whole group


class Contexts:
    def __init__(self, lookup: Lookup, documents: Documents, rows: Indices) -> None:
        """`rows` are the words that will be asked for, each by its place in `rows`."""
        self._documents, self._rows = documents, rows
        self._table = _context_table(lookup, documents.counts.sum(axis=0))
        self.counts = np.zeros((len(rows), len(documents.bundle_groups)), np.int32)
        for uses in documents.uses(rows):
            np.add.at(self.counts.ravel(), uses.words * self.counts.shape[1] + uses.bundles, 1)

    def means(self, words: Indices) -> Iterator[tuple[Indices, NDArray[np.int32], Floats]]:
        """For each word: the bundles that use it, how often, and its mean context in each."""
        counts = self.counts[words]
        targets = np.cumsum(counts > 0).reshape(counts.shape) - 1
        sums = np.zeros((np.count_nonzero(counts), WIDTH), np.float32)
        for text, places, used, bundles in self._documents.uses(self._rows[words]):
            add_contexts(sums, targets[used, bundles], self._table, text, places)
        for word_counts, last in zip(counts, targets[:, -1], strict=True):
            (bundles,) = word_counts.nonzero()
            means, uses = sums[last + 1 - len(bundles) : last + 1], word_counts[bundles]
            means /= uses[:, None].astype(np.float32)
            yield bundles, uses, means

    def of_all_words(self) -> tuple[NDArray[np.float64], Indices]:
        """For each bundle, a sum of the contexts of any words, and how many it holds."""
        step = self._documents.counts.sum() // _USES_FOR_STYLE + 1
        bundles = self.counts.shape[1]

        def add_up(uses: Uses) -> tuple[Floats, Indices]:
            sums = np.zeros((bundles, WIDTH), np.float32)
            targets, places = uses.bundles[::step].copy(), uses.places[::step].copy()
            add_contexts(sums, targets, self._table, uses.text, places)
            return sums, np.bincount(targets, minlength=bundles)

        sums, counts = np.zeros((bundles, WIDTH)), np.zeros(bundles, np.int64)
        every_use = self._documents.uses(np.arange(len(self._table)))
        for more_sums, more_counts in in_threads(add_up, every_use):
            sums += more_sums
            counts += more_counts
        return sums, counts


def _context_table(lookup: Lookup, counts: Indices) -> Floats:
    """What each word adds to a context: its direction on the main axes, less if it is frequent."""
    dim, used = lookup.vectors.dim, np.flatnonzero(counts)
    weights = sif_weights(counts, SMOOTHING)
    parts = [used[block] for block in blocks(slice(0, len(used)), dim)]

    def weighted(rows: Indices) -> Floats:
        return unit(lookup.stored_rows(rows)) * weights[rows, None]

    moments = np.zeros((dim, dim))
    for rows in parts:
        matrix = weighted(rows)
        moments += matrix.T @ (matrix * counts[rows, None])
    main_axes = np.linalg.eigh(moments).eigenvectors[:, -axes:].astype(np.float32)
    table = np.zeros((len(counts), axes), np.float32)
    for rows in parts:
        table[rows, :dim] = weighted(rows) @ main_axes
    return table


def typical_words(documents: Documents, rows: Indices) -> list[tuple[Indices, Indices]]:
    """For each word, the rows of those that stand near it most unevenly, for each group."""
    vocabulary = documents.counts.shape[1]
    keys, near = np.empty(0, np.int64), np.empty((0, 2))  # a key is a word and a word near it
    totals = np.zeros((len(rows), 2))
    for text, places, words, bundles in documents.uses(rows):
        groups = documents.bundle_groups[bundles]
        np.add.at(totals, (words, groups), 1)
        around = places[:, None] + np.arange(-window, window + 1)
        others = text.take(around, mode="wrap")  # the last of the text ends a document
        is_inside = others >= 0
        for half in is_inside[:, window:], is_inside[:, window::-1]:
            half[:] = np.logical_and.accumulate(half, axis=1)
        use, column = np.nonzero(is_inside & (others != text[places, None]))
        new_keys = words[use] * vocabulary + others[use, column]
        keys, which = np.unique(np.append(keys, new_keys), return_inverse=True)
        old, near = near, np.zeros((len(keys), 2))
        near[which[: len(old)]] = old
        np.add.at(near, (which[len(old) :], groups[use]), 1)
    words, near_words = np.divmod(keys, vocabulary)
    # The difference of the two rates, against its noise. Frequent words tell a reader little.
    rates = near / totals[words]
    scores = (rates[:, 0] - rates[:, 1]) / np.sqrt(rates.sum(axis=1))
    scores *= sif_weights(documents.counts.sum(axis=0))[near_words]
    scores[near.max(axis=1) < 2] = 0
    splits = words.searchsorted(np.arange(1, len(rows)))
    return [
        (_highest(candidates, own), _highest(candidates, -own))
        for candidates, own in zip(
            np.split(near_words, splits), np.split(scores, splits), strict=True
        )
    ]


def _highest(rows: Indices, scores: NDArray[np.float64]) -> Indices:
    best = np.argsort(-scores, kind="stable")[:TYPICAL_WORDS]
    return rows[best[scores[best] > 0]]
