"""The job as its leader sees it: hardware that reads and trains with the other ranks' help."""

import os
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from w2vcli.corpus.shares import share_sources
from w2vcli.corpus.sources import Source
from w2vcli.corpus.tokens import TextOptions, TokenBlock, tokenize_sources, warn_of_invalid_bytes
from w2vcli.errors import UsageError, W2VError
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.signals import signals_deferred
from w2vcli.system.threads import thread_count
from w2vcli.training.backends.cpu import Cpu, CpuBackend
from w2vcli.training.backends.mpi.replica import Replica
from w2vcli.training.backends.mpi.worker import CORPUS_PIECE, Answer, Worker
from w2vcli.training.backends.mpi.world import LEADER, World
from w2vcli.training.job import Job, run_job
from w2vcli.training.protocols import Backend, Loss, Model
from w2vcli.training.schedule import Chunks
from w2vcli.training.settings import Settings
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.vectors import Vectors


def run_mpi_job(job: Job, reporter: Reporter = SILENT) -> Vectors | None:
    """Every rank calls this, once. Only the leader reports, writes and gets the vectors.

    If it raises, other ranks may still be waiting: call `abort_other_ranks` before exiting.
    """
    if job.device != "cpu":
        raise UsageError(f"--mpi trains on CPUs; it cannot go with --device {job.device}")
    world = World()
    threads = world.own_cpus if job.threads is None else thread_count(job.threads)
    if world.rank != LEADER:
        Worker(world, threads).serve()
        world.leave()
        return None
    cluster = Cluster(world, threads)
    try:
        return run_job(job, reporter, cluster)
    finally:
        cluster.dismiss()


class Cluster(Cpu):
    def __init__(self, world: World, threads: int) -> None:
        super().__init__(threads)
        self._world = world
        self._unanswered = 0  # orders
        self._is_signalled = False

    def check(self, settings: Settings) -> None:
        if settings.model == "glove":
            raise UsageError("--mpi trains --sg and --cbow, not --glove")

    def read(
        self, sources: list[Source], reading: TextOptions, reporter: Reporter
    ) -> Iterator[TokenBlock]:
        """The ranks tokenise their shares at once; the leader gathers them in the text's order."""
        shares = share_sources(sources, reading.encoding, self._world.size)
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
    def backend(self, model: Model) -> Iterator[Backend]:
        assert isinstance(model, Word2Vec)
        corpus = model.corpus
        self._order("thread_count")
        all_threads = self.threads + sum(self._answers())
        facts = {name: value for name, value in vars(corpus).items() if name != "file"}
        self._order("load", model.weights.settings, facts, len(corpus), all_threads)
        for start in range(0, len(corpus), CORPUS_PIECE):
            self._world.broadcast(corpus.read(start, start + CORPUS_PIECE).copy())
        with CpuBackend(model, self.threads) as local:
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
        """To one rank, or to all the others."""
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
                signal.raise_signal(answer.signal)
        return [answer.value for answer in answers]
