"""Trains on threads that share the weights without locks (Hogwild)."""

from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from w2vcli.training.protocols import Loss, Model
from w2vcli.training.schedule import Chunks


class CpuBackend:
    def __init__(self, model: Model, threads: int) -> None:
        self._loop = model.loop()
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()

    def train(self, chunks: Chunks) -> Loss:
        counter = np.zeros(1, np.int64)
        threads = min(self._threads, len(chunks))
        runs = [self._pool.submit(self._loop.run, chunks, counter) for _ in range(threads)]
        losses = [run.result() for run in runs]
        return Loss(sum(total for total, _ in losses), sum(pairs for _, pairs in losses))

    def flush(self) -> None:
        """The threads write the tables themselves."""
