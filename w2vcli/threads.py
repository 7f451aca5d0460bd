"""Spreads work that releases the GIL over threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from w2vcli.errors import UsageError
from w2vcli.machine import usable_cpus

MAX_THREADS = 1024

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(requested: int | None) -> int:
    if requested is None:
        return usable_cpus()
    if not 1 <= requested <= MAX_THREADS:
        raise UsageError(f"--threads must be from 1 to {MAX_THREADS:,}, not {requested}")
    return requested


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on threads, holding only a few items at once."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
