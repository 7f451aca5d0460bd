"""The epochs of any model on any back end: progress, divergence, signals and checkpoints."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from w2vcli.errors import W2VError, option
from w2vcli.reporting import Epoch, Reporter
from w2vcli.system.signals import signals_deferred
from w2vcli.training.kernels.tables import as_rows
from w2vcli.training.protocols import Backend, Model
from w2vcli.training.schedule import Chunks
from w2vcli.vectors.rows import finite_rows

ROUND_SECONDS = 0.15  # between chances to report progress and to obey a signal
CHECKPOINT_SECONDS = 300.0
_PAIRS_TO_JUDGE = 100_000  # the loss of fewer says too little
_TOKENS_TO_JUDGE = 1_000  # fewer are a trial of the command, which should go through


@dataclass
class Position:
    """How far training has come."""

    losses: list[float] = field(default_factory=list)  # the mean of each finished epoch
    chunk: int = 0  # the next one of the current epoch
    loss: float = 0.0  # so far in the current epoch
    pairs: int = 0

    @property
    def epoch(self) -> int:
        return len(self.losses)

    @property
    def mean_loss(self) -> float:
        return self.loss / max(self.pairs, 1)

    def end_epoch(self) -> None:
        self.losses.append(self.mean_loss)
        self.chunk, self.loss, self.pairs = 0, 0.0, 0


@dataclass
class Trainer:
    model: Model
    backend: Backend
    words: int  # in the corpus, for progress
    reporter: Reporter
    position: Position = field(default_factory=Position)
    save: Callable[[Position], None] | None = None
    _round_chunks: int = 1
    _saved_at: float = field(default_factory=time.monotonic)
    _is_saved: bool = True

    def run(self) -> None:
        try:
            while self.position.epoch < self.model.schedule.epochs:
                self._run_epoch()
        except BaseException as error:
            # A signal or a closed pipe leaves a sound state. After any other error the last
            # checkpoint is worth more than this one.
            if isinstance(error, BrokenPipeError) or not isinstance(error, Exception):
                self._checkpoint()
            raise
        self.backend.flush()
        self._check_weights()
        if not any(self.position.losses):
            raise W2VError(
                "no two words ever shared a window, so nothing was learned; "
                f"give more text, longer lines or a higher {option('sample')}"
            )

    def check_learning(self) -> None:
        """Refuses a run from random weights that ended no better than it began."""
        loss, schedule = self.position.losses[-1], self.model.schedule
        if loss < self.model.chance_loss:
            return
        problem = f"the loss ended at {loss:.4f}, no better than chance, so the vectors are noise"
        if self.words < _TOKENS_TO_JUDGE:
            return self.reporter.note(f"{problem}; {self.words:,} tokens are too few to learn from")
        raise W2VError(
            f"{problem}\nwords must occur often, on lines with related words; "
            f"give more text, or raise {option('epochs')} from {schedule.epochs} "
            f"or {option('alpha')} from {schedule.alpha:g}"
        )

    def _run_epoch(self) -> None:
        position, epochs = self.position, self.model.schedule.epochs
        chunks = self.model.schedule.epoch(position.epoch)
        started, first_chunk = time.monotonic(), position.chunk
        while position.chunk < len(chunks):
            self.reporter.progress(
                "training",
                int(self.words * (position.epoch + position.chunk / len(chunks))),
                self.words * epochs,
                "words",
                f"epoch {position.epoch + 1}/{epochs}" + self._loss_so_far(),
            )
            if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self._checkpoint()
            with signals_deferred():
                self._run_round(chunks)
        with signals_deferred():
            self._check_loss()
            position.end_epoch()
            self._is_saved = False
        seconds = time.monotonic() - started
        rate = self.words * (1 - first_chunk / len(chunks)) / seconds
        self._checkpoint()
        self.reporter.epoch(Epoch(position.epoch, epochs, position.losses[-1], seconds, rate))

    def _run_round(self, chunks: Chunks) -> None:
        position, started = self.position, time.monotonic()
        width = self.backend.width
        taken = chunks[position.chunk :][: max(1, self._round_chunks // width) * width]
        loss = self.backend.train(taken)
        position.chunk += len(taken)
        position.loss += loss.total
        position.pairs += loss.pairs
        self._is_saved = False
        if position.pairs >= _PAIRS_TO_JUDGE:
            self._check_loss()
        fitting = len(taken) * ROUND_SECONDS / (time.monotonic() - started)
        # One quick round may mislead, so the next is at most eight times as large.
        most = 8 * max(len(taken), self._round_chunks)
        self._round_chunks = max(1, min(round(fitting), most))

    def _loss_so_far(self) -> str:
        if self.position.pairs:
            return f"  loss {self.position.mean_loss:.4f}"
        return f"  loss {self.position.losses[-1]:.4f}" if self.position.losses else ""

    def _checkpoint(self) -> None:
        if self.save and not self._is_saved:
            with signals_deferred():
                self.backend.flush()
                self._check_weights()
                self.save(self.position)
                self._is_saved, self._saved_at = True, time.monotonic()

    def _check_loss(self) -> None:
        if not self.position.mean_loss <= self.model.loss_limit:  # NaN too
            raise self._diverged(f"the loss reached {self.position.mean_loss:.3g}")

    def _check_weights(self) -> None:
        for table in self.model.weights.tables.values():
            if not finite_rows(as_rows(table)).all():
                raise self._diverged("weights overflowed")

    def _diverged(self, symptom: str) -> W2VError:
        schedule = self.model.schedule
        return W2VError(
            f"training diverged in epoch {min(self.position.epoch + 1, schedule.epochs)}: "
            f"{symptom}; lower {option('alpha')} from {schedule.alpha:g}"
        )
