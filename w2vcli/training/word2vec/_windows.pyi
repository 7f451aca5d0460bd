import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus

NOISE_USES: int

class WindowSampler:
    piece_tokens: int
    margin: int  # tokens on each side of a chunk that its windows can reach
    def __init__(
        self,
        corpus: EncodedCorpus,
        window: int,
        keep: NDArray[np.uint32],
        negative: int,
        noise: NDArray[np.void] | None,
        huffman: tuple[NDArray[np.int64], NDArray[np.uint32]] | None,
        piece_tokens: int = ...,
    ) -> None: ...
    def examples(
        self, start: int, stop: int, seed: int
    ) -> list[tuple[list[int], int, list[int], list[int]]]: ...
