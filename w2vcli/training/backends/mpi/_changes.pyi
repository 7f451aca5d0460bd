import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table

def pack_changes(table: Table, rows: NDArray[np.int64], agreed: Table, packed: Table) -> None: ...
def merge_changes(
    table: NDArray[np.float32],
    rows: NDArray[np.int64],
    agreed: NDArray[np.float32],
    summed: NDArray[np.float32],
    axis: NDArray[np.float32],
    along: NDArray[np.float32],
    across: NDArray[np.float32],
) -> None: ...
