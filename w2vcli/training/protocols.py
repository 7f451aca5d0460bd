"""What a job asks of a model, and of the hardware that trains it."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.sources import Source
from w2vcli.corpus.tokens import TextOptions, TokenBlock
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.reporting import Reporter
from w2vcli.training.kernels.tables import Table
from w2vcli.training.plan import Plan, Settings
from w2vcli.training.schedule import Chunks, Schedule
from w2vcli.vectors import Vectors
from w2vcli.vectors.rows import Rows
from w2vcli.vectors.subword_tables import Subwords


@dataclass(frozen=True)
class Weights:
    """All that a model's vectors are made from, and so what a checkpoint holds of it."""

    plan: Plan
    vocabulary: Vocabulary
    tokens: int  # in the corpus
    tables: dict[str, Table]  # all that training changes


class Start(NamedTuple):
    """What an update's tables start from, with a row for each word of its vocabulary."""

    input: Rows
    target: Rows
    is_new: NDArray[np.bool_]  # the parent lacks the word, so its rows are only a first guess
    subwords: Subwords | None  # the parent's


class Loss(NamedTuple):
    total: float
    pairs: int


class Loop(Protocol):
    """A model's native loop, which several threads run at once."""

    def run(self, chunks: Chunks, counter: NDArray[np.int64]) -> tuple[float, int]:
        """Trains the chunks, sharing the work through `counter`. Returns (loss, pairs)."""


class Model(Protocol):
    weights: Weights
    schedule: Schedule
    loss_limit: float  # a mean loss above this shows divergence
    chance_loss: float  # a run that ends above this has learned nothing

    def __init__(
        self,
        corpus: EncodedCorpus,
        plan: Plan,
        threads: int,
        reporter: Reporter,
        start: Start | None = None,
    ) -> None:
        """Without a `start`, the tables are random."""

    def loop(self, threads: int) -> Loop:
        """For so many threads to run at once."""

    @staticmethod
    def word_tables(weights: Weights, counts: NDArray[np.int64]) -> tuple[Rows, Rows]:
        """Each word's input and target vector, as `Start` takes them. They may be views.

        Here and below, `counts` include those of a parent's text.
        """

    @staticmethod
    def combine(plan: Plan, counts: NDArray[np.int64], inputs: Rows, targets: Rows) -> Rows:
        """The words' vectors, from those two tables. They are worked out as they are read."""

    @staticmethod
    def finish(weights: Weights) -> Vectors:
        """The result. It is made of the tables, so nothing can be trained or saved after it."""


class Backend(Protocol):
    """One model on its hardware, ready to train."""

    width: int  # chunks that it trains at once; it is given a multiple, except at an epoch's end

    def train(self, chunks: Chunks) -> Loss: ...

    def flush(self) -> None:
        """Brings the model's tables up to date with all that has been trained."""


class Hardware[Trainable: Model](Protocol):
    """What a job runs on: this machine's CPUs, a GPU, or a cluster."""

    threads: int  # for the work that this process does on its CPUs

    @property
    def name(self) -> str:
        """The option that chooses it, for messages."""

    @property
    def models(self) -> Mapping[str, type[Trainable]]:
        """The class of each model that it trains. The job refuses any other model."""

    def check(self, settings: Settings) -> None:
        """Refuses, before any work, anything else that would stop it from training."""

    def read(
        self, sources: list[Source], reading: TextOptions, reporter: Reporter
    ) -> Iterator[TokenBlock]:
        """The corpus's blocks, in the order of the text."""

    def backend(self, model: Trainable) -> AbstractContextManager[Backend]:
        """Trains on from the model's tables as they are now."""
