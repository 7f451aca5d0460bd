"""The documents of two groups, kept on disk as rows of the vectors, and dealt into bundles.

A *bundle* is what the test shuffles: one document or, where there are very many, a run of them from
one group. So neither its time nor its memory grows with the number of documents.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.comparison._contexts import find_uses
from w2vcli.analysis.comparison.groups import GroupedBatch
from w2vcli.analysis.texts.embedder import Embedder
from w2vcli.files.scratch import ScratchFile
from w2vcli.vectors.rows import Indices, in_threads

MOST_BUNDLES = 500
# A group this many times the size of the other is known so well that the rest of it adds little.
MOST_IMBALANCE = 10


class Uses(NamedTuple):
    """Where some words occur in a stretch of the text."""

    text: NDArray[np.int32]  # rows of the vectors; after each document, -1 less its group
    places: Indices  # in `text`
    words: Indices  # for each place, which of the words stands there
    bundles: Indices


class _Stretch(NamedTuple):
    offset: int
    size: int
    documents_before: Indices  # in each group


class Documents:
    """Words that the vectors lack are left out, and so are documents that have no other."""

    def __init__(
        self, batches: Iterable[GroupedBatch], embedder: Embedder, scratch: ScratchFile
    ) -> None:
        self._scratch = scratch
        self._stretches: list[_Stretch] = []
        self.sizes = np.zeros(2, np.int64)  # the documents of each group
        self.counts = np.zeros((2, len(embedder.lookup.vectors)), np.int64)
        self.unknown_words = 0
        for (text, unknown), groups in in_threads(
            lambda grouped: (embedder.word_rows(grouped.batch), grouped.groups), batches
        ):
            self.unknown_words += unknown
            self._add(text, groups)
        # How many documents of each group are dealt, and how many make a bundle.
        self._dealt = self.sizes.clip(max=max(MOST_IMBALANCE * int(self.sizes.min()), MOST_BUNDLES))
        self._bundle_size = max(1, math.ceil(self._dealt.sum() / MOST_BUNDLES))
        self._bundles = -(-self._dealt // self._bundle_size)
        self.bundle_groups: Indices = np.repeat([0, 1], self._bundles)

    def uses(self, rows: Indices) -> Iterator[Uses]:
        """One pass over the text, for the words of those rows. Threads may each make one."""
        numbers = np.full(self.counts.shape[1], -1, np.int32)
        numbers[rows] = np.arange(len(rows))
        for offset, size, before in self._stretches:
            text = self._scratch.read_array(offset, size, np.int32)
            yield Uses(text, *find_uses(text, numbers, self._deal(-1 - text[text < 0], before)))

    def _add(self, text: Indices, groups: Indices) -> None:
        ends = np.flatnonzero(text < 0)
        lengths = np.diff(ends, prepend=-1) - 1
        np.add.at(self.counts, (groups.repeat(lengths), text[text >= 0]), 1)
        text[ends] = -1 - groups
        stored = np.delete(text, ends[lengths == 0]).astype(np.int32)
        self._stretches.append(_Stretch(self._scratch.append(stored), len(stored), self.sizes))
        self.sizes = self.sizes + np.bincount(groups[lengths > 0], minlength=2)

    def _deal(self, groups: NDArray[np.int32], before: Indices) -> Indices:
        """Each document's bundle, or -1. Those left out are spread evenly over their group."""
        numbers = np.where(groups, groups.cumsum(), (1 - groups).cumsum()) - 1 + before[groups]
        dealt, sizes = self._dealt[groups], self.sizes[groups]
        turns, next_turns = numbers * dealt // sizes, (numbers + 1) * dealt // sizes
        bundles = turns // self._bundle_size + groups * self._bundles[0]
        return np.asarray(np.where(turns < next_turns, bundles, -1), np.int64)
