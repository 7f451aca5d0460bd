"""TensorBoard's embedding projector: a TSV of numbers, and a second file of the words."""

from pathlib import Path

from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.formats._codecs import format_lines
from w2vcli.vectors.formats.writing import Writing, refuse_words


def metadata_path(path: StrPath) -> Path:
    """`a.metadata.tsv` for `a.tsv`, and `a.metadata.tsv.gz` for `a.tsv.gz`."""
    path = Path(path)
    compression = path.suffix if path.suffix.lower() in COMPRESSED_ENDINGS else ""
    stem = Path(path.name.removesuffix(compression)).stem
    return path.with_name(f"{stem}.metadata.tsv{compression}")


def write(vectors: Vectors, writing: Writing, metadata: Writing) -> None:
    # The projector would take a tab for a second column, and skip a blank line.
    refuse_words(vectors, rb"\t|^[ \r]*\n", "projector", "is blank or holds a tab")
    metadata.stream.write(vectors.index.packed)
    metadata.stream.flush()
    writing.write_rows(vectors.rows, lambda _, matrix: format_lines(None, matrix, ord("\t")))
    writing.stream.flush()
