"""How strongly two words belong together, and the options that choose among pairs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.phrases.counting import Counts
from w2vcli.errors import UsageError, option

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
        if self.scoring == "classic" and not 0 <= self.threshold <= 1e30:
            raise UsageError(f"{option('threshold')} must be from 0 to 1e30, not {self.threshold}")
        if not 0 <= self.min_count <= MAX_MIN_COUNT:
            raise UsageError(f"{option('min_count')} must be from 0 to 2^62, not {self.min_count}")

    def scores(
        self, together: Counts, first: Counts, second: Counts, tokens: int
    ) -> NDArray[np.float64]:
        """Scores pairs from their counts, their two words' counts and the corpus's size."""
        if self.scoring == "npmi":
            information = np.log(together / first / second * tokens)
            return np.asarray(information / np.log(tokens / together), np.float64)
        # In float32 and in this order, to round as word2phrase does.
        excess, a, b = (n.astype(np.float32) for n in (together - self.min_count, first, second))
        return np.asarray(excess / a / b * np.float32(tokens), np.float64)

    def accepts(self, scores: NDArray[np.float64]) -> NDArray[np.bool_]:
        return scores > (self.threshold if self.scoring == "npmi" else np.float32(self.threshold))

    def may_join(self, counts: Counts, tokens: int) -> NDArray[np.bool_]:
        """Which words could be part of a phrase, so that the others' pairs need no counting.

        A word scores best with a partner that always occurs with it and nowhere else. A very
        frequent word falls short of the classic threshold even then.
        """
        if self.scoring == "npmi":
            return np.ones(len(counts), bool)
        best_scores = self.scores(counts, counts, counts, tokens)
        return self.accepts(best_scores * 1.001)  # the margin allows for rounding
