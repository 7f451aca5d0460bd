import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels._kernels import Kernels
from w2vcli.training.kernels.tables import Table

def pack_changes(
    kernels: Kernels,
    table: Table,
    rows: NDArray[np.int64],
    agreed: Table,
    packed: NDArray[np.uint16],
) -> None: ...
def add_parts(parts: NDArray[np.uint16]) -> NDArray[np.uint16]: ...
def changing_ranks(summed: NDArray[np.uint16]) -> NDArray[np.float32]: ...
def merge_changes(
    kernels: Kernels,
    table: Table,
    rows: NDArray[np.int64],
    agreed: Table,
    summed: NDArray[np.uint16],
    axis: NDArray[np.float32],
    along: NDArray[np.float32],
    across: NDArray[np.float32],
) -> None: ...
