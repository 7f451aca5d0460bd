import numpy as np
from numpy.typing import NDArray

from w2vcli.words.counter import WordCounter

def split_tokens(text: bytes) -> tuple[NDArray[np.uint32], WordCounter, int]: ...
def renumber(
    ids: NDArray[np.uint32], numbers: NDArray[np.int32]
) -> tuple[NDArray[np.uint32], bool]: ...
