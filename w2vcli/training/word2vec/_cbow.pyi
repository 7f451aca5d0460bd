from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.word2vec._loop import Thread, Word2VecLoop
from w2vcli.training.word2vec.context import Context

def score_shift(negative: int) -> float: ...

class CbowLoop(Word2VecLoop):
    def __init__(self, *shared: Any, context: Context, decays: NDArray[np.float32]) -> None: ...
    def last_draws(self, thread: Thread) -> tuple[list[int], list[int], range, int, list[int]]: ...
