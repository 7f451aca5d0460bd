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
from w2vcli.errors import W2VError, option
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.files.outputs import open_output
from w2vcli.training.protocols import Weights
from w2vcli.training.settings import Settings
from w2vcli.training.trainer import Position
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats.tensors import CHECKPOINT_KEY, WORDS, read_tensors, write_tensors
from w2vcli.vectors.record import Record
from w2vcli.vectors.word_index import WordIndex

VERSION = "2"
# Format 1 fixed the names of the tensors that hold the pretrained vectors.
_PRETRAINED_WORDS, _PRETRAINED_VECTORS = "earlier.words", "earlier.vectors"
_PRETRAINED_COUNTS = "earlier.counts"
_TABLE = "table."
_START = f'{{"__metadata__":{{"{CHECKPOINT_KEY}":'.encode()  # after the 8 bytes of a header's size

_FORMAT_1_DEFAULTS = {
    **{"model": "cbow", "dim": 100, "window": 5, "ns_exponent": 0.65, "hs": False, "sample": None},
    **{"epochs": 5, "alpha": None, "seed": 0, "min_count": 5, "max_vocab": None, "x_max": 10.0},
    **{"subwords": False, "min_n": 3, "max_n": 6, "buckets": 2_000_000},
}


@dataclass(frozen=True)
class Checkpoint:
    weights: Weights
    position: Position
    reading: dict[str, Any]  # the options that turned text into tokens
    corpus_digest: str
    pretrained: Vectors | None  # from --init-from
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

    def differences(
        self, settings: Settings, reading: dict[str, Any], pretrained: Vectors | None
    ) -> list[str]:
        """Why a command with these options is not the one that began this run.

        A default that both commands leave alone is no difference, even if it has been retuned.
        """
        own = self.weights.settings
        chosen = sorted({*own.given, *settings.given})
        saved = {name: getattr(own, name) for name in chosen} | self.reading
        wanted = {name: getattr(settings, name) for name in chosen}
        wanted |= dict.fromkeys(self.reading) | reading  # each leaves out what was not given
        found = [
            f"it has {option(name, saved.get(name))} where this run has {option(name, value)}"
            for name, value in wanted.items()
            if saved.get(name) != value
        ]
        if not _same_vectors(self.pretrained, pretrained):
            found.append(f"its {option('init_from')} vectors differ from this run's")
        return found

    def _tensors(self) -> dict[str, NDArray[Any]]:
        vocabulary = self.weights.vocabulary
        tensors: dict[str, NDArray[Any]] = {
            WORDS: np.frombuffer(vocabulary.spellings, np.uint8),
            "counts": vocabulary.counts,
            **{_TABLE + name: table for name, table in self.weights.tables.items()},
        }
        if self.pretrained:
            tensors[_PRETRAINED_WORDS] = np.frombuffer(self.pretrained.index.packed, np.uint8)
            tensors[_PRETRAINED_VECTORS] = np.ascontiguousarray(self.pretrained.matrix)
            if (counts := self.pretrained.counts) is not None:
                tensors[_PRETRAINED_COUNTS] = np.ascontiguousarray(counts, np.int64)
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
    if version not in ("1", VERSION):
        raise W2VError(f"{path} is a checkpoint of format {version}; it needs a newer w2v")
    if CHECKPOINT_KEY not in metadata or metadata.get("crc32") != _checksum(text, tensors):
        raise W2VError(f"{damaged}\nits checksum does not match")
    try:
        return _from_parts(json.loads(text), tensors, version)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise W2VError(f"{damaged}\nit is not of format {version}, as it says") from error


def _from_parts(
    state: dict[str, Any], tensors: dict[str, NDArray[Any]], version: str
) -> Checkpoint:
    if (version == "1") == ("given" in state["settings"]):
        raise ValueError("the format's number, which the checksum leaves out, was changed")
    weights = Weights(
        _format_1_settings(state["settings"]) if version == "1" else Settings(**state["settings"]),
        Vocabulary(tensors[WORDS].tobytes(), tensors["counts"]),
        state["tokens"],
        {name.removeprefix(_TABLE): t for name, t in tensors.items() if name.startswith(_TABLE)},
    )
    pretrained = None
    if _PRETRAINED_WORDS in tensors:
        index = WordIndex(tensors[_PRETRAINED_WORDS].tobytes())
        record = Record(counts=tensors.get(_PRETRAINED_COUNTS))
        pretrained = Vectors(index, tensors[_PRETRAINED_VECTORS], record=record)
    position = Position(**state["position"])
    return Checkpoint(
        weights,
        position,
        state["reading"],
        state["corpus_digest"],
        pretrained,
        state["is_finished"],
    )


def describe_checkpoint(path: StrPath) -> dict[str, Any]:
    """What `w2v info` shows. A damaged checkpoint is an error."""
    checkpoint = load_checkpoint(path)
    weights, reading = checkpoint.weights, checkpoint.reading
    return {
        "file": os.fspath(path),
        "format": "checkpoint",
        "words": len(weights.vocabulary),
        "dim": weights.settings.dim,
        "finished": checkpoint.is_finished,
        "epochs_done": checkpoint.position.epoch,
        "is_update": checkpoint.pretrained is not None,
        "tokens": weights.tokens,
        "lowercase": reading["lowercase"],
        "tokenize": reading["tokenize"],
        "events": weights.settings.recipe == "items",
        "settings": asdict(weights.settings),
        "corpus_hash": checkpoint.corpus_digest,
        "defects": [],
        "loads": True,
    }


def _format_1_settings(stored: dict[str, Any]) -> Settings:
    """Format 1 does not say which settings were given, so any that is not a default counts."""
    stored = {name: value for name, value in stored.items() if name != "classic"}
    defaults = _FORMAT_1_DEFAULTS | {"negative": 0 if stored["hs"] else 5}
    given = tuple(name for name, value in stored.items() if value != defaults[name])
    return Settings(**stored, positions=False, recipe="format 1", given=given)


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
    """The header's bytes from the name of the flag to the end of the checksum."""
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
