"""The tables that subsampling and negative sampling draw from."""

import numpy as np
from numpy.typing import NDArray

_ALWAYS = 2**32 - 1

# A draw picks a column at random, then its first run of words with chance `threshold` / 2^32 or
# else its second, then a word of that run. As `NoiseColumn` in _windows.pxd.
NOISE_COLUMN = np.dtype([("threshold", "u4"), ("start", "u4", 2), ("size", "u4", 2)])


def keep_thresholds(counts: NDArray[np.int64], sample: float) -> NDArray[np.uint32]:
    """A token is kept when a random uint32 is at most its word's threshold."""
    if not sample:
        return np.full(len(counts), _ALWAYS, np.uint32)
    ratio = sample * counts.sum(dtype=float) / np.maximum(counts, 1)
    return np.array(np.minimum(np.sqrt(ratio) + ratio, 1) * _ALWAYS, np.uint32)


def noise_table(counts: NDArray[np.int64], exponent: float) -> NDArray[np.void]:
    """Walker's alias table for count^exponent, over runs of words with equal counts.

    A million words have only a few thousand distinct counts, so the table stays in cache.
    """
    starts = np.flatnonzero(np.diff(counts, prepend=-1))
    sizes = np.diff(starts, append=len(counts))
    weights = sizes * counts[starts].astype(float) ** exponent
    shares = (weights * (len(weights) / weights.sum())).tolist()
    aliases = list(range(len(shares)))
    short = [run for run, share in enumerate(shares) if share < 1]
    long = [run for run, share in enumerate(shares) if share >= 1]
    while short and long:
        run = short.pop()
        aliases[run] = donor = long[-1]
        shares[donor] -= 1 - shares[run]
        if shares[donor] < 1:
            short.append(long.pop())
    table = np.empty(len(shares), NOISE_COLUMN)
    table["threshold"] = np.clip(shares, 0, 1) * _ALWAYS
    table["start"] = np.column_stack([starts, starts[aliases]])
    table["size"] = np.column_stack([sizes, sizes[aliases]])
    return table
