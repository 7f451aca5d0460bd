import numpy as np
from numpy.typing import NDArray

def find_slots(
    table: NDArray[np.int64], keys: NDArray[np.int64], insert: bool
) -> NDArray[np.int64]:
    """Where each key is in `table`, or -1. A free slot holds -1, and one must always be left."""
