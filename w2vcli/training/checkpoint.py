"""The whole state of a run, as a safetensors file; docs/cron.md describes it."""

import json
import os
import zlib
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError, option
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.files.outputs import open_output
from w2vcli.system.files import read_at
from w2vcli.system.mapping import map_privately
from w2vcli.training.choices import DEFAULTS
from w2vcli.training.migration import OLD_VERSIONS, migrate
from w2vcli.training.plan import Plan
from w2vcli.training.protocols import Weights
from w2vcli.training.recipe import Recipe
from w2vcli.training.trainer import Position
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import safetensors
from w2vcli.vectors.formats.tensors import CHECKPOINT_KEY, WORDS, read_tensors, write_tensors
from w2vcli.vectors.pairs import NAMES as PAIR_NAMES
from w2vcli.vectors.pairs import Pairs

VERSION = "3"
_PARENT, _TABLE, _IS_TRAINED = "parent", "table.", "is_trained"
_START = f'{{"__metadata__":{{"{CHECKPOINT_KEY}":'.encode()  # after the 8 bytes of a header's size


@dataclass(frozen=True)
class Checkpoint:
    weights: Weights
    position: Position
    reading: dict[str, Any]  # the options that turned text into tokens
    corpus_digest: str
    parent_file: memoryview | None  # an update's parent, whole, as a safetensors file
    is_finished: bool = False  # its run wrote every output
    pairs: Pairs | None = None  # of an event log, as the finished model will have them
    is_trained: NDArray[np.bool_] | None = None  # which words the text has beside another

    @cached_property
    def parent(self) -> Vectors | None:
        if self.parent_file is None:
            return None
        model = safetensors.from_bytes(self.parent_file, "the checkpoint's parent")
        return Vectors(model.index, model.rows, model.subwords, model.record)

    def save(self, path: StrPath) -> None:
        tensors = self._tensors()
        state = json.dumps(
            {
                "plan": asdict(self.weights.plan),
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

    def differences(self, plan: Plan, reading: dict[str, Any], parent: Vectors | None) -> list[str]:
        """Why a command that would begin this plan is not the one that began the saved run.

        A default that both commands leave alone is no difference, even if it has been retuned.
        """
        own = self.weights.plan
        chosen = sorted(own.given | plan.given)
        saved = {name: getattr(own, name) for name in chosen} | self.reading
        wanted = {name: getattr(plan, name) for name in chosen}
        wanted |= dict.fromkeys(self.reading) | reading  # each leaves out what was not given
        wanted.pop("unit", None)  # where it matters, the corpus's digest differs
        found = [
            f"it has {option(name, saved.get(name))} where this run has {option(name, value)}"
            for name, value in wanted.items()
            if saved.get(name) != value
        ]
        if not _same_vectors(self.parent, parent):
            found.append(f"its {option('init_from')} vectors differ from this run's")
        return found

    def _tensors(self) -> dict[str, NDArray[Any]]:
        vocabulary = self.weights.vocabulary
        tensors: dict[str, NDArray[Any]] = {
            WORDS: np.frombuffer(vocabulary.packed, np.uint8),
            "counts": vocabulary.counts,
            **{_TABLE + name: table for name, table in self.weights.tables.items()},
        }
        if self.pairs:
            tensors |= self.pairs.arrays()
        if self.is_trained is not None and not self.is_trained.all():
            tensors[_IS_TRAINED] = self.is_trained.view(np.uint8)
        if self.parent_file is not None:
            tensors[_PARENT] = np.frombuffer(self.parent_file, np.uint8)
        return tensors


def is_checkpoint(path: StrPath) -> bool:
    """True of a damaged one too, so long as its first bytes are there."""
    with open_input(path) as file:
        return read_at(file.fileno(), 8, len(_START)) == _START


def load_checkpoint(path: StrPath) -> Checkpoint:
    """Its tables are a private mapping of the file: changing them leaves the file alone."""
    damaged = f"{path} is damaged, or is not a w2v checkpoint"
    try:
        tensors, metadata = read_tensors(_map(path), "the file")
    except W2VError as error:
        raise W2VError(f"{damaged}\n{error}") from error
    version, text = metadata.get(CHECKPOINT_KEY, VERSION), str(metadata.get("state"))
    if version not in (*OLD_VERSIONS, VERSION):
        raise W2VError(f"{path} is a checkpoint of format {version}; it needs a newer w2v")
    if CHECKPOINT_KEY not in metadata or metadata.get("crc32") != _checksum(text, tensors):
        raise W2VError(f"{damaged}\nits checksum does not match")
    try:
        state = json.loads(text)
        if version != VERSION:
            state, tensors = migrate(version, state, tensors)
        return _from_parts(state, tensors)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise W2VError(f"{damaged}\nit is not of format {version}, as it says") from error


def _from_parts(state: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> Checkpoint:
    plan = DEFAULTS | state["plan"]  # a setting that is newer than the file has its default
    weights = Weights(
        Plan(**plan | {"recipe": Recipe(**plan["recipe"])}),
        Vocabulary(tensors[WORDS].tobytes(), tensors["counts"]),
        state["tokens"],
        {name.removeprefix(_TABLE): t for name, t in tensors.items() if name.startswith(_TABLE)},
    )
    return Checkpoint(
        weights,
        Position(**state["position"]),
        state["reading"],
        state["corpus_digest"],
        tensors[_PARENT].data if _PARENT in tensors else None,
        state["is_finished"],
        Pairs.from_arrays(tensors) if tensors.keys() & PAIR_NAMES else None,
        tensors[_IS_TRAINED] != 0 if _IS_TRAINED in tensors else None,
    )


def describe_checkpoint(path: StrPath) -> dict[str, Any]:
    """What `w2v info` shows. A damaged checkpoint is an error."""
    checkpoint = load_checkpoint(path)
    weights, reading = checkpoint.weights, checkpoint.reading
    return {
        "file": os.fspath(path),
        "format": "checkpoint",
        "words": len(weights.vocabulary),
        "dim": weights.plan.dim,
        "finished": checkpoint.is_finished,
        "epochs_done": checkpoint.position.epoch,
        "is_update": weights.plan.is_update,
        "tokens": weights.tokens,
        "lowercase": reading["lowercase"],
        "tokenize": reading["tokenize"],
        "events": weights.plan.is_for_events,
        "settings": weights.plan.facts(),
        "corpus_hash": checkpoint.corpus_digest,
        "defects": [],
        "loads": True,
    }


def _map(path: StrPath) -> memoryview:
    with open_input(path) as file:
        return map_privately(file.fileno()) if file.size else memoryview(b"")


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
