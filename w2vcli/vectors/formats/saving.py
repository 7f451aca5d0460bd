"""Chooses an output's format, and writes it."""

import os
from collections.abc import Callable
from pathlib import Path

from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS, open_output
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.formats import binary, fasttext, projector, safetensors, text
from w2vcli.vectors.formats.writing import Writing

_WRITERS = {
    "binary": binary.write,
    "text": text.write,
    "glove": text.write_glove,
    "fasttext": fasttext.write,
    "safetensors": safetensors.write,
}
_FORMATS = (*_WRITERS, "projector")
_WORD_CHECKS: dict[str, Callable[[bytes], None]] = {
    "binary": binary.check_words,
    "text": text.check_words,
    "glove": text.check_glove_words,
    "fasttext": fasttext.check_words,
    "projector": projector.check_words,
}
_TEXT_NUMBER_BYTES = 9  # trained numbers take 10 to 12 on average, with their separator
_ENDINGS = {".txt": "text", ".vec": "text", ".safetensors": "safetensors", ".tsv": "projector"}
# Whoever asks for one of these expects that format, and not binary under its name.
_OTHER_FORMATS = (".csv", ".json", ".jsonl", ".npy", ".npz", ".parquet", ".pkl", ".pt", ".zip")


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
                f"w2v writes no {ending} files; end the name in {', '.join(_ENDINGS)} or .bin"
            )
        return "text" if is_stdout else _ENDINGS.get(ending, "fasttext" if subwords else "binary")
    if requested not in _FORMATS:
        raise UsageError(f"there is no format {requested!r}; choose from {', '.join(_FORMATS)}")
    if requested == "fasttext" and not subwords:
        raise UsageError("the fasttext format needs a model with subwords; choose binary or text")
    if requested == "projector" and is_stdout:
        raise UsageError("the projector format is two files, so it needs a file name, not `-`")
    return requested


def output_paths(path: StrPath, format: str) -> list[StrPath]:
    """Every file that saving to `path` writes."""
    return [path, projector.metadata_path(path)] if format == "projector" else [path]


def check_words(packed: bytes, format: str) -> None:
    """Fails, naming the word, if `format` cannot hold one of these newline-ended words."""
    if format in _WORD_CHECKS:
        _WORD_CHECKS[format](packed)


def least_size(packed: bytes, dim: int, format: str, buckets: int = 0) -> int:
    """A close lower bound on the uncompressed bytes of these words' trained vectors."""
    count = packed.count(b"\n")
    if format == "fasttext":  # an input and an output row for each word
        return len(packed) + 4 * dim * (2 * count + buckets)
    number_bytes = 4 if format in ("binary", "safetensors") else _TEXT_NUMBER_BYTES
    return len(packed) + number_bytes * dim * count


def save_vectors(
    vectors: Vectors, path: StrPath, format: str | None = None, reporter: Reporter = SILENT
) -> None:
    format = output_format(path, format, vectors.subwords is not None)
    check_words(vectors.index.packed, format)
    with open_output(path) as stream:
        writing = Writing(stream, os.fspath(path), reporter)
        if format == "projector":
            with open_output(words_path := projector.metadata_path(path)) as words:
                projector.write(vectors, writing, Writing(words, str(words_path), reporter))
        else:
            _WRITERS[format](vectors, writing)
