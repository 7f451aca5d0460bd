"""The whole state of a run, as a safetensors file; docs/cron.md describes it."""

import json
import mmap
import os
import zlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.files.outputs import open_output
from w2vcli.training.protocols import Weights
from w2vcli.training.settings import Settings, describe_setting
from w2vcli.training.trainer import Position
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats.tensors import CHECKPOINT_KEY, WORDS, read_tensors, write_tensors
from w2vcli.vectors.word_index import WordIndex

VERSION = "1"
_TABLE = "table."
_START = f'{{"__metadata__":{{"{CHECKPOINT_KEY}":'.encode()  # after the 8 bytes of a header's size


@dataclass(frozen=True)
class Checkpoint:
    weights: Weights
    position: Position
    reading: dict[str, Any]  # the options that turned text into tokens
    corpus_digest: str
    earlier: Vectors | None  # from --init-from
    is_finished: bool = False  # its run wrote every output

    def save(self, path: StrPath) -> None:
        tensors = self._tensors()
        state = json.dumps(
            {
                "settings": asdict(self.weights.settings),
                "tokens": self.weights.tokens,
                "position": asdict(self.position),
                "reading": self.reading,
                "corpus_digest": self.corpus_digest,
                "is_finished": self.is_finished,
            }
        )
        metadata = {CHECKPOINT_KEY: VERSION, "state": state, "crc32": _checksum(state, tensors)}
        with open_output(path) as stream:
            write_tensors(stream, tensors, metadata)

    def least_size(self) -> int:
        return sum(tensor.nbytes for tensor in self._tensors().values())

    def differences(self, run: "Checkpoint") -> list[str]:
        """Why `run`, the state of a run about to start, cannot continue from this checkpoint."""
        saved, wanted = (asdict(c.weights.settings) | c.reading for c in (self, run))
        found = [
            f"it has {describe_setting(name, saved.get(name))} where this run has "
            f"{describe_setting(name, value)}"
            for name, value in wanted.items()
            if saved.get(name) != value
        ]
        if not _same_vectors(self.earlier, run.earlier):
            found.append("its --init-from vectors differ from this run's")
        if not found and self.corpus_digest != run.corpus_digest:
            sizes = [
                f"{c.weights.tokens:,} tokens, {len(c.weights.vocabulary):,} words"
                for c in (self, run)
            ]
            found.append(f"its corpus ({sizes[0]}) is another text than this one ({sizes[1]})")
        return found

    def _tensors(self) -> dict[str, NDArray[Any]]:
        vocabulary = self.weights.vocabulary
        tensors: dict[str, NDArray[Any]] = {
            WORDS: np.frombuffer(vocabulary.spellings, np.uint8),
            "counts": vocabulary.counts,
            **{_TABLE + name: table for name, table in self.weights.tables.items()},
        }
        if self.earlier:
            tensors["earlier.words"] = np.frombuffer(self.earlier.index.packed, np.uint8)
            tensors["earlier.vectors"] = np.ascontiguousarray(self.earlier.matrix)
        return tensors


def is_checkpoint(path: StrPath) -> bool:
    """True of a damaged one too, so long as its first bytes are there."""
    with open_input(path) as file:
        return os.pread(file.fileno(), len(_START), 8) == _START


def load_checkpoint(path: StrPath) -> Checkpoint:
    """Its tables are a private mapping of the file: changing them leaves the file alone."""
    damaged = f"{path} is damaged, or is not a w2v checkpoint"
    try:
        tensors, metadata = read_tensors(_map(path), "the file")
    except W2VError as error:
        raise W2VError(f"{damaged}\n{error}") from error
    version, text = metadata.get(CHECKPOINT_KEY, VERSION), str(metadata.get("state"))
    if version != VERSION:
        raise W2VError(f"{path} is a checkpoint of format {version}; it needs a newer w2v")
    if CHECKPOINT_KEY not in metadata or metadata.get("crc32") != _checksum(text, tensors):
        raise W2VError(f"{damaged}\nits checksum does not match")
    state = json.loads(text)
    weights = Weights(
        Settings(**state["settings"]),
        Vocabulary(tensors[WORDS].tobytes(), tensors["counts"]),
        state["tokens"],
        {name.removeprefix(_TABLE): t for name, t in tensors.items() if name.startswith(_TABLE)},
    )
    earlier = None
    if "earlier.words" in tensors:
        earlier = Vectors(WordIndex(tensors["earlier.words"].tobytes()), tensors["earlier.vectors"])
    position = Position(**state["position"])
    return Checkpoint(
        weights, position, state["reading"], state["corpus_digest"], earlier, state["is_finished"]
    )


def mark_finished(path: StrPath) -> None:
    """Overwrites only the flag and the checksum, which are neighbours, so it needs no room."""
    data = _map(path)
    tensors, metadata = read_tensors(data, str(path))
    state = metadata["state"]
    finished = state.replace('"is_finished": false', '"is_finished":  true')  # of the same length
    old = _flag_and_checksum(state, metadata["crc32"])
    new = _flag_and_checksum(finished, _checksum(finished, tensors))
    header = bytes(data[: 8 + int.from_bytes(data[:8], "little")])
    with open(path, "r+b", buffering=0) as file:
        os.pwrite(file.fileno(), new, header.index(old))
        os.fsync(file.fileno())


def _flag_and_checksum(state: str, checksum: str) -> bytes:
    """As the header spells them, from the flag's name on."""
    text = json.dumps({"state": state, "crc32": checksum}, separators=(",", ":"))
    return text[text.rindex("is_finished") : -1].encode()


def _map(path: StrPath) -> memoryview:
    with open_input(path) as file:
        if not file.size:
            return memoryview(b"")
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))


def _checksum(state: str, tensors: dict[str, NDArray[Any]]) -> str:
    crc = zlib.crc32(json.dumps(state).encode())
    for name, tensor in sorted(tensors.items()):
        crc = zlib.crc32(json.dumps([name, tensor.dtype.str, tensor.shape]).encode(), crc)
        crc = zlib.crc32(tensor.data, crc)
    return f"{crc:08x}"


def _same_vectors(first: Vectors | None, second: Vectors | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.words == second.words and np.array_equal(first.matrix, second.matrix)
