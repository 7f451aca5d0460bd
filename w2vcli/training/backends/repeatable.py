"""--repeatable: the same bytes on any number of threads.

CBOW's threads share each phase of a batch of chunks without races (word2vec/_batches.pyx). Any
other model trains on one thread.
"""

from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from w2vcli.errors import option
from w2vcli.reporting import Reporter
from w2vcli.system.machine import usable_cpus
from w2vcli.training.backends.cpu import Cpu, CpuBackend
from w2vcli.training.protocols import Backend, Model
from w2vcli.training.word2vec._batches import CbowBatches
from w2vcli.training.word2vec._cbow import CbowLoop
from w2vcli.training.word2vec.model import Word2Vec

MOST_CHUNKS = 16  # in a batch; more leave the input rows too stale, and outgrow the cache
MOST_SHARDS = 16
LEAST_SHARD_WORDS = 64  # among fewer, a word would too often be its own negative
FEWEST_BATCHES = 128  # in a run


class Batching(NamedTuple):
    """How CBOW's work is divided. None of it may depend on the number of threads."""

    chunks: int  # in a batch; a power of two
    shards: int  # of the vocabulary
    pieces: int  # in a chunk


class RepeatableCpu(Cpu):
    def __init__(self, threads: int, reporter: Reporter) -> None:
        super().__init__(threads)
        self._reporter = reporter

    def backend(self, model: Model) -> AbstractContextManager[Backend]:
        if isinstance(model, Word2Vec) and (batching := choose_batching(model)):
            phases = model.loop(threads=1)
            assert isinstance(phases, CbowLoop)
            batches = CbowBatches(phases, *batching, self.threads, self.threads <= usable_cpus())
            model.check_memory(batches.buffer_bytes(self.threads))
            return CpuBackend(batches, self.threads, width=batching.chunks)
        if self.threads > 1:
            self._reporter.note(
                f"{option('repeatable', True)} trains this on one thread; "
                "it uses more only for CBOW with negative sampling, on enough words and text"
            )
        return CpuBackend(model.loop(threads=1), 1)


def choose_batching(model: Word2Vec) -> Batching | None:
    """None where the run is too small to divide, or the model has no such schedule."""
    plan, schedule = model.weights.plan, model.schedule
    if plan.model != "cbow" or plan.hs:  # a Huffman path crosses many shards
        return None
    # So many equally common words would repeat as often as these do.
    common_words = 1 / np.square(model.noise_weights / model.noise_weights.sum()).sum()
    shards = min(MOST_SHARDS, int(common_words / LEAST_SHARD_WORDS))
    run_chunks = (len(schedule.bounds) - 1) * schedule.epochs
    chunks = min(MOST_CHUNKS, shards, run_chunks // FEWEST_BATCHES)
    if chunks < 2:
        return None
    pieces = -(-int(schedule.bounds[1]) // model.sampler.piece_tokens)
    return Batching(1 << (chunks.bit_length() - 1), shards, pieces)
