"""One rank's copy of the model, which it trains and keeps close to the other ranks' copies.

The ranks train in steps, and exchange changes to rows after each: busy rows after every step, and
quieter ones after every 2nd, 4th, 8th... (Ji et al. 2016).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.system.machine import require_memory
from w2vcli.training.backends.mpi._changes import changing_ranks, merge_changes, pack_changes
from w2vcli.training.backends.mpi.world import World
from w2vcli.training.kernels._curvature import measure_curvature
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.kernels.tables import Table, as_rows, row_blocks
from w2vcli.training.merging import SLOPE, sample_partners, summed_share
from w2vcli.training.protocols import Backend, Loss
from w2vcli.training.schedule import Chunks
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.training.word2vec.traffic import Rates

MODELS = {"sg": Word2Vec, "cbow": Word2Vec}  # those whose rows it knows how to merge

FEWEST_STEPS = 512  # in a run that has the chunks for them
MOST_STEP_TOKENS = 250_000  # for each thread
# More ranks drift further apart, so exchanges are sqrt(ranks) times as frequent as these say.
PAIRS_BETWEEN_EXCHANGES = {"sg": 10_000, "cbow": 2_000}  # of a row, on all ranks together
FEWEST_EXCHANGES = 3  # of any row in a run


class Replica:
    """All ranks must make the same calls, with the same chunks."""

    def __init__(self, world: World, model: Word2Vec, local: Backend, all_threads: int) -> None:
        self._world, self._local = world, local
        tables, schedule = model.weights.tables, model.schedule
        require_memory(
            2 * sum(table.nbytes for table in tables.values()) * world.ranks_on_host,
            f"a model for each of this host's {world.ranks_on_host} ranks",
            "start one rank on each host, which then uses all its CPUs",
        )
        chunk_tokens = schedule.bounds[1]
        run_chunks = (len(schedule.bounds) - 1) * schedule.epochs
        chunks_a_thread = min(
            run_chunks // FEWEST_STEPS // all_threads, MOST_STEP_TOKENS // chunk_tokens
        )
        self.step_chunks = all_threads * max(1, int(chunks_a_thread))
        longest_wait = run_chunks / self.step_chunks / FEWEST_EXCHANGES
        self._tables = []
        plan, traffic = model.weights.plan, model.traffic()
        # The curvature across the axis is a mean over directions. In those where it is higher, more
        # ranks overshoot further, so the measured value is raised by this factor.
        caution = max(1, world.size**0.5 - 1)
        if plan.model == "cbow":
            # CBOW pairs a target with the mean of a window's rows, which varies less than one row.
            caution /= max(1, traffic.context_words)
        for name, other in (("input", "target"), ("target", "input")):
            world.broadcast(tables[name])
            table, pairs = tables[name], traffic.pairs[name]
            sample = sample_partners(traffic.pairs[other])
            partners = _Partners(tables[other][:, : plan.dim], sample, caution)
            allowed = PAIRS_BETWEEN_EXCHANGES[plan.model]
            pairs_a_step = pairs * (self.step_chunks * chunk_tokens)
            # How many steps each row may go between exchanges.
            waits = np.minimum(allowed / (pairs_a_step + 1e-30), longest_wait)
            waits = np.maximum(waits / world.size**0.5, 1)
            self._tables.append(_SharedTable(table, pairs, waits, partners))
        self._chunks_trained = 0
        self._is_flushed = True

    def train(self, chunks: Chunks) -> Loss:
        """Trains this rank's share of the chunks, and returns the loss of that."""
        world, total, pairs = self._world, 0.0, 0
        while len(chunks):
            room = self.step_chunks - self._chunks_trained % self.step_chunks
            taken, chunks = chunks[:room], chunks[room:]
            # The run's chunks are dealt to the ranks in turn.
            first_own = (world.rank - self._chunks_trained) % world.size
            own = taken[first_own :: world.size]
            loss = self._local.train(own.copy())
            total, pairs = total + loss.total, pairs + loss.pairs
            self._chunks_trained += len(taken)
            self._is_flushed = False
            step = self._chunks_trained // self.step_chunks
            world.meet()
            tokens: NDArray[np.int64] = taken["stop"] - taken["start"]
            rate_sum = float(tokens @ taken["first_rate"].astype(float))
            due_tiers = (step & -step).bit_length()  # tier t is due when 2^t divides the step
            for table in self._tables:
                table.rate_sums += rate_sum
                if len(taken) == room:
                    table.exchange(world, due_tiers)
        return Loss(total, pairs)

    def flush(self) -> None:
        if not self._is_flushed:
            for table in self._tables:
                table.exchange(self._world, len(table.rate_sums))
            self._is_flushed = True


class _Partners(NamedTuple):
    """The rows that a table's rows are paired with, which decide the curvature (see merging.py)."""

    table: Table
    sample: NDArray[np.int64]
    caution: float

    def measure(self, world: World) -> tuple[NDArray[np.float32], float, float]:
        """The leader's axis, and a pair's pull at a learning rate of 1 along and across it."""
        axis, along, across = measure_curvature(as_rows(self.table)[self.sample])
        found = np.array([SLOPE * along, SLOPE * self.caution * across, *axis], np.float32)
        world.broadcast(found)
        return found[2:], found[0], found[1]


class _SharedTable:
    """A table's rows in tiers. Tier t is exchanged after every 2^t steps."""

    def __init__(self, table: Table, pairs: Rates, waits: Rates, partners: _Partners) -> None:
        tiers = np.log2(waits).astype(np.uint8)
        self._table, self._kernels = table, chosen_kernels(table.dtype)
        self._rows = np.argsort(tiers, kind="stable")
        self._tiers = tiers[self._rows]
        self._tier_ends = np.cumsum(np.bincount(tiers))
        self._pairs, self._partners = pairs[self._rows].astype(np.float32), partners
        # Each row as it was after its last exchange.
        self._agreed = table[self._rows]
        # For each tier, the sum of the learning rates of the tokens since its last exchange.
        self.rate_sums = np.zeros(len(self._tier_ends), np.float32)

    @np.errstate(all="ignore")  # the trainer reports divergence
    def exchange(self, world: World, tiers: int) -> None:
        """Brings the rows of the first `tiers` tiers to the same values on every rank."""
        axis, along, across = self._partners.measure(world)
        for block in row_blocks(self._table, int(self._tier_ends[:tiers][-1])):
            rows, agreed = self._rows[block], self._agreed[block]
            changes = np.empty((len(rows), len(axis) + 1), np.uint16)
            pack_changes(self._kernels, self._table, rows, agreed, changes)
            world.add_up(changes)
            # A row's pull since its last exchange is this, times the curvature.
            rate_sums = self._pairs[block] * self.rate_sums[self._tiers[block]]
            ranks = np.maximum(changing_ranks(changes), 1)
            share_along = summed_share(rate_sums * along, ranks)
            share_across = summed_share(rate_sums * across, ranks)
            merge_changes(
                self._kernels, self._table, rows, agreed, changes, axis, share_along, share_across
            )
        self.rate_sums[:tiers] = 0
