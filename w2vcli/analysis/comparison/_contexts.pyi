import numpy as np
from numpy.typing import NDArray

window: int  # words on each side
axes: int  # the columns of a table

def add_contexts(
    sums: NDArray[np.float32],
    targets: NDArray[np.int64],
    table: NDArray[np.float32],
    text: NDArray[np.int32],
    places: NDArray[np.int64],
) -> None:
    """Adds the context of `text[places[u]]` to `sums[targets[u]]`.

    A context has length 1, and two equally long halves: the words before, and the words after.
    Each is a sum of rows of `table`, divided by their distance. A negative number in `text` ends
    a document, and `text` ends with one.
    """

def find_uses(
    text: NDArray[np.int32], numbers: NDArray[np.int32], bundles: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Three rows: the places in `text`, their words' `numbers` and their documents' `bundles`.

    A word or a document that has -1 there is left out.
    """

def squared_distances(
    rows: NDArray[np.float32], scales: NDArray[np.float32], others: NDArray[np.float32]
) -> NDArray[np.float32]:
    """From each of `rows`, times its scale, to that row of `others`. Rows are 2 * `axes` wide."""
