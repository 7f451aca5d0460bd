"""TensorBoard's embedding projector: a TSV of numbers, and a second file of the words."""

import re
from pathlib import Path

from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS, open_output
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats._codecs import format_lines
from w2vcli.vectors.formats.writer import VectorWriter, refuse_words, unwritable
from w2vcli.words import decode

# JavaScript's trim() strips a byte order mark as well as Unicode's white space.
_BLANK_LINE = re.compile(r"^((?:[^\S\n]|\ufeff)*)\n", re.MULTILINE)


def metadata_path(path: StrPath) -> Path:
    """`a.metadata.tsv` for `a.tsv`, and `a.metadata.tsv.gz` for `a.tsv.gz`."""
    path = Path(path)
    compression = path.suffix if path.suffix.lower() in COMPRESSED_ENDINGS else ""
    stem = Path(path.name.removesuffix(compression)).stem
    return path.with_name(f"{stem}.metadata.tsv{compression}")


def check_words(packed: bytes) -> None:
    """The projector would take a tab for a second column, and skip a blank line."""
    refuse_words(packed, b"\t", "projector", "holds a tab")
    if blank := _BLANK_LINE.search(decode(packed)):
        raise unwritable(blank[1], "projector", f"is only white space ({blank[1]!a})")


def write(vectors: Embeddings, writer: VectorWriter) -> None:
    with open_output(metadata_path(writer.name)) as metadata:
        metadata.write(vectors.index.packed)
        metadata.flush()
        writer.write_vectors(vectors, lambda _, matrix: format_lines(None, matrix, ord("\t")))
        writer.stream.flush()  # a full disk must show before either file takes its name
