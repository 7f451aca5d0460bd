import numpy as np
from numpy.typing import NDArray

def hash_ngrams(
    packed: bytes, min_n: int, max_n: int, buckets: int
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]: ...
def add_rows(
    sums: NDArray[np.float32],
    table: NDArray[np.uint8],
    starts: NDArray[np.int64],
    rows: NDArray[np.int64],
) -> None:
    """Adds `table[rows[starts[w]:starts[w + 1]]]` to `sums[w]`, skipping negative rows.

    The table's floats come as bytes, because a mapped file does not align them.
    """
