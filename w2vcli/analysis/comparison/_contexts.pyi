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
