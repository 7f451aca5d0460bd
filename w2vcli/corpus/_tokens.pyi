import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus._words import WordTable

def split_tokens(text: bytes) -> tuple[NDArray[np.uint32], WordTable, int]: ...
def renumber(
    ids: NDArray[np.uint32], numbers: NDArray[np.int32]
) -> tuple[NDArray[np.uint32], bool]: ...
