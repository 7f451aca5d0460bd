"""The job as its leader sees it: hardware that reads and trains with the other ranks' help."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from w2vcli.corpus.shares import share_sources
from w2vcli.corpus.sources import Source
from w2vcli.corpus.tokens import (
    TextOptions,
    TokenBlock,
    tokenize_sources,
    warn_of_invalid_bytes,
)
from w2vcli.errors import W2VError
from w2vcli.reporting import Reporter
from w2vcli.system.signals import raise_signal, signals_deferred
from w2vcli.training.backends.cpu import Cpu
from w2vcli.training.backends.mpi.follower import CORPUS_PIECE, Answer
from w2vcli.training.backends.mpi.replica import MODELS, Replica
from w2vcli.training.backends.mpi.world import LEADER, World
from w2vcli.training.plan import Settings
from w2vcli.training.protocols import Backend, Loss
from w2vcli.training.schedule import Chunks
from w2vcli.training.word2vec.model import Word2Vec


class Cluster:
    """The ranks of an MPI run as a job's `Hardware`. Only the leader has one."""

    name = "--mpi"
    models = MODELS

    def __init__(self, world: World, threads: int) -> None:
        self.threads = threads
        self._world = world
        self._unanswered = 0  # orders that have been sent and not yet answered
        self._is_signalled = False

    def check(self, settings: Settings) -> None:
        """Its models train with any sound settings."""

    def read(
        self, sources: list[Source], reading: TextOptions, reporter: Reporter
    ) -> Iterator[TokenBlock]:
        """The ranks tokenise their shares at once; the leader gathers them in the text's order."""
        if reading.is_table:  # a row's start cannot be found from the middle of a file
            shares = [sources, *([] for _ in self._world.others)]
        else:
            shares = share_sources(sources, reading, self._world.size)
        for rank in self._world.others:
            paths = (source if isinstance(source, str) else source.name for source in shares[rank])
            sizes = {path: os.path.getsize(path) for path in paths}
            self._order("read", shares[rank], sizes, reading, rank=rank)
        invalid: Counter[str] = Counter()
        yield from tokenize_sources(shares[LEADER], reading, self.threads, reporter, invalid)
        for rank, answer in zip(self._world.others, self._answers(), strict=True):
            if isinstance(answer, W2VError):
                raise answer
            blocks, more_invalid = answer
            invalid += more_invalid
            for index in range(blocks):
                self._order("block", index, rank=rank)
                yield from self._answers(rank)
        warn_of_invalid_bytes(invalid, reading, reporter)

    @contextmanager
    def backend(self, model: Word2Vec) -> Iterator[Backend]:
        corpus = model.corpus
        self._order("thread_count")
        all_threads = self.threads + sum(self._answers())
        facts = {name: value for name, value in vars(corpus).items() if name != "file"}
        self._order("load", model.weights.plan, facts, len(corpus), all_threads)
        for start in range(0, len(corpus), CORPUS_PIECE):
            self._world.broadcast(corpus.read(start, start + CORPUS_PIECE).copy())
        with Cpu(self.threads).backend(model) as local:
            self._replica = Replica(self._world, model, local, all_threads)
            self.width = self._replica.step_chunks
            self._answers()
            yield self

    def train(self, chunks: Chunks) -> Loss:
        self._order("train", chunks)
        losses = [self._replica.train(chunks), *self._answers()]
        return Loss(sum(loss.total for loss in losses), sum(loss.pairs for loss in losses))

    def flush(self) -> None:
        self._order("flush")
        self._replica.flush()
        self._answers()

    def dismiss(self) -> None:
        """Lets the other ranks exit, unless a failure has left them in the middle of an order."""
        if not self._unanswered:
            with signals_deferred():
                self._world.send(None, *self._world.others)
                self._world.leave()

    def _order(self, *order: object, rank: int | None = None) -> None:
        """Sends an order to one rank, or to all the followers."""
        ranks = self._world.others if rank is None else [rank]
        self._unanswered += len(ranks)
        self._world.send(order, *ranks)

    def _answers(self, rank: int | None = None) -> list[Any]:
        ranks = self._world.others if rank is None else [rank]
        answers: list[Answer] = [self._world.receive(rank) for rank in ranks]
        self._unanswered -= len(ranks)
        for answer in answers:
            if answer.signal and not self._is_signalled:
                self._is_signalled = True
                raise_signal(answer.signal)
        return [answer.value for answer in answers]
