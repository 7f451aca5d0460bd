"""GloVe: weighted least squares on the logarithms of co-occurrence counts."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.training.glove._loop import GloveLoop
from w2vcli.training.glove.cooccurrence import Band, map_bands
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.kernels.tables import (
    Table,
    allocate_tables,
    fill_randomly,
    padded,
    row_blocks,
)
from w2vcli.training.protocols import Weights
from w2vcli.training.recipe import RECIPES
from w2vcli.training.schedule import Schedule, chunk_bounds
from w2vcli.training.settings import Settings
from w2vcli.vectors import Vectors

# As `Cell` in _loop.pyx.
CELL = np.dtype([("row", "u4"), ("column", "u4"), ("log_count", "f4"), ("weight", "f4")])

# Cells are shuffled only within a tile: this many in a row, which share few enough words to stay
# in cache. The order of the tiles is shuffled as well.
TILE_CELLS = 8192


class Glove:
    """The table `records` has a row per word: its word vector and its context vector, each padded,
    and then a cache line that starts with the two vectors' `W2VScalars` (see kernels.h).
    """

    def __init__(
        self, corpus: EncodedCorpus, settings: Settings, threads: int, reporter: Reporter
    ) -> None:
        recipe = RECIPES[settings.recipe]
        alpha = settings.alpha or recipe.glove.usual
        settings = replace(settings, alpha=alpha)
        dim, stride = settings.dim, padded(settings.dim)
        tables = allocate_tables(2 * stride + 16, records=len(corpus.vocabulary))
        records = tables["records"]
        fill_randomly(records, stride + dim, recipe.initial_spread / dim, settings.seed)
        records[:, dim:stride] = 0
        # Each vector's bias starts at 0, and AdaGrad's sums of squares at 1.
        records[:, 2 * stride : 2 * stride + 8] = [0, 1, 1, 0] * 2
        self.weights = Weights(settings, corpus.vocabulary, corpus.tokens_read, tables)

        self._cells = ScratchFile()
        largest, untrained_loss, pairs = 1.0, 0.0, 0
        to_cells = partial(_cells, settings.x_max, recipe.glove_weight_exponent)
        for cells in map_bands(to_cells, corpus, settings.window, threads, reporter):
            self._cells.append(cells)
            largest = np.abs(cells["log_count"]).max(initial=largest)
            # A cell off the diagonal stands for its mirror image too.
            uses = np.where(cells["row"] == cells["column"], np.float32(1), np.float32(2))
            untrained_loss += float((uses * cells["weight"]) @ cells["log_count"] ** 2) / 2
            pairs += int(uses.sum(dtype=float))
        self.chance_loss = recipe.glove_chance_share * untrained_loss / pairs
        self.loss_limit = float(largest) ** 2  # twice the worst cell's loss before training
        bounds = chunk_bounds(self._cells.size // CELL.itemsize, TILE_CELLS)
        self.schedule = Schedule(bounds, settings.epochs, settings.seed, alpha)

    def start_from(self, words: NDArray[np.intp], vectors: Table) -> None:
        length = RECIPES[self.weights.settings.recipe].glove_trained_length
        for half in _halves(self.weights):
            half[words] = length * vectors

    def loop(self) -> GloveLoop:
        records, dim = self.weights.tables["records"], self.weights.settings.dim
        return GloveLoop(chosen_kernels(), records, dim, self._cells.fileno(), TILE_CELLS)

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        words, contexts = _halves(weights)
        for block in row_blocks(words):
            words[block] += contexts[block]
        return Vectors(weights.vocabulary.words(), words)


def _halves(weights: Weights) -> tuple[Table, Table]:
    """The word vectors and the context vectors."""
    records, dim = weights.tables["records"], weights.settings.dim
    return records[:, :dim], records[:, padded(dim) :][:, :dim]


def _cells(x_max: float, weight_exponent: float, band: Band) -> NDArray[np.void]:
    cells = np.empty(len(band.counts), CELL)
    cells["row"], cells["column"] = band.rows, band.columns
    cells["log_count"] = logs = np.log(band.counts, dtype=np.float32)
    # min(count / x_max, 1) ** weight_exponent, from the logarithms that are at hand.
    log_ratios = np.minimum(logs - np.float32(np.log(x_max)), 0)
    cells["weight"] = np.exp(weight_exponent * log_ratios)
    return cells
