import numpy as np
from numpy.typing import NDArray

CURVATURE_ROWS: int

def measure_curvature(
    partners: NDArray[np.float32],
) -> tuple[NDArray[np.float32], float, float]: ...
