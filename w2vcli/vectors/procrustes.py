"""The rotation that best lays one set of vectors over another."""

import numpy as np
from numpy.typing import NDArray


def best_rotation(source: NDArray[np.float32], target: NDArray[np.float32]) -> NDArray[np.float32]:
    """The orthogonal R that minimises |source @ R - target|; row i of each is the same word."""
    left, _, right = np.linalg.svd((source.T @ target).astype(float))
    return np.asarray(left @ right, np.float32)
