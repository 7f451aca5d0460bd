"""Weight tables, laid out as the kernels need them."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import option
from w2vcli.system.machine import require_memory
from w2vcli.system.mapping import zeroed_pages
from w2vcli.vectors.rows import blocks

Table = NDArray[np.float32]

_BLOCK_VALUES = 1 << 19


def padded(dim: int) -> int:
    """Floats in a row of `dim` numbers: a whole number of 64-byte cache lines."""
    return -(-dim // 16) * 16


def zero_table(rows: int, dim: int) -> Table:
    """(rows, padded(dim)), on huge pages where there are any: rows are visited at random."""
    return zeroed_pages(4 * rows * padded(dim)).view(np.float32).reshape(rows, padded(dim))


def allocate_tables(dim: int, **rows: int) -> dict[str, Table]:
    """Zeroed tables by name, unless together they would not fit in memory."""
    total = sum(rows.values())
    require_memory(
        4 * total * padded(dim),
        f"a model of {total:,} rows",
        f"lower {option('dim')}, raise {option('min_count')} or set {option('max_vocab')}",
    )
    return {name: zero_table(count, dim) for name, count in rows.items()}


def fill_randomly(table: Table, dim: int, spread: float, seed: int) -> None:
    """Uniform within plus or minus `spread`, and zero in the padding."""
    generator = np.random.default_rng(seed)
    for block in row_blocks(table):
        part = table[block]
        generator.random(dtype=np.float32, out=part)
        part -= 0.5
        part *= 2 * spread
        part[:, dim:] = 0


def mean_row(table: Table, weights: NDArray[np.floating] | None = None) -> Table:
    if weights is None:
        weights = np.ones(len(table))
    mean, shares = np.zeros(table.shape[1]), (weights / weights.sum()).astype(np.float32)
    for block in row_blocks(table):
        mean += (table[block] * shares[block, None]).sum(axis=0)
    return mean.astype(np.float32)


def centre(table: Table) -> None:
    """Subtracts the mean row, which all words share and which tells none apart."""
    mean = mean_row(table)
    for block in row_blocks(table):
        table[block] -= mean


def row_blocks(table: Table, rows: int | None = None) -> list[slice]:
    """Slices over the table, or over `rows` rows as wide as its own.

    Work on one needs little memory, and is short enough to let a signal in.
    """
    return blocks(slice(0, len(table) if rows is None else rows), table.shape[1], _BLOCK_VALUES)
