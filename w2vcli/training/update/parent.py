"""The model that an update starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors import Vectors
from w2vcli.vectors.order import is_sorted_by_word

# Zipf's law as fitted to Wikipedia, down to the usual minimum count.
_ZIPF_EXPONENT, _ZIPF_OFFSET, _LAST_COUNT = 1.2, 10, 5


@dataclass(frozen=True)
class Parent:
    vectors: Vectors
    name: str  # for messages

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How often each word occurred in its text. Where a file lacks that, its order tells."""
        if (counts := self.vectors.counts) is not None:
            return counts.astype(np.int64)
        words = len(self.vectors)
        ratios = (words + _ZIPF_OFFSET) / (np.arange(words) + 1 + _ZIPF_OFFSET)
        guesses = np.asarray(_LAST_COUNT * ratios**_ZIPF_EXPONENT, np.int64)
        if is_sorted_by_word(self.vectors):  # so no word is known to be more frequent
            return np.full_like(guesses, guesses.mean())
        return guesses
