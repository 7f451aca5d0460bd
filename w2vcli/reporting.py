"""How the library tells its caller what is happening."""

from typing import NamedTuple


class Epoch(NamedTuple):
    epoch: int  # from 1
    epochs: int
    loss: float  # the mean over its pairs
    seconds: float
    words_per_second: float


class Reporter:
    """Ignores everything; a caller overrides what it wants to hear."""

    def progress(
        self, phase: str, done: int, total: int | None, unit: str, detail: str = ""
    ) -> None:
        """`done` of `total` units of `phase` are finished; `total` is None when unknown."""

    def epoch(self, epoch: Epoch) -> None:
        """An epoch of training is finished."""

    def note(self, message: str) -> None:
        """Something worth knowing, though nothing is wrong."""

    def warn(self, message: str) -> None:
        """Something is wrong with the input, but the job goes on."""


SILENT = Reporter()
