"""How strongly two words belong together, and the options that choose among pairs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.phrases.counting import Counts
from w2vcli.errors import UsageError

DEFAULT_THRESHOLDS = {"classic": 100.0, "npmi": 0.5}
MAX_MIN_COUNT = 2**62


@dataclass(frozen=True)
class Rule:
    """One pass joins the pairs that occur `min_count` times and score above `threshold`."""

    scoring: str
    threshold: float
    min_count: int = 5
    across_lines: bool = False  # also count a line's last word with the next line's first

    def __post_init__(self) -> None:
        if self.scoring not in DEFAULT_THRESHOLDS:
            raise UsageError(f"--scoring must be classic or npmi, not {self.scoring}")
        if self.scoring == "npmi" and not -1 <= self.threshold < 1:
            raise UsageError(
                f"--threshold must be from -1 to below 1 for npmi, not {self.threshold}"
            )
        if self.scoring == "classic" and not 0 <= self.threshold < math.inf:
            raise UsageError(f"--threshold must be a number from 0 up, not {self.threshold}")
        if not 0 <= self.min_count <= MAX_MIN_COUNT:
            raise UsageError(f"--min-count must be from 0 to 2^62, not {self.min_count}")

    def scores(
        self, together: Counts, first: Counts, second: Counts, tokens: int
    ) -> NDArray[np.float64]:
        """From the counts of the pairs, of their words, and of the whole corpus."""
        if self.scoring == "npmi":
            scores = np.log(together / first / second * tokens) / np.log(tokens / together)
        else:  # in float32 and in this order, to round as word2phrase does
            scores = (together - self.min_count).astype(np.float32) / first.astype(np.float32)
            scores = scores / second.astype(np.float32) * np.float32(tokens)
        return np.asarray(scores, np.float64)

    def accepts(self, scores: NDArray[np.float64]) -> NDArray[np.bool_]:
        with np.errstate(over="ignore"):
            is_classic = self.scoring == "classic"
            return scores > (np.float32(self.threshold) if is_classic else self.threshold)

    def may_join(self, counts: Counts, tokens: int) -> NDArray[np.bool_]:
        """False for words too frequent to pass even with a partner that never leaves them."""
        if self.scoring == "npmi":
            return np.ones(len(counts), bool)
        return self.accepts(self.scores(counts, counts, counts, tokens) * 1.001)  # for rounding
