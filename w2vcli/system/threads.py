"""Spreads work that releases the GIL over threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from w2vcli.errors import UsageError, option
from w2vcli.system.machine import usable_cpus

MAX_THREADS = 1024


def thread_count(requested: int | None) -> int:
    if requested is None:
        return usable_cpus()
    if not 1 <= requested <= MAX_THREADS:
        raise UsageError(f"{option('threads')} must be from 1 to {MAX_THREADS:,}, not {requested}")
    return requested


def thread_pool(threads: int) -> Executor:
    """A pool of as many of `threads` as the system allows, which may be none.

    The threads are all started now. `ThreadPoolExecutor` would start them as tasks arrive, and
    loses track of a task if the system refuses its thread.
    """
    if not threads:
        return _OwnThread()
    pool, all_started = ThreadPoolExecutor(threads), threading.Event()
    started = 0
    try:
        while started < threads:
            pool.submit(all_started.wait)
            started += 1
        return pool
    except RuntimeError:  # `ulimit -u`, or a container's limit on processes
        pass
    finally:
        all_started.set()
    pool.shutdown()
    return thread_pool(started)


class _OwnThread(Executor):
    """Runs each task at once, in the thread that submits it."""

    def submit[Result](
        self, work: Callable[..., Result], /, *args: Any, **named: Any
    ) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(work(*args, **named))
        return future


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on threads, holding only a few items at once."""
    with thread_pool(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
