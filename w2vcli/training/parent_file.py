"""What --init-from names: a vector file, a checkpoint or, in Python, `Vectors`."""

import hashlib
import io
from typing import IO, Any, cast

from w2vcli.files.inputs import StrPath, input_name
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.streams import is_stored_file
from w2vcli.training.checkpoint import is_checkpoint, load_checkpoint
from w2vcli.training.result import Origin, final_vectors
from w2vcli.training.update.overlap import Overlap
from w2vcli.training.update.parent import Parent
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.damage import require_finite
from w2vcli.vectors.formats import safetensors
from w2vcli.vectors.formats.writer import VectorWriter


def load_parent(source: StrPath | Vectors, reporter: Reporter) -> Parent:
    if isinstance(source, Vectors):
        parent = Parent(source, "init_from")
    elif is_stored_file(source) and is_checkpoint(source):
        parent = Parent(_finished_checkpoint(source), input_name(source))
    else:
        parent = Parent(load_vectors(source, reporter), input_name(source))
    require_finite(parent.vectors, parent.name)
    return parent


def _finished_checkpoint(path: StrPath) -> Vectors:
    checkpoint = load_checkpoint(path)
    reading, weights = checkpoint.reading, checkpoint.weights
    origin = Origin(reading["lowercase"], reading["tokenize"], checkpoint.corpus_digest)
    overlap = None
    if checkpoint.parent:
        overlap = Overlap(weights.vocabulary, Parent(checkpoint.parent, input_name(path)))
    return final_vectors(weights, overlap, origin, checkpoint.pairs, checkpoint.is_trained)


def parent_hash(source: StrPath | Vectors, parent: Parent) -> str:
    """The SHA-256 of the file or, if there is none, of the safetensors file that it would make."""
    if not isinstance(source, Vectors) and is_stored_file(source):
        with open(source, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    sink = _Hashing()
    safetensors.write(parent.vectors, VectorWriter(cast(IO[bytes], sink), parent.name, SILENT))
    return sink.digest.hexdigest()


class _Hashing(io.RawIOBase):
    def __init__(self) -> None:
        self.digest = hashlib.sha256()

    def write(self, data: Any) -> int:
        self.digest.update(data)
        return len(data)
