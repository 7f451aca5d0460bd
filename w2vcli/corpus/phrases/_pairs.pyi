import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.tokens import TokenBlock

class PairLister:
    def __init__(self, across_lines: bool) -> None: ...
    def pairs(self, ids: NDArray[np.uint32], numbers: NDArray[np.int32]) -> NDArray[np.uint64]:
        """The adjacent pairs of `numbers[ids]`, without those that hold a -1."""

class PairJoiner:
    @property
    def joins(self) -> int: ...
    def __init__(self, pairs: NDArray[np.uint64], indent: bool) -> None: ...
    def join(self, block: TokenBlock, numbers: NDArray[np.int32]) -> bytes:
        """The block's text, with `_` inside the given pairs, taken greedily from the left.

        Each word comes with the space or `_` before it. `indent` starts lines with a space too.
        """
