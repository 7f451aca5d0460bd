from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

TILE_INPUTS: int
TILE_TARGETS: int
GROUP: int

class Kernels:
    @property
    def name(self) -> str: ...
    def step_pairs(
        self,
        table: NDArray[np.float32],
        input_rows: Sequence[int],
        target_rows: Sequence[int],
        labels: Sequence[int],
        width: int,
        rate: float,
    ) -> float: ...
    def window_sums(
        self,
        tables: NDArray[np.float32],
        sentence_stops: NDArray[np.int32],
        gains: NDArray[np.float32],
        zeros: NDArray[np.float32],
        radius: int,
        width: int,
        is_backward: bool,
    ) -> None: ...
    def gather(
        self, table: NDArray[np.float32], rows: Sequence[int], width: int, mean: int, copy: int
    ) -> None: ...
    def scatter(
        self,
        table: NDArray[np.float32],
        rows: Sequence[int],
        shares: NDArray[np.float32],
        width: int,
        mean: int,
        copy: int,
    ) -> None: ...
    def exchange(
        self,
        versions: NDArray[np.float32],
        pairs: NDArray[np.float32],
        axis: NDArray[np.float32],
        along: float,
        across: float,
    ) -> None: ...
    def fit(
        self,
        rows: NDArray[np.float32],
        scalars: NDArray[np.float32],
        width: int,
        target: float,
        weight: float,
        rate: float,
    ) -> float: ...

def available_kernels() -> dict[str, Kernels]: ...
