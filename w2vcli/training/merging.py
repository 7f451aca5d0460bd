"""The one rule by which threads, MPI ranks and GPU warps combine their changes to a row.

Near where the data would have it, a row behaves like a spring: a stretch of training closes
1 - exp(-pull) of the gap. The pull is the row's pairs in that stretch, times their learning rate,
times the curvature of the loss.

Workers that start from the same row all close the same gap. Adding up their changes overshoots
where the pull is strong, and averaging them wastes the training where it is weak. Had one worker
come after the other, it would have trained away all but exp(-pull) of the other's change. So:

    a change counts exp(-pull) of itself, for the pull of the training that did not see it.

The result is then that of one worker, however many there are. The back ends differ only in what
they know of each other:

- A thread sees what the others have changed since it copied the row. It keeps its own change, and
  exp(-its own pull) of theirs (`exchange` in kernels.h).
- Ranks add up their changes at once, in no order. So the sum gets the mean of that factor over
  every place in the order (`summed_share`).
- A warp knows only how many copies of the row are being trained. So its change gets that mean's
  upper bound, min(1, 1 / the pull on all the copies) (`release` in word2vec.cu).

The curvature differs with direction. A row is pulled along the rows that it is paired with, and
those share one large component. Along that axis a few dozen pairs settle a row, and across it
thousands are needed. Threads and ranks measure both from a sample of those partner rows.

Too high a pull only slows the busiest rows, which have training to spare. Too low a one makes them
oscillate, so the constants err on the high side.
"""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels._curvature import CURVATURE_ROWS

SLOPE = 0.2  # the sigmoid's, at a typical pair


def summed_share(pulls: NDArray[np.float32], workers: NDArray[np.float32]) -> NDArray[np.float32]:
    """How much of the sum of the workers' changes to take, where each had an equal part of a pull.

    It is 1 under a light pull, and 1/workers under one that closes the gap on every worker.
    """
    pulls = np.maximum(pulls, np.float32(1e-6))
    return np.asarray(np.expm1(-pulls) / (workers * np.expm1(-pulls / workers)), np.float32)


def sample_partners(pairs: NDArray[np.float64]) -> NDArray[np.int64]:
    """Rows of a table, each about as often as it is in `pairs`, to measure the curvature on."""
    marks = (np.arange(CURVATURE_ROWS) + 0.5) * (pairs.sum() / CURVATURE_ROWS)
    return np.asarray(np.searchsorted(np.cumsum(pairs), marks), np.int64)
