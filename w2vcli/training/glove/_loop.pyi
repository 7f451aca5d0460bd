import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels._kernels import Kernels

class GloveLoop:
    def __init__(
        self,
        kernels: Kernels,
        records: NDArray[np.float32],
        dim: int,
        cell_file: int,
        deck_cells: int,
    ) -> None: ...
    def run(self, chunks: NDArray[np.void], counter: NDArray[np.int64]) -> tuple[float, int]: ...
