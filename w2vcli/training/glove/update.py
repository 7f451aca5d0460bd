"""What GloVe fits in an update.

The counts of the new text alone would undo the parent's, since most are a single meeting of two
words, however related. The parent's own counts are gone, but its tables estimate them. So each pair
is asked for its old product, plus the growth of its log count.
"""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.glove.cooccurrence import Band
from w2vcli.training.kernels.tables import Table, mean_row, row_blocks

_LARGEST_EXPONENT = 20  # far above any real pair's, and safe from overflow


class ParentCounts:
    def __init__(
        self, words: Table, contexts: Table, counts: NDArray[np.int64], window: int
    ) -> None:
        """The tables must stand still for as long as this is used."""
        self._words, self._contexts = words, contexts
        distance_weights = 1 / np.arange(1, window + 1)
        self._one_meeting = distance_weights.mean()
        # The product of two of these is the count that chance alone would give the pair.
        self._roots = counts * np.sqrt(2 * distance_weights.sum() / counts.sum(dtype=float))
        self._word_mean = mean_row(words, np.sqrt(counts))
        self._context_mean = mean_row(contexts, np.sqrt(counts))

    def targets(self, band: Band) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each cell's count in all the text, and the product that fits it."""
        products, affinities = np.zeros((2, len(band.counts)))
        for block in row_blocks(self._words, len(band.counts)):
            pair = band.rows[block], band.columns[block]
            for word, context in (pair, pair[::-1]):  # a cell stands for its mirror image too
                words, contexts = self._words[word], self._contexts[context]
                products[block] += np.vecdot(words, contexts) / 2
                # Without what all words share, a product is the log of a count over chance's.
                centred = words - self._word_mean, contexts - self._context_mean
                affinities[block] += np.vecdot(*centred) / 2
        by_chance = self._roots[band.rows] * self._roots[band.columns]
        old = by_chance * np.exp(np.minimum(affinities, _LARGEST_EXPONENT)) + self._one_meeting
        return old + band.counts, products + np.log1p(band.counts / old)
