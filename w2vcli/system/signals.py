"""Signals that end a run: how they unwind it, wait for a step, and finally kill the process."""

import signal
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from types import FrameType
from typing import Any

from w2vcli.errors import W2VError

if sys.platform == "win32":
    ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    # Open MPI's mpiexec kills its ranks just after any of the first three, but passes on SIGUSR1.
    ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
SIGNALLED = 128  # plus the signal's number is the status that a shell shows
_SIGPIPE = 13  # Windows has no such signal, but gets the same status
_CONTROL_C_EXIT = 0xC000013A - (1 << 32)  # how a program ends on Windows when Ctrl-C kills it
_REPEAT_SECONDS = 0.1

_work_is_over = threading.Event()


class Signalled(BaseException):
    """Unwinds the stack on a signal, so that partial files go and a checkpoint is saved."""

    def __init__(self, number: int) -> None:
        self.status = SIGNALLED + number


def die_quietly_on_interrupt() -> None:
    """Until there is something to clean up, Ctrl-C needs no traceback."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def run_until_signalled(work: Callable[[], int]) -> int:
    """The exit status that `work` returns, or that of a signal which has raised `Signalled`."""
    _work_is_over.clear()
    sys.unraisablehook = _report_unless_signalled
    # A signal that the parent ignores, as nohup does SIGHUP, stays ignored.
    handled = [number for number in ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    try:
        for number in handled:
            signal.signal(number, _raise_signalled)
        status = work()
        for number in handled:  # nothing is left to clean up
            signal.signal(number, signal.SIG_DFL)
    except Signalled as signalled:
        status = signalled.status
    _work_is_over.set()  # see _repeated_if_lost
    if sys.platform != "win32":  # Python drops its handlers on exit, and the timer would kill it
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
    return status


def die_if_signalled(status: int) -> None:
    """A shell stops its script only for a command that the signal itself has killed."""
    if sys.platform == "win32":
        if status - SIGNALLED in ENDING_SIGNALS:
            sys.exit(_CONTROL_C_EXIT)
    elif status > SIGNALLED:
        signal.signal(status - SIGNALLED, signal.SIG_DFL)
        signal.raise_signal(status - SIGNALLED)


@contextmanager
def closed_pipe_as_signal() -> Iterator[None]:
    """Python ignores SIGPIPE, by which a command ends quietly when its reader has had enough."""
    try:
        try:
            yield
        finally:
            # What could not be written is still buffered, and its error must not hide the first.
            is_explained = isinstance(sys.exception(), W2VError)
            with suppress(OSError) if is_explained else nullcontext():
                sys.stdout.flush()
    except BrokenPipeError:
        raise Signalled(_SIGPIPE) from None


def divert_signals(note: Callable[[int], None]) -> dict[int, Any]:
    """From now on an ending signal only calls `note`. Returns the handlers that this replaces."""
    return {
        number: signal.signal(number, lambda number, _: note(number))
        for number in ENDING_SIGNALS
        if callable(signal.getsignal(number))
    }


def raise_signal(number: int) -> None:
    """Acts as if the signal had just come."""
    signal.raise_signal(number)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Holds back the ending signals until the block ends.

    A handler that saves a checkpoint thus never sees a step that is half done.
    """
    if threading.current_thread() is not threading.main_thread():
        yield  # handlers run in the main thread only
        return
    received: list[int] = []
    handlers = divert_signals(received.append)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            raise_signal(received[0])


def _raise_signalled(number: int, frame: FrameType | None) -> None:
    raise _repeated_if_lost(Signalled(number), number)


def _report_unless_signalled(lost: sys.UnraisableHookArgs) -> None:
    if not isinstance(lost.exc_value, Signalled):  # which comes again
        sys.__unraisablehook__(lost)


def _repeated_if_lost(signalled: Signalled, number: int) -> Signalled:
    """Python drops an exception that is raised in a finaliser, and so do some libraries' imports.

    The signal then comes again a moment later, or the job would run on.
    """

    def repeat(*_: object) -> None:
        if not _work_is_over.is_set():
            signal.raise_signal(number)

    if sys.platform == "win32":
        weakref.finalize(signalled, threading.Timer(_REPEAT_SECONDS, repeat).start).atexit = False
    else:  # a signal from a thread would not end the main thread's wait for input
        signal.signal(signal.SIGALRM, repeat)
        weakref.finalize(signalled, signal.setitimer, signal.ITIMER_REAL, _REPEAT_SECONDS)
    return signalled
