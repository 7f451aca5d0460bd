"""What every rank but the leader does: it carries out orders, and answers each."""

import os
from collections import Counter
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.sources import Source
from w2vcli.corpus.tokens import TextOptions, TokenBlock, tokenize_sources
from w2vcli.errors import W2VError
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import SILENT
from w2vcli.system.signals import divert_signals
from w2vcli.training.backends.cpu import Cpu
from w2vcli.training.backends.mpi.replica import MODELS, Replica
from w2vcli.training.backends.mpi.world import LEADER, World
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Loss
from w2vcli.training.schedule import Chunks

CORPUS_PIECE = 4 << 20  # tokens


class Answer(NamedTuple):
    value: Any
    # A signal that this rank has received. The leader obeys it, and so saves a checkpoint.
    signal: int | None


class Follower:
    """Each order from the leader is the name of one of its methods, and the arguments."""

    def __init__(self, world: World, threads: int) -> None:
        self._world, self._threads = world, threads
        self._cleanup = ExitStack()
        self._signal: int | None = None

    def serve(self) -> None:
        divert_signals(self._note_signal)
        with self._cleanup:
            while order := self._world.receive(LEADER):
                name, *arguments = order
                value = getattr(self, name)(*arguments)
                self._world.send(Answer(value, self._signal), LEADER)

    def _note_signal(self, number: int) -> None:
        self._signal = number

    def thread_count(self) -> int:
        return self._threads

    def read(
        self, share: list[Source], sizes: dict[str, int], reading: TextOptions
    ) -> tuple[int, Counter[str]] | W2VError:
        """The number of blocks and the invalid bytes, or the error for the leader to report."""
        for path, size in sizes.items():
            if not os.path.isfile(path) or os.path.getsize(path) != size:
                return W2VError(
                    f"rank {self._world.rank} does not see the same {path} as rank {LEADER}; "
                    "put the corpus at one path on every host, or give it through a named pipe"
                )
        invalid: Counter[str] = Counter()
        self._blocks = self._cleanup.enter_context(ScratchFile())
        try:
            blocks = tokenize_sources(share, reading, self._threads, SILENT, invalid)
            self._store = BlockStore(blocks, self._blocks)
        except W2VError as error:
            return error
        return len(self._store), invalid

    def block(self, index: int) -> TokenBlock:
        return self._store[index]

    def load(self, plan: Plan, facts: dict[str, Any], tokens: int, threads: int) -> None:
        """Receives the encoded corpus, whose other fields are `facts`, and the leader's weights."""
        self._blocks.close()
        file = self._cleanup.enter_context(ScratchFile())
        for start in range(0, tokens, CORPUS_PIECE):
            piece = np.empty(min(CORPUS_PIECE, tokens - start), np.uint32)
            self._world.broadcast(piece)
            file.append(piece)
        corpus = EncodedCorpus(file=file, **facts)
        model = MODELS[plan.model](corpus, plan, self._threads, SILENT)
        local = self._cleanup.enter_context(Cpu(self._threads).backend(model))
        self._replica = Replica(self._world, model, local, threads)

    def train(self, chunks: Chunks) -> Loss:
        return self._replica.train(chunks)

    def flush(self) -> None:
        self._replica.flush()
