"""The weights with which CBOW forms a hidden vector from a window, and returns its error."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.plan import Settings

_WIDEST_TUNED_WINDOW = 30  # words


@dataclass(frozen=True)
class Context:
    """`Recipe` explains the fields."""

    window_gain: float = 1.0
    gain_exponent: float = 1.0
    window_return: float = 1.0
    return_exponent: float = 0.0
    neighbour_gain: float = 0.0
    neighbour_return: float = 0.0
    varies_radius: bool = True

    def by_size(self, sizes: NDArray[np.int64]) -> NDArray[np.float64]:
        """The window's gain and its return, for each of these numbers of words."""
        # Past the width that they were tuned for, a window only spreads the same weight further.
        tuned = np.minimum(sizes, _WIDEST_TUNED_WINDOW)
        gains = self.window_gain / tuned**self.gain_exponent
        returns = self.window_return / tuned**self.return_exponent
        return np.array([gains, returns]) * (tuned / sizes)


def context_of(settings: Settings) -> Context:
    return Context(**{name: getattr(settings.recipe, name) for name in Context.__annotations__})
