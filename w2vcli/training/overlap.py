"""How the words of an update line up with those of the vectors that it starts from."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.training.kernels.tables import Table, row_blocks
from w2vcli.training.recipe import RECIPES
from w2vcli.training.settings import Settings
from w2vcli.vectors import Vectors
from w2vcli.vectors.order import is_sorted_by_word
from w2vcli.vectors.rows import Rows, take


class Overlap:
    """`words` are the numbers in the update's vocabulary, most frequent first, of the words that
    the pretrained vectors have in `rows`. `added` are the numbers of the others.

    A merged table has the pretrained words in their rows, and then the added ones.
    """

    def __init__(self, vocabulary: Vocabulary, pretrained: Vectors, settings: Settings) -> None:
        self.tuning = RECIPES[settings.recipe].warm_start
        self._new_counts, self.pretrained = vocabulary.counts, pretrained
        numbers = vocabulary.table().find(pretrained.index.packed)
        rows = np.flatnonzero(numbers >= 0)
        self.rows = rows[np.argsort(numbers[rows])]
        self.words = numbers[self.rows].astype(np.int64)
        self.added = np.setdiff1d(np.arange(len(vocabulary)), self.words, assume_unique=True)
        self.in_text = vocabulary.counts[self.words] > 0

    @cached_property
    def old_counts(self) -> NDArray[np.int64]:
        """For each pretrained row. Where a file has none, they fall by Zipf's law to about 5."""
        if (counts := self.pretrained.counts) is not None:
            return counts.astype(np.int64)
        words, offset = len(self.pretrained), self.tuning.zipf_offset
        ratios = (words + offset) / (np.arange(words) + 1 + offset)
        guesses = np.asarray(Settings.min_count * ratios**self.tuning.zipf_exponent, np.int64)
        if is_sorted_by_word(self.pretrained):  # so no word is known to be more frequent
            return np.full_like(guesses, guesses.mean())
        return guesses

    def total_counts(self, old_counts: NDArray[np.integer]) -> NDArray[np.int64]:
        counts = np.concatenate([old_counts, self._new_counts[self.added]], dtype=np.int64)
        counts[self.rows] += self._new_counts[self.words]
        return counts

    def fill(self, table: Table, old: Rows) -> None:
        """Copies the shared words' rows from a pretrained table to one of the update's."""
        for block in row_blocks(table, len(self.rows)):
            table[self.words[block]] = take(old, self.rows[block])

    def movements(
        self, new_counts: NDArray[np.number], old_counts: NDArray[np.number]
    ) -> NDArray[np.float32]:
        """The share of the way to its new place that each row moves.

        The more new text it has, and the less old, the further it goes.
        """
        tuning, counts = self.tuning, new_counts.astype(np.float32)
        halfway_counts = tuning.half_movement_count + tuning.old_text_weight * old_counts
        return np.asarray(tuning.most_movement * counts / (counts + halfway_counts), np.float32)

    def blend(
        self, old: Rows, new: Rows, align: Callable[[Table], Table] = lambda rows: rows
    ) -> Table:
        """Merges a pretrained table with the update's, whose rows `align` takes to its space."""
        words, rows = self.words[self.in_text], self.rows[self.in_text]
        movements = self.movements(self._new_counts[words], self.old_counts[rows])
        merged = np.empty((len(old) + len(self.added), old.shape[1]), np.float32)
        old_rows, new_rows = merged[: len(old)], merged[len(old) :]
        for block in row_blocks(old_rows):
            old_rows[block] = old[block]
        for block in row_blocks(merged, len(rows)):
            way = align(take(new, words[block])) - old_rows[rows[block]]
            old_rows[rows[block]] += movements[block, None] * way
        for block in row_blocks(merged, len(self.added)):
            new_rows[block] = align(take(new, self.added[block]))
        return merged
