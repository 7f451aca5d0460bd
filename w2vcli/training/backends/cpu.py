"""Trains on threads that share the weights without locks (Hogwild)."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Self

import numpy as np

from w2vcli.corpus.sources import Source
from w2vcli.corpus.tokens import TextOptions, TokenBlock, read_tokens
from w2vcli.errors import option
from w2vcli.reporting import Reporter
from w2vcli.system.threads import thread_pool
from w2vcli.training.models import MODEL_CLASSES
from w2vcli.training.plan import Settings
from w2vcli.training.protocols import Backend, Loop, Loss, Model
from w2vcli.training.schedule import Chunks


class Cpu:
    """This machine's CPUs as a job's `Hardware`. They run any model's own loop."""

    models = MODEL_CLASSES

    def __init__(self, threads: int) -> None:
        self.threads, self.name = threads, option("device", "cpu")

    def check(self, settings: Settings) -> None:
        """Any sound settings will do."""

    def read(
        self, sources: list[Source], reading: TextOptions, reporter: Reporter
    ) -> Iterator[TokenBlock]:
        return read_tokens(sources, reading, self.threads, reporter)

    def backend(self, model: Model) -> AbstractContextManager[Backend]:
        threads = min(self.threads, len(model.schedule.bounds) - 1)  # each needs a chunk
        return CpuBackend(model.loop(threads), threads)


class CpuBackend:
    """Runs a loop on each of some threads. By default each trains one chunk at a time."""

    def __init__(self, loop: Loop, threads: int, width: int | None = None) -> None:
        self._loop, self._threads, self.width = loop, threads, width or threads
        self._pool = thread_pool(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()

    def train(self, chunks: Chunks) -> Loss:
        counter = np.zeros(16, np.int64)  # two cache lines
        runs = [self._pool.submit(self._loop.run, chunks, counter) for _ in range(self._threads)]
        losses = [run.result() for run in runs]
        return Loss(sum(total for total, _ in losses), sum(pairs for _, pairs in losses))

    def flush(self) -> None:
        """The threads write the tables themselves."""
