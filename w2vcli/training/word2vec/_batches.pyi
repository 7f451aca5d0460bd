import numpy as np
from numpy.typing import NDArray

from w2vcli.training.word2vec._cbow import CbowLoop

class CbowBatches:
    def __init__(
        self,
        loop: CbowLoop,
        batch_chunks: int,
        shards: int,
        pieces: int,
        owners: int,
        may_spin: bool,
    ) -> None: ...
    def buffer_bytes(self, threads: int) -> int: ...
    def run(self, chunks: NDArray[np.void], counter: NDArray[np.int64]) -> tuple[float, int]: ...
