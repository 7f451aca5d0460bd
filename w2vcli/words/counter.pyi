import numpy as np
from numpy.typing import NDArray

from w2vcli.words.index import WordIndex

class WordCounter(WordIndex):
    def __init__(self, room: int = 0) -> None: ...
    @property
    def packed_bytes(self) -> int:
        """The length of `packed`, without making that copy."""
    def add(
        self, packed: bytes, counts: NDArray[np.int64], part: int = 0, parts: int = 1
    ) -> NDArray[np.int32]:
        """Counts those words whose hash is `part` modulo `parts`, a power of two.

        Returns their rows, and -1 for the others.
        """
    def counts(self) -> NDArray[np.int64]: ...
