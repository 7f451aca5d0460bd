"""Matrices that are read a block at a time, so that one larger than memory is never copied."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2vcli.machine import usable_cpus
from w2vcli.vectors._arithmetic import lengths

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int64]
Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_VALUES = 1 << 17  # half a megabyte, which stays in a core's cache
SPAN_VALUES = 1 << 23  # enough work to be worth handing to a thread


@dataclass(frozen=True)
class LazyRows:
    """A matrix whose rows are fetched or computed when they are asked for."""

    shape: tuple[int, int]
    take: Callable[[Indices], Floats]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Indices) -> Floats:
        return self.take(np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows)


Rows: TypeAlias = Floats | LazyRows


def take(rows: Rows, which: slice | Indices) -> Floats:
    """Some rows, in the layout that native code reads."""
    return np.require(rows[which], np.float32, ["C", "A"])


def select(rows: Rows, kept: Indices) -> LazyRows:
    return LazyRows((len(kept), rows.shape[1]), lambda which: take(rows, kept[which]))


def unit(matrix: Floats) -> Floats:
    """Each row at length 1; a row of zeros stays as it is."""
    norms = lengths(matrix)[:, None]
    return (matrix / np.where(norms == 0, 1, norms)).astype(np.float32)


def blocks(span: slice, dim: int, values: int = BLOCK_VALUES) -> list[slice]:
    """`span` cut into runs of rows that hold about `values` numbers each."""
    step = max(1, values // dim)
    return [slice(at, min(at + step, span.stop)) for at in range(span.start, span.stop, step)]


def row_lengths(rows: Rows) -> NDArray[np.float64]:
    """Each row's length, which is finite exactly when its numbers all are."""
    count, dim = rows.shape
    found = np.empty(count)

    def measure(span: slice) -> None:
        for block in blocks(span, dim):
            found[block] = lengths(take(rows, block))

    deque(in_threads(measure, blocks(slice(0, count), dim, SPAN_VALUES)), maxlen=0)
    return found


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on every CPU, in order, and never more than a few items ahead of its reader."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(usable_cpus(), 16)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
