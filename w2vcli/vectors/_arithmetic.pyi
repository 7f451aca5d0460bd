import numpy as np
from numpy.typing import NDArray

def measure(
    data: memoryview, offsets: NDArray[np.int64], vectors: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The length of the row at each offset, and the products of `vectors` with those rows."""

def add_rows(
    sums: NDArray[np.float32] | NDArray[np.float64],
    table: NDArray[np.uint8],
    starts: NDArray[np.int64],
    rows: NDArray[np.int64],
) -> None:
    """Adds `table[rows[starts[w]:starts[w + 1]]]` to `sums[w]`, skipping negative rows.

    The table's floats come as bytes, because a mapped file does not align them.
    """

def keep_best(
    products: NDArray[np.float32],
    scales: NDArray[np.float32],
    first_row: int,
    starts: NDArray[np.int64],
    terms: NDArray[np.int64],
    weights: NDArray[np.float32],
    multiply: bool,
    best_scores: NDArray[np.float32],
    best_rows: NDArray[np.int64],
) -> None:
    """Scores a block of rows for each query, and updates the query's heap of best rows.

    `products[t, r] * scales[r]` is the cosine of term t and row `first_row + r`. Query q is made
    of `terms[starts[q]:starts[q + 1]]`, with their `weights`.
    """

def panel_queries() -> int:
    """How many queries `keep_nearest` multiplies at a time, or 0 if this CPU cannot run it."""

def keep_nearest(
    data: memoryview,
    offsets: NDArray[np.int64],
    scales: NDArray[np.float32],
    first_row: int,
    panels: NDArray[np.float32],
    best_scores: NDArray[np.float32],
    best_rows: NDArray[np.int64],
) -> None:
    """`keep_best` for queries of one vector each, given as panels, with the product built in."""
