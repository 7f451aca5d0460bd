"""How much of its change a row keeps in an update."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.recipe import Recipe


def movements(
    recipe: Recipe, counts: NDArray[np.number], parent_counts: NDArray[np.number]
) -> NDArray[np.float32]:
    """Training takes a row to where the new text alone would have it, and forgets the old text.

    So it keeps the share of that way which the new text is of all its text.
    """
    new = counts + recipe.settling_count
    return np.asarray(np.minimum(new / (new + parent_counts), recipe.most_movement), np.float32)
