import numpy as np
from numpy.typing import NDArray

def scan_records(
    data: bytes | memoryview, terminator: int, value_bytes: int, limit: int
) -> tuple[bytes, NDArray[np.int64], int, bool]:
    """Finds up to `limit` whole records: a word, `terminator`, then `value_bytes` of values.

    Returns their words, the offsets of their values, the bytes used, and whether the scan
    stopped at a word that holds a newline.
    """

def gather(data: bytes | memoryview, offsets: NDArray[np.int64], size: int) -> NDArray[np.uint8]:
    """The `size` bytes at each offset, as a row."""

def parse_lines(text: bytes, dim: int) -> tuple[bytes, NDArray[np.float32], int, list[int]]:
    """The words and numbers of the good lines, the count of lines, and which ones are bad."""

def format_lines(packed: bytes | None, matrix: NDArray[np.float32], gap: int) -> memoryview:
    """A line for each row: its word, if any, then the shortest numbers that read back exactly."""

def format_records(
    packed: bytes, terminator: int, values: NDArray[np.uint8], newline: bool
) -> memoryview:
    """For each word: the word, `terminator`, its row of `values`, and perhaps a newline."""
