import numpy as np
from numpy.typing import NDArray

from w2vcli.training.tables import Table

def pack_changes(table: Table, rows: NDArray[np.int64], agreed: Table, packed: Table) -> None: ...
def merge_changes(
    table: Table,
    rows: NDArray[np.int64],
    agreed: Table,
    summed: Table,
    doses: NDArray[np.float32],
    axis: NDArray[np.float32],
    along: float,
    across: float,
) -> None: ...
