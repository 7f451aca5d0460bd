import numpy as np
from numpy.typing import NDArray

class WordIndex:
    packed: bytes
    """Each word's bytes, followed by a newline."""
    first_rows: NDArray[np.int32]
    """For each row, the first row that holds the same word."""

    def __init__(self, packed: bytes) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, row: int) -> str: ...
    def find(self, word: str) -> int | None:
        """The first row that holds `word`."""
    def find_all(self, packed: bytes) -> NDArray[np.int64]:
        """The row of each of the packed words, or -1. Threads may call this at once."""
    def pack(self, rows: NDArray[np.int64]) -> bytes:
        """The words of `rows`, packed."""
    def spelt_like(self, word: str, edits: int, limit: int) -> list[int]:
        """The first `limit` rows whose words are at most `edits` typing slips from `word`."""
