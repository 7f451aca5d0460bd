"""How hard a pair pulls on a row (see traffic.py), in each direction.

A row is pulled along the rows that it is paired with, and those share one large component. Along
that axis a few dozen pairs settle a row, so summing the ranks' changes diverges. Across it
thousands are needed, so averaging them wastes most of the training.
"""

import numpy as np

from w2vcli.training.mpi.world import World
from w2vcli.training.tables import Table
from w2vcli.training.traffic import Rates

SLOPE = 0.2  # the sigmoid's, at a typical pair
_SAMPLE_ROWS = 128


class Stiffness:
    def __init__(self, partners: Table, pairs: Rates, averaged: float) -> None:
        """`partners` is the other table, and a pair takes the mean of `averaged` input rows."""
        marks = (np.arange(_SAMPLE_ROWS) + 0.5) * (pairs.sum() / _SAMPLE_ROWS)
        self._partners, self._sample = partners, np.searchsorted(np.cumsum(pairs), marks)
        self._averaged = averaged
        self.axis = np.ones(partners.shape[1], np.float32)
        self.along = self.across = 0.0

    @np.errstate(all="ignore")  # the trainer reports divergence
    def measure(self, world: World) -> None:
        """Takes the leader's measurement on every rank."""
        rows, axis = self._partners[self._sample], self.axis
        for _ in range(2):  # power iteration, on from the last result
            axis = ((rows * axis).sum(axis=1, keepdims=True) * rows).mean(axis=0) + 1e-12 * axis
            axis /= (along := np.linalg.norm(axis))
        across = (np.square(rows).sum() / len(rows) - along) / max(len(axis) - 1, 1)
        # Some directions are stiffer than the mean, and more ranks overshoot further in those.
        caution = max(1, world.size**0.5 - 1)
        found = np.array([along, caution * across / self._averaged, *axis], np.float32)
        world.broadcast(found)
        (self.along, self.across), self.axis = SLOPE * found[:2], found[2:]
