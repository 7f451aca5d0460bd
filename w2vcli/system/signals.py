"""Lets a step finish before a signal's handler runs."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Open MPI's mpiexec kills its ranks just after any of the first three, but only passes on SIGUSR1.
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Holds back the ending signals until the block ends.

    A handler that saves a checkpoint thus never sees a step that is half done.
    """
    if threading.current_thread() is not threading.main_thread():
        yield  # handlers run in the main thread only
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in ENDING_SIGNALS
        if callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
