"""What the trainer asks of a model, and of the hardware that trains it."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.reporting import Reporter
from w2vcli.training.kernels.tables import Table
from w2vcli.training.schedule import Chunks, Schedule
from w2vcli.training.settings import Settings
from w2vcli.vectors import Vectors


@dataclass(frozen=True)
class Weights:
    """All that a model's vectors are made from, and so what a checkpoint holds of it."""

    settings: Settings  # with every default resolved
    vocabulary: Vocabulary
    tokens: int  # in the corpus
    tables: dict[str, Table]  # all that training changes


class Loss(NamedTuple):
    total: float
    pairs: int


class Loop(Protocol):
    """A model's native loop, which several threads run at once."""

    def run(self, chunks: Chunks, counter: NDArray[np.int64]) -> tuple[float, int]:
        """Trains chunks claimed from `counter` until none is left. Returns (loss, pairs)."""


class Model(Protocol):
    weights: Weights
    schedule: Schedule
    loss_limit: float  # a mean loss above this shows divergence
    chance_loss: float  # a run that ends above this has learned nothing

    def __init__(
        self, corpus: EncodedCorpus, settings: Settings, threads: int, reporter: Reporter
    ) -> None: ...

    def start_from(self, words: NDArray[np.intp], vectors: Table) -> None:
        """Gives these words of the vocabulary pretrained vectors, whose mean length is 1."""

    def loop(self) -> Loop: ...

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        """The result. It reuses the tables' memory, so nothing can be trained or saved after it."""


class Backend(Protocol):
    width: int  # chunks that it trains at once

    def train(self, chunks: Chunks) -> Loss: ...

    def flush(self) -> None:
        """Brings the model's tables up to date with all that has been trained."""
