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
from w2vcli.training.protocols import Backend, Loss, Model
from w2vcli.training.schedule import Chunks
from w2vcli.training.settings import Settings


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
        return CpuBackend(model, self.threads)


class CpuBackend:
    def __init__(self, model: Model, threads: int) -> None:
        self._loop = model.loop()
        if model.weights.settings.repeatable and self._loop.batch == 1:
            threads = 1
        self.threads = threads
        self.width = self._loop.batch if self._loop.batch > 1 else threads
        self._pool = thread_pool(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()

    def train(self, chunks: Chunks) -> Loss:
        counter = np.zeros(16, np.int64)  # two cache lines
        threads = self.threads if self._loop.batch > 1 else min(self.threads, len(chunks))
        runs = [self._pool.submit(self._loop.run, chunks, counter) for _ in range(threads)]
        losses = [run.result() for run in runs]
        return Loss(sum(total for total, _ in losses), sum(pairs for _, pairs in losses))

    def flush(self) -> None:
        """The threads write the tables themselves."""
