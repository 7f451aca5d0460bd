"""GloVe: weighted least squares on the logarithms of co-occurrence counts."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.training.glove._loop import GloveLoop
from w2vcli.training.glove.cooccurrence import Band, map_bands
from w2vcli.training.glove.update import ParentCounts
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.kernels.tables import (
    Table,
    allocate_tables,
    fill_randomly,
    fill_table,
    padded,
)
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Start, Weights
from w2vcli.training.schedule import Schedule, chunk_bounds
from w2vcli.vectors import Vectors
from w2vcli.vectors.rows import LazyRows, Rows
from w2vcli.words.index import WordIndex

# As `Cell` in _loop.pyx.
CELL = np.dtype([("row", "u4"), ("column", "u4"), ("log_count", "f4"), ("weight", "f4")])

# Cells are shuffled only within a deck: this many in a row, which share few enough words to stay
# in cache. The order of the decks is shuffled as well.
DECK_CELLS = 8192
_WEIGHT_EXPONENT = 0.75  # the paper's
_CHANCE_SHARE = 0.99  # a run must end below this share of the loss of zero vectors


class Glove:
    """The table `records` has a row per word: its word vector and its context vector, each padded,
    and then a cache line that starts with the two vectors' `W2VScalars` (see kernels.h).
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        plan: Plan,
        threads: int,
        reporter: Reporter,
        start: Start | None = None,
    ) -> None:
        dim, stride = plan.dim, padded(plan.dim)
        tables = allocate_tables(2 * stride + 16, np.float32, records=len(corpus.vocabulary))
        records = tables["records"]
        fill_randomly(records, stride + dim, plan.recipe.initial_spread / dim, plan.seed)
        records[:, dim:stride] = 0
        # Each vector's bias starts at 0, and AdaGrad's sums of squares at 1.
        records[:, 2 * stride : 2 * stride + 8] = [0, 1, 1, 0] * 2
        self.weights = Weights(plan, corpus.vocabulary, corpus.tokens_read, tables)
        parent = None
        if start:
            assert corpus.parent_counts is not None
            words, contexts = _halves(self.weights)
            fill_table(words, start.input)
            fill_table(contexts, start.target)
            parent = ParentCounts(words, contexts, corpus.parent_counts, plan.window)

        self._cells = ScratchFile()
        largest, untrained_loss, pairs = 1.0, 0.0, 0
        to_cells = partial(_cells, plan.x_max, parent)
        for cells in map_bands(to_cells, corpus, plan.window, threads, reporter):
            self._cells.append(cells)
            logs: NDArray[np.float32] = cells["log_count"]
            weights: NDArray[np.float32] = cells["weight"]
            largest = float(np.abs(logs).max(initial=largest))
            # A cell off the diagonal stands for its mirror image too.
            uses = np.full(len(cells), 2, np.float32)
            uses[cells["row"] == cells["column"]] = 1
            weights, squares = uses * weights, logs**2
            untrained_loss += float(weights @ squares) / 2
            pairs += int(uses.sum(dtype=float))
        self.chance_loss = _CHANCE_SHARE * untrained_loss / pairs
        self.loss_limit = float(largest) ** 2  # twice the worst cell's loss before training
        bounds = chunk_bounds(self._cells.size // CELL.itemsize, DECK_CELLS)
        self.schedule = Schedule(bounds, plan.epochs, plan.seed, plan.alpha)

    def loop(self, threads: int) -> GloveLoop:
        records, dim = self.weights.tables["records"], self.weights.plan.dim
        return GloveLoop(chosen_kernels(), records, dim, self._cells.fileno(), DECK_CELLS)

    @staticmethod
    def word_tables(weights: Weights, counts: NDArray[np.int64]) -> tuple[Table, Table]:
        return _halves(weights)

    @staticmethod
    def combine(plan: Plan, counts: NDArray[np.int64], inputs: Rows, targets: Rows) -> Rows:
        return LazyRows((len(inputs), plan.dim), lambda words: inputs[words] + targets[words])

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        vocabulary = weights.vocabulary
        matrix = Glove.combine(weights.plan, vocabulary.counts, *_halves(weights))
        return Vectors(WordIndex(vocabulary.packed), matrix)


def _halves(weights: Weights) -> tuple[Table, Table]:
    """The word vectors and the context vectors."""
    records, dim = weights.tables["records"], weights.plan.dim
    return records[:, :dim], records[:, padded(dim) :][:, :dim]


def _cells(x_max: float, parent: ParentCounts | None, band: Band) -> NDArray[np.void]:
    cells = np.empty(len(band.counts), CELL)
    cells["row"], cells["column"] = band.rows, band.columns
    if parent:
        counts, cells["log_count"] = parent.targets(band)
        logs = np.log(counts, dtype=np.float32)
    else:
        cells["log_count"] = logs = np.log(band.counts, dtype=np.float32)
    # min(count / x_max, 1) ** _WEIGHT_EXPONENT, from the logarithms that are at hand.
    log_ratios = np.minimum(logs - np.float32(np.log(x_max)), 0)
    cells["weight"] = np.exp(_WEIGHT_EXPONENT * log_ratios)
    return cells
