"""Matrices that are read a block at a time, so that one larger than memory is never copied."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from w2vcli.system.machine import require_memory, usable_cpus
from w2vcli.vectors._arithmetic import add_rows, measure

type Floats = NDArray[np.float32]
type Indices = NDArray[np.int64]
type Places = tuple[memoryview, Indices]  # bytes that hold rows, and the offset of each

MAX_THREADS = 16  # these jobs are bound by memory, so more threads gain nothing
BLOCK_VALUES = 1 << 17  # half a megabyte, which stays in a core's cache
SPAN_VALUES = 1 << 21  # a thread's share of rows that need no copy


@dataclass(frozen=True)
class LazyRows:
    """A matrix whose rows are fetched or computed when they are asked for."""

    shape: tuple[int, int]
    take: Callable[[Indices], Floats]
    places: Places | None = None  # if the rows can be read in place
    # Fails if the file that holds the rows has changed. Called before and after each reading.
    verify: Callable[[], None] = lambda: None
    # Called with the offsets of rows that were read in place, whose memory may now be freed.
    release: Callable[[Indices], None] = lambda offsets: None

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Indices) -> Floats:
        self.verify()
        matrix = self.take(np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows)
        self.verify()
        return matrix


type Rows = Floats | LazyRows


def take(rows: Rows, which: slice | Indices) -> Floats:
    """Some rows, in the layout that native code reads."""
    return np.require(rows[which], np.float32, ["C", "A"])


def verify(rows: Rows) -> None:
    """Fails if `rows` lie in a file that has changed since it was opened."""
    if isinstance(rows, LazyRows):
        rows.verify()


def select(rows: Rows, kept: Indices) -> LazyRows:
    shape = len(kept), rows.shape[1]
    if not isinstance(rows, LazyRows):
        return LazyRows(shape, lambda which: take(rows, kept[which]))
    places = None
    if rows.places:
        data, offsets = rows.places
        places = data, offsets[kept]
    return replace(rows, shape=shape, take=lambda which: rows.take(kept[which]), places=places)


def copy_rows(rows: Rows, change: Callable[[Floats], Floats] = lambda block: block) -> Floats:
    """The whole matrix in memory, each block of it after `change`."""
    matrix = np.empty(rows.shape, np.float32)

    def copy(block: slice) -> None:
        matrix[block] = change(take(rows, block))

    list(in_threads(copy, blocks(slice(0, len(rows)), rows.shape[1], 4 * BLOCK_VALUES)))
    return matrix


def in_memory(rows: Rows) -> Floats:
    """`rows` as an array, which is a copy unless they are one already."""
    if not isinstance(rows, LazyRows):
        return rows
    require_memory(4 * len(rows) * rows.shape[1], "the whole matrix", "use fewer words")
    return copy_rows(rows)


def mean_rows(matrix: Floats, rows: Indices, starts: Indices) -> Floats:
    """Row g is the mean of `matrix[rows[starts[g]:starts[g + 1]]]`."""
    sums = np.zeros((len(starts) - 1, matrix.shape[1]))
    add_rows(sums, matrix.view(np.uint8), starts, rows)
    return (sums / np.diff(starts)[:, None]).astype(np.float32)


@contextmanager
def located(rows: Rows, span: slice) -> Iterator[Places]:
    """Where native code can read a run of rows, which are copied only if need be."""
    if isinstance(rows, LazyRows) and rows.places:
        data, offsets = rows.places
        rows.verify()
        yield data, offsets[span]
        rows.verify()
        rows.release(offsets[span])
    else:
        yield places_of(take(rows, span))


def places_of(matrix: Floats) -> Places:
    return matrix.data.cast("B"), np.arange(len(matrix)) * 4 * matrix.shape[1]


def lengths_and_products(
    rows: Rows, span: slice, vectors: Floats
) -> tuple[NDArray[np.float64], Floats]:
    """The lengths of a run of rows and their products with a few vectors, in one pass."""
    with located(rows, span) as (data, offsets):
        return measure(data, offsets, vectors)


def lengths(rows: Rows, span: slice = slice(None)) -> NDArray[np.float64]:
    """Each row's Euclidean length. It is finite exactly when the row's numbers all are."""
    return lengths_and_products(rows, span, np.empty((0, rows.shape[1]), np.float32))[0]


def unit(matrix: Floats) -> Floats:
    """Each row at length 1; a row of zeros stays as it is."""
    norms = lengths(matrix)[:, None]
    units = np.empty(matrix.shape, np.float32)
    np.divide(matrix, np.where(norms == 0, 1, norms), out=units)
    return units


def blocks(span: slice, dim: int, values: int = BLOCK_VALUES) -> list[slice]:
    """`span` cut into runs of rows that hold about `values` numbers each."""
    step = max(1, values // dim)
    return [slice(at, min(at + step, span.stop)) for at in range(span.start, span.stop, step)]


def spans(rows: Rows, span: slice) -> list[slice]:
    """`span` cut into runs for `located`, which are longer where they need no copy."""
    if isinstance(rows, LazyRows):
        in_place = rows.places is not None
    else:
        in_place = rows.flags.c_contiguous and rows.flags.aligned
    return blocks(span, rows.shape[1], SPAN_VALUES if in_place else 4 * BLOCK_VALUES)


def all_lengths(rows: Rows) -> Iterator[NDArray[np.float64]]:
    """Every row's length, a run at a time."""
    return in_threads(lambda span: lengths(rows, span), spans(rows, slice(0, len(rows))))


def finite_rows(rows: Rows) -> NDArray[np.bool_]:
    """Which rows hold neither NaN nor infinity."""
    return np.concatenate([np.isfinite(run) for run in all_lengths(rows)])


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """`map` on every CPU, in order, and never more than a few items ahead of its reader."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    from w2vcli.system.threads import (
        map_in_order,  # slow to import, and a small job needs no threads
    )

    yield from map_in_order(work, chain(first, items), min(usable_cpus(), MAX_THREADS))
