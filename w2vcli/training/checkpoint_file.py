"""Looks after the file that --checkpoint names, from before a run's first epoch to its end."""

import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

from w2vcli.errors import W2VError, option
from w2vcli.files.inputs import StrPath
from w2vcli.files.locks import claimed, still_names
from w2vcli.reporting import Reporter
from w2vcli.training.checkpoint import Checkpoint, is_checkpoint, load_checkpoint
from w2vcli.training.kernels.tables import row_blocks
from w2vcli.training.plan import Plan
from w2vcli.training.trainer import Position
from w2vcli.vectors import Vectors


class Resume(Enum):
    """Which saved runs a job goes on from."""

    NEVER = auto()
    UNFINISHED = auto()
    ANY = auto()


class CheckpointFile:
    """It never destroys unfinished work, and never fails a run that has begun to train."""

    def __init__(self, path: StrPath, reporter: Reporter) -> None:
        self.path, self._reporter = path, reporter
        self._target = Path(os.path.realpath(path))
        self._own: os.stat_result | None = None  # identifies the last file that held this run
        self._is_behind = False  # the last save failed
        self._to_keep = ""  # why the file is worth keeping, if this run does not go on from it

    def waits_on_lines(self) -> bool:
        """Whether it holds an unfinished run that took each line for a text."""
        saved = self.load()
        return bool(saved and not saved.is_finished and "unit" not in saved.reading)

    def load(self) -> Checkpoint | None:
        """None if the file is empty, or damaged: `start` tells of that."""
        try:
            return load_checkpoint(self.path) if _size(self._target) else None
        except W2VError as error:
            self._to_keep = str(error).partition("\n")[0]
            return None

    def may_resume(
        self,
        saved: Checkpoint,
        plan: Plan,
        reading: dict[str, Any],
        parent: Vectors | None,
        resume: Resume,
    ) -> bool:
        """Whether this command may go on with the saved run, if its corpus proves the same."""
        reasons = saved.differences(plan, reading, parent)
        if resume is Resume.NEVER:
            reasons = [f"this run has {option('resume', False)}"]
        if not saved.is_finished:
            size = f"{saved.weights.tokens:,} tokens"
            reason = "; ".join(reasons) or f"its corpus ({size}) is another text than this one"
            self._to_keep = f"{self.path} is unfinished, but {reason}"
        return not reasons and (resume is Resume.ANY or not saved.is_finished)

    def start(self, run: Checkpoint, saved: Checkpoint | None, resume: Resume) -> Position:
        """Where `run` starts. If it goes on from `saved`, its weights are loaded."""
        self._run = run
        if saved is not None:
            return self._resume(saved)
        if self._to_keep:
            self._set_aside(self._to_keep)
        elif resume is not Resume.NEVER:
            self._reporter.note(f"{self.path} holds no unfinished run; starting afresh")
        return Position()

    def growth(self) -> int:
        """The least number of bytes that the file will gain."""
        return max(0, self._run.least_size() - _size(self._target))

    def save(self, position: Position) -> None:
        try:
            replace(self._run, position=position).save(self.path)
        except W2VError as error:
            if not self._is_behind:
                self._reporter.warn(f"{error}; the checkpoint is behind until a save succeeds")
            self._is_behind = True
        else:
            self._own, self._is_behind = self._target.stat(), False

    def finish(self) -> None:
        """Call it when every output is written."""
        try:
            if self._own is None or not still_names(self._target, self._own):
                return
            if self._is_behind:
                self._target.unlink()  # or --init-from would take it for this run's result
            else:
                # From the file, since making the vectors has used up the run's own tables.
                replace(load_checkpoint(self.path), is_finished=True).save(self.path)
        except (OSError, W2VError) as error:
            cause = getattr(error, "strerror", error)
            self._reporter.warn(f"the run is done, but {self.path} cannot be marked so: {cause}")

    def _resume(self, saved: Checkpoint) -> Position:
        for name, table in self._run.weights.tables.items():
            for block in row_blocks(table):
                table[block] = saved.weights.tables[name][block]
        self._own = self._target.stat()
        done, epochs = saved.position.epoch, saved.weights.plan.epochs
        self._reporter.note(f"resuming from {self.path} after {done} of {epochs} epochs")
        return saved.position

    def _set_aside(self, reason: str) -> None:
        """The newest is FILE.previous; those before it are numbered from the oldest."""
        previous = f"{self._target if os.path.islink(self.path) else self.path}.previous"
        try:
            if os.path.lexists(previous):
                numbered = (f"{previous}.{number}" for number in itertools.count(1))
                os.rename(previous, next(itertools.filterfalse(os.path.lexists, numbered)))
            os.rename(self._target, previous)
        except OSError as error:
            raise W2VError(
                f"{reason}\nit cannot be kept as {previous}: {error.strerror}; move it away"
            ) from error
        self._reporter.warn(f"{reason}\nstarting afresh, and keeping it as {previous}")


@contextmanager
def claim_checkpoint(path: StrPath | None, reporter: Reporter) -> Iterator[CheckpointFile | None]:
    """Refuses a file that another job is using, or that is something else than a checkpoint."""
    if path is None:
        yield None
        return
    target = Path(os.path.realpath(path))
    with ExitStack() as stack:
        try:
            stack.enter_context(claimed(target))
        except BlockingIOError:
            raise W2VError(
                f"{path} is in use by another job; "
                f"wait for it, or give another {option('checkpoint')}"
            ) from None
        if _size(target) and not is_checkpoint(path):
            raise W2VError(
                f"{path} is not a w2v checkpoint, so it will not be overwritten; "
                f"give another {option('checkpoint')}, or remove it"
            )
        yield CheckpointFile(path, reporter)


def _size(path: Path) -> int:
    """An empty file, as `mktemp` makes, is as good as none."""
    return path.stat().st_size if path.exists() else 0
