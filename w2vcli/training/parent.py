"""What --init-from names: a vector file, a checkpoint or, in Python, `Vectors`."""

import hashlib
import io
import os
from typing import IO, Any, cast

from w2vcli.files.inputs import StrPath, input_name
from w2vcli.reporting import SILENT, Reporter
from w2vcli.training.checkpoint import is_checkpoint, load_checkpoint
from w2vcli.training.overlap import Overlap
from w2vcli.training.result import Origin, final_vectors
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.formats import safetensors
from w2vcli.vectors.formats.writer import VectorWriter

Parent = StrPath | Vectors  # what an update starts from


def parent_name(parent: Parent) -> str:
    return "init_from" if isinstance(parent, Vectors) else input_name(parent)


def load_pretrained(parent: Parent, reporter: Reporter) -> Vectors:
    if isinstance(parent, Vectors):
        return parent
    if not (os.path.isfile(parent) and is_checkpoint(parent)):
        return load_vectors(parent, reporter)
    checkpoint = load_checkpoint(parent)
    reading = checkpoint.reading
    origin = Origin(reading["lowercase"], reading["tokenize"], checkpoint.corpus_digest)
    weights, pretrained = checkpoint.weights, checkpoint.pretrained
    overlap = Overlap(weights.vocabulary, pretrained, weights.settings) if pretrained else None
    return final_vectors(weights, overlap, origin)


def parent_hash(parent: Parent, pretrained: Vectors) -> str:
    """The SHA-256 of the file or, if there is none, of the safetensors file that it would make."""
    if not isinstance(parent, Vectors) and os.fspath(parent) != "-" and os.path.isfile(parent):
        with open(parent, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    sink = _Hashing()
    safetensors.write(pretrained, VectorWriter(cast(IO[bytes], sink), parent_name(parent), SILENT))
    return sink.digest.hexdigest()


class _Hashing(io.RawIOBase):
    def __init__(self) -> None:
        self.digest = hashlib.sha256()

    def write(self, data: Any) -> int:
        self.digest.update(data)
        return len(data)
