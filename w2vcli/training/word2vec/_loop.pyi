import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels._kernels import Kernels
from w2vcli.training.word2vec._windows import WindowSampler
from w2vcli.training.word2vec.hot_rows import HotRows

class Thread: ...

class Word2VecLoop:
    windows_per_exchange: int
    def __init__(
        self,
        kernels: Kernels,
        sampler: WindowSampler,
        input_table: NDArray[np.float32],
        target_table: NDArray[np.float32],
        dim: int,
        subwords: tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float32]] | None,
        hot: HotRows,
    ) -> None: ...
    def run(self, chunks: NDArray[np.void], counter: NDArray[np.int64]) -> tuple[float, int]: ...
    def buffer_bytes(self, threads: int) -> int: ...
    def start(self) -> Thread: ...
    def train(
        self, thread: Thread, chunks: NDArray[np.void], counter: NDArray[np.int64]
    ) -> None: ...
    def finish(self, thread: Thread) -> tuple[float, int]: ...
