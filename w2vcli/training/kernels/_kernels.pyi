from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

TILE_INPUTS: int
TILE_TARGETS: int
GROUP: int

class Kernels:
    @property
    def name(self) -> str: ...
    def read(self, table: NDArray[Any], rows: NDArray[np.int64]) -> NDArray[np.float32]: ...
    def write(
        self, table: NDArray[Any], rows: NDArray[np.int64], floats: NDArray[np.float32]
    ) -> None: ...
    def step_pairs(
        self,
        table: NDArray[Any],
        input_rows: Sequence[int],
        target_rows: Sequence[int],
        labels: Sequence[int],
        width: int,
        rate: float,
    ) -> float: ...
    def window_sums(
        self,
        tables: NDArray[Any],
        sentence_stops: NDArray[np.int32],
        gains: NDArray[np.float32],
        zeros: NDArray[Any],
        radius: int,
        width: int,
        is_backward: bool,
    ) -> None: ...
    def gather(
        self, table: NDArray[Any], rows: Sequence[int], width: int, mean: int, copy: int
    ) -> None: ...
    def scatter(
        self,
        table: NDArray[Any],
        rows: Sequence[int],
        shares: NDArray[np.float32],
        first_keep: float,
        width: int,
        mean: int,
        copy: int,
    ) -> None: ...
    def exchange(
        self,
        versions: NDArray[Any],
        pairs: NDArray[np.float32],
        axis: NDArray[np.float32],
        along: float,
        across: float,
    ) -> None: ...
    def fit(
        self,
        rows: NDArray[Any],
        scalars: NDArray[np.float32],
        width: int,
        target: float,
        weight: float,
        rate: float,
    ) -> float: ...

def available_kernels(dtype: str | np.dtype = ...) -> dict[str, Kernels]: ...
