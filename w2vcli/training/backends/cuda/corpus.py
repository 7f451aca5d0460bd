"""The encoded corpus on the GPU: all of it if it fits, or else the chunks about to be trained."""

from collections.abc import Iterator
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.training.schedule import Chunks

# As `Task` in word2vec.cu.
TASK = np.dtype(
    [
        *[("first", "i8"), ("seed", "u8")],
        *[(name, "i4") for name in ("start", "stop", "size")],
        *[(name, "f4") for name in ("first_rate", "last_rate", "unused")],
    ]
)
_UPLOAD_TOKENS = 16 << 20


class DeviceCorpus:
    def __init__(self, cupy: ModuleType, corpus: EncodedCorpus, margin: int, room: int) -> None:
        """`room` is in bytes, and must hold any one chunk with its margins."""
        self._corpus, self._margin = corpus, margin
        self.tokens = cupy.empty(min(len(corpus), room // 4), np.uint32)
        if len(self.tokens) == len(corpus):
            for start in range(0, len(corpus), _UPLOAD_TOKENS):
                self._upload(start, start, _UPLOAD_TOKENS)

    def load(self, chunks: Chunks) -> Iterator[NDArray[np.void]]:
        """The chunks as lists of tasks. `tokens` serves each list until the next is asked for."""
        tasks = np.zeros(len(chunks), TASK)
        for name in ("seed", "first_rate", "last_rate"):
            tasks[name] = chunks[name]
        tasks["first"] = first = np.maximum(chunks["start"] - self._margin, 0)
        tasks["start"], tasks["stop"] = chunks["start"] - first, chunks["stop"] - first
        tasks["size"] = np.minimum(chunks["stop"] + self._margin, len(self._corpus)) - first
        if len(self.tokens) == len(self._corpus):
            yield tasks
            return
        longest = int(tasks["size"].max())
        fitting = len(self.tokens) // longest
        for start in range(0, len(tasks), fitting):
            piece = tasks[start : start + fitting]
            places = longest * np.arange(len(piece))
            for place, task in zip(places.tolist(), piece, strict=True):
                self._upload(place, int(task["first"]), int(task["size"]))
            piece["first"] = places
            yield piece

    def _upload(self, place: int, start: int, size: int) -> None:
        tokens = self._corpus.read(start, start + size)
        self.tokens[place : place + len(tokens)].set(tokens)
