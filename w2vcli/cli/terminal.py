"""Messages, logs and progress."""

import os
import sys
import time
from typing import TYPE_CHECKING, Self

from w2vcli.reporting import Reporter
from w2vcli.words.printable import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_DELAY = 0.25  # seconds; a quick job shows no bar and does not pay to import one
_BAR_REFRESH = 0.2  # seconds


def print_message(message: str) -> None:
    lines = "\n".join(map(printable, message.split("\n")))
    print(f"w2v: {lines}", file=sys.stderr)


def print_log(text: str) -> None:
    """Prints a job's progress to stdout. If that is full or closed, the job goes on without."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        discard_stdout()
        print_message(f"warning: cannot write the log to standard output: {error.strerror}")


def discard_stdout() -> None:
    """What is still buffered would fail again at every flush, and once more on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def abbreviate(number: float) -> str:
    """16938480 as `16.9M`."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size:
            return f"{number / size:.1f}{unit}"
    return f"{number:.0f}"


class TerminalReporter(Reporter):
    """Prints messages and, on a terminal, a progress bar until its `with` block ends."""

    def __init__(self, quiet: bool = False, text_on_screen: bool = False) -> None:
        """`text_on_screen` says that stdout is printing there, which a bar would overwrite."""
        self._quiet = quiet
        self._shows_bar = not quiet and not text_on_screen and sys.stderr.isatty()
        self._created = self._drawn = time.monotonic()
        self._bar: Progress | None = None
        self._phase = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.clear()

    def clear(self) -> None:
        """Takes the bar off the screen until the next progress."""
        if self._bar:
            self._bar.stop()

    def progress(
        self, phase: str, done: int, total: int | None, unit: str, detail: str = ""
    ) -> None:
        if not self._shows_bar or time.monotonic() - self._created < _BAR_DELAY:
            return
        self._bar = bar = self._bar or _new_bar()
        if phase != self._phase:
            self._phase = phase
            for task_id in bar.task_ids:
                bar.remove_task(task_id)
            bar.add_task(printable(phase), total=total, completed=done, status="")
        (task,) = bar.tasks
        rate = f"{abbreviate(task.speed)} {unit}/s" if task.speed else ""
        bar.update(task.id, completed=done, total=total, status=f"{rate}  {detail}".strip())
        bar.start()
        if time.monotonic() - self._drawn > _BAR_REFRESH:
            bar.refresh()
            self._drawn = time.monotonic()

    def note(self, message: str) -> None:
        if not self._quiet:
            self.clear()
            print_message(message)

    def warn(self, message: str) -> None:
        self.clear()
        print_message(f"warning: {message}")


def _new_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        progress.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        auto_refresh=False,  # that takes a thread, which a low `ulimit -u` would refuse
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
