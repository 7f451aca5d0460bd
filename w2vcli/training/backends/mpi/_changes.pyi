import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels._kernels import Kernels
from w2vcli.training.kernels.tables import Table

def pack_changes(
    kernels: Kernels,
    table: Table,
    rows: NDArray[np.int64],
    agreed: Table,
    packed: NDArray[np.float32],
) -> None: ...
def merge_changes(
    kernels: Kernels,
    table: Table,
    rows: NDArray[np.int64],
    agreed: Table,
    summed: NDArray[np.float32],
    axis: NDArray[np.float32],
    along: NDArray[np.float32],
    across: NDArray[np.float32],
) -> None: ...
