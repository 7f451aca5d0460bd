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

    @property
    def count_type(self) -> type[np.unsignedinteger]:
        return np.min_scalar_type(self.ids).type

    @property
    def id_type(self) -> type[np.unsignedinteger]:
        """Each id is stored plus one, which makes LINE_END 0. Those of prose take two bytes."""
        return np.min_scalar_type(self.words).type


class BlockStore:
    def __init__(self, blocks: Iterable[TokenBlock], scratch: ScratchFile) -> None:
        self._scratch = scratch
        self._stored: list[_Stored] = []
        self.tokens = 0
        for block in blocks:
            stored = _Stored(scratch.size, len(block.counts), len(block.packed), len(block.ids))
            scratch.append(block.counts.astype(stored.count_type))
            scratch.append(block.packed)
            scratch.append(np.add(block.ids, 1, dtype=stored.id_type, casting="unsafe"))
            self._stored.append(stored)
            self.tokens += int(block.counts.sum())

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: int) -> TokenBlock:
        stored = self._stored[index]
        start = stored.offset + stored.words * stored.count_type().nbytes + stored.packed_bytes
        ids = self._scratch.read_array(start, stored.ids, stored.id_type)
        return TokenBlock(np.subtract(ids, 1, dtype=np.uint32), *self.words(index))

    def words(self, index: int) -> tuple[bytes, NDArray[np.int64]]:
        """A block's packed words and counts, without reading its ids."""
        stored = self._stored[index]
        counts = self._scratch.read_array(stored.offset, stored.words, stored.count_type)
        packed = self._scratch.read(stored.offset + counts.nbytes, stored.packed_bytes)
        return packed, counts.astype(np.int64)
