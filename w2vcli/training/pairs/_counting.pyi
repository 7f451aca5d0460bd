import numpy as np
from numpy.typing import NDArray

def add_pairs(
    log: NDArray[np.int32],
    events: NDArray[np.int64],
    weights: NDArray[np.float32],
    partners: NDArray[np.int32],
    counts: NDArray[np.float32],
) -> None:
    """Adds the pairs of `events`, each `item << 32 | place` and sorted, to those items' rows.

    `log[place]` is an item and its session. `weights` are those of `Profile`.
    """
