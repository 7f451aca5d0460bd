import numpy as np
from numpy.typing import NDArray

def format_rows(packed: bytes, matrix: NDArray[np.float32]) -> memoryview: ...
