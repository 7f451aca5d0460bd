import numpy as np
from numpy.typing import NDArray

class Segment:
    def __init__(
        self,
        tokens: NDArray[np.uint32],
        first: int,
        stop: int,
        words: int,
        weights: NDArray[np.uint64],
    ) -> None: ...
    def count(
        self, first_row: int, stop_row: int
    ) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]: ...
