"""Weight tables, laid out as the kernels need them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2vcli.errors import option
from w2vcli.system.machine import require_memory
from w2vcli.system.mapping import zeroed_pages
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.vectors.rows import Floats, LazyRows, Rows, blocks, in_threads, lengths, take

# Of float32 or float16. numpy is slow with the latter, so use `as_rows` and `put_rows`.
Table = NDArray[Any]

_BLOCK_VALUES = 1 << 19


def padded(dim: int) -> int:
    """Numbers in a row of `dim`: a whole number of the widest vectors."""
    return -(-dim // 16) * 16


def zero_table(rows: int, dim: int, dtype: DTypeLike = np.float32) -> Table:
    """(rows, padded(dim)), on huge pages where there are any: rows are visited at random."""
    size = rows * padded(dim) * np.dtype(dtype).itemsize
    return zeroed_pages(size).view(dtype).reshape(rows, padded(dim))


def allocate_tables(dim: int, dtype: DTypeLike, **rows: int) -> dict[str, Table]:
    """Zeroed tables by name, unless together they would not fit in memory."""
    total = sum(rows.values())
    require_memory(
        total * padded(dim) * np.dtype(dtype).itemsize,
        f"a model of {total:,} rows",
        f"lower {option('dim')}, raise {option('min_count')} or set {option('max_vocab')}",
    )
    return {name: zero_table(count, dim, dtype) for name, count in rows.items()}


def as_rows(table: Table) -> Rows:
    """The table as float32, without a copy."""
    if table.dtype == np.float32:
        return table
    return LazyRows((len(table), table.shape[1]), partial(chosen_kernels(table.dtype).read, table))


def put_rows(table: Table, block: slice, numbers: Floats) -> None:
    chosen_kernels(table.dtype).write(table, np.arange(block.start, block.stop), numbers)


def fill_table(table: Table, rows: Rows) -> None:
    """Each of `rows` may be worked out from the row that it replaces."""
    map_blocks(lambda block: put_rows(table, block, take(rows, block)), table)


def fill_randomly(table: Table, dim: int, spread: float, seed: int) -> None:
    """Uniform within plus or minus `spread`, and zero in the padding."""
    width = table.shape[1]

    def fill(block: slice) -> None:
        bits = np.random.PCG64(seed).advance(block.start * width // 2)  # a draw gives two numbers
        part = np.random.Generator(bits).random((block.stop - block.start, width), np.float32)
        part -= 0.5
        part *= 2 * spread
        part[:, dim:] = 0
        put_rows(table, block, part)

    map_blocks(fill, table)


def mean_row(rows: Rows, weights: NDArray[np.floating]) -> Floats:
    shares = (weights / weights.sum()).astype(np.float32)
    sums = map_blocks(lambda block: (rows[block] * shares[block, None]).sum(axis=0), rows)
    return np.asarray(np.sum(sums, axis=0, dtype=float), np.float32)


def mean_and_spread(rows: Rows) -> tuple[Floats, float]:
    """The mean row, and the root mean square of the distances from it, which is never 0."""

    def sums(block: slice) -> NDArray[np.float64]:
        part = take(rows, block)
        return np.append(part.sum(axis=0), np.square(lengths(part)).sum())

    means = np.sum(map_blocks(sums, rows), axis=0) / len(rows)
    mean, mean_square = means[:-1], means[-1]
    return mean.astype(np.float32), max(mean_square - np.square(mean).sum(), 1e-40) ** 0.5


def map_blocks[Result](work: Callable[[slice], Result], table: Rows) -> list[Result]:
    """`work` on each of the table's `row_blocks`, on every CPU."""
    return list(in_threads(work, row_blocks(table)))


def row_blocks(table: Rows, rows: int | None = None) -> list[slice]:
    """Slices over the table, or over `rows` rows as wide as its own.

    Work on one needs little memory, and is short enough to let a signal in.
    """
    return blocks(slice(0, len(table) if rows is None else rows), table.shape[1], _BLOCK_VALUES)
