"""Chooses an output's format, and writes it."""

import os
from pathlib import Path

from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS, open_output
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.registry import ENDINGS, FORMATS, WRITERS
from w2vcli.vectors.formats.writer import VectorWriter

# Whoever asks for one of these expects that format, and not binary under its name.
_OTHER_FORMATS = (".csv", ".json", ".jsonl", ".npy", ".npz", ".pkl", ".pt", ".zip")


def output_format(path: StrPath, requested: str | None, subwords: bool = False) -> str:
    """`requested`, else the format that the path's ending stands for.

    `-` gets text. `.bin` and any unknown ending get binary, or fasttext if there are `subwords`.
    """
    is_stdout = os.fspath(path) == "-"
    if requested is None:
        name = Path(os.fspath(path).lower())
        ending = Path(name.stem).suffix if name.suffix in COMPRESSED_ENDINGS else name.suffix
        if ending in _OTHER_FORMATS:
            raise UsageError(
                f"w2v writes no {ending} files; end the name in {', '.join(ENDINGS)} or .bin"
            )
        if is_stdout:
            return "text"
        return ENDINGS.get(ending, "fasttext" if subwords else "binary")
    if requested not in WRITERS:
        raise UsageError(f"there is no format {requested!r}; choose from {', '.join(WRITERS)}")
    if FORMATS[requested].needs_subwords and not subwords:
        raise UsageError(
            f"the {requested} format needs a model with subwords; choose binary or text"
        )
    if FORMATS[requested].second_path and is_stdout:
        raise UsageError(f"the {requested} format is two files, so it needs a file name, not `-`")
    return requested


def output_paths(path: StrPath, format: str) -> list[StrPath]:
    """Every file that saving to `path` writes."""
    second_path = FORMATS[format].second_path
    return [path, second_path(path)] if second_path else [path]


def check_words(packed: bytes, format: str) -> None:
    """Fails, naming the word, if `format` cannot hold one of these newline-ended words."""
    FORMATS[format].check_words(packed)


def least_size(packed: bytes, dim: int, format: str, buckets: int = 0) -> int:
    """A close lower bound on the uncompressed bytes of these words' trained vectors."""
    numbers = FORMATS[format].least_numbers(packed.count(b"\n"), dim, buckets)
    return len(packed) + FORMATS[format].number_bytes * numbers


def save_vectors(
    vectors: Embeddings,
    path: StrPath,
    format: str | None = None,
    reporter: Reporter = SILENT,
    dtype: str = "float32",
    threads: int | None = None,
) -> None:
    format = output_format(path, format, vectors.subwords is not None)
    check_words(vectors.index.packed, format)
    with open_output(path, threads) as stream:
        WRITERS[format](vectors, VectorWriter(stream, os.fspath(path), reporter, dtype))
