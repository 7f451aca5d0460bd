"""Cuts each epoch into shuffled chunks, each with its own random stream and learning rate.

All of it follows from (seed, epoch, position), so any thread, rank or resumed run agrees on it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# As `Chunk` in _chunks.pxd.
CHUNK = np.dtype(
    [("start", "i8"), ("stop", "i8"), ("seed", "u8"), ("first_rate", "f4"), ("last_rate", "f4")]
)
Chunks = NDArray[np.void]

CHUNK_TOKENS = 1024
MAX_CHUNKS = 1 << 18  # chunks grow instead, so that the list does not grow with the corpus
FINAL_RATE = 1e-4  # of the first


def chunk_bounds(items: int, unit: int = CHUNK_TOKENS) -> NDArray[np.int64]:
    """Where each chunk starts, and where the last one stops. Chunks are multiples of `unit`."""
    size = unit * -(-items // (unit * MAX_CHUNKS))
    return np.append(np.arange(0, items, size), items)


@dataclass(frozen=True)
class Schedule:
    bounds: NDArray[np.int64]
    epochs: int
    seed: int
    alpha: float

    def epoch(self, epoch: int) -> Chunks:
        stream = _mix(_mix(np.array([self.seed], np.uint64)) + np.array([epoch], np.uint64))
        seeds = _mix(stream + np.arange(len(self.bounds) - 1, dtype=np.uint64))
        order = np.argsort(seeds)
        chunks = np.empty(len(order), CHUNK)
        chunks["start"], chunks["stop"] = self.bounds[order], self.bounds[order + 1]
        chunks["seed"] = _mix(seeds[order])
        done = np.append(0, np.cumsum(chunks["stop"] - chunks["start"]))
        progress = (epoch + done / done[-1]) / self.epochs
        rates = self.alpha * np.maximum(1 - progress, FINAL_RATE)
        chunks["first_rate"], chunks["last_rate"] = rates[:-1], rates[1:]
        return chunks


def _mix(values: NDArray[Any]) -> NDArray[np.uint64]:
    """SplitMix64's hash. numpy's shuffles may change between versions, and a resume must not."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(values ^ (values >> np.uint64(31)), np.uint64)
