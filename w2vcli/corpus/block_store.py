"""Keeps token blocks, so that the text is read once however many passes follow."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.tokens import TokenBlock
from w2vcli.files.scratch import ScratchFile


class _Stored(NamedTuple):
    offset: int  # of the counts; the packed words and then the ids follow
    words: int
    packed_bytes: int
    ids: int


class BlockStore:
    def __init__(self, blocks: Iterable[TokenBlock], scratch: ScratchFile) -> None:
        self._scratch = scratch
        self._stored: list[_Stored] = []
        self.tokens = 0
        for block in blocks:
            offset = scratch.append(block.counts)
            scratch.append(block.packed)
            scratch.append(block.ids)
            sizes = len(block.counts), len(block.packed), len(block.ids)
            self._stored.append(_Stored(offset, *sizes))
            self.tokens += int(block.counts.sum())

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: int) -> TokenBlock:
        offset, words, packed_bytes, ids = self._stored[index]
        start = offset + 8 * words + packed_bytes
        return TokenBlock(self._scratch.read_array(start, ids, np.uint32), *self.words(index))

    def words(self, index: int) -> tuple[bytes, NDArray[np.int64]]:
        """A block's packed words and counts, without reading its ids."""
        offset, words, packed_bytes, _ = self._stored[index]
        counts = self._scratch.read_array(offset, words, np.int64)
        return self._scratch.read(offset + 8 * words, packed_bytes), counts
