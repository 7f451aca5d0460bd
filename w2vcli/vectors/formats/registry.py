"""The table of vector formats. A new format is a module in this folder and a row here."""

from collections.abc import Callable
from dataclasses import dataclass

from w2vcli.files.inputs import StrPath
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats import binary, fasttext, parquet, projector, safetensors, tables, text
from w2vcli.vectors.formats.reader import VectorReader
from w2vcli.vectors.formats.writer import VectorWriter

_TEXT_NUMBER_BYTES = 9  # trained numbers take 10 to 12 on average, with their separator


@dataclass(frozen=True)
class Format:
    read: Callable[[VectorReader], Embeddings] | None = None
    write: Callable[[Embeddings, VectorWriter], None] | None = None
    # Whether a file's first bytes mark it as this format. recognition.py tells the rest apart.
    has_signature: Callable[[bytes], bool] = lambda head: False
    # The endings of an output's name that choose this format.
    endings: tuple[str, ...] = ()
    # Fails if the format cannot hold one of these packed words.
    check_words: Callable[[bytes], None] = lambda packed: None
    needs_subwords: bool = False
    keeps_record: bool = False
    dtypes: tuple[str, ...] = ("float32",)
    # Where the words go, if they are not in the same file as the numbers.
    second_path: Callable[[StrPath], StrPath] | None = None
    # These two give a lower bound on a file's size, to check for room before training.
    number_bytes: int = 4
    least_numbers: Callable[[int, int, int], int] = lambda words, dim, buckets: words * dim


FORMATS = {
    "binary": Format(binary.read, binary.write, check_words=binary.check_words),
    "text": Format(
        text.read,
        text.write,
        endings=(".txt", ".vec"),
        check_words=text.check_words,
        number_bytes=_TEXT_NUMBER_BYTES,
    ),
    "glove": Format(
        tables.read_glove,
        text.write_glove,
        check_words=text.check_glove_words,
        number_bytes=_TEXT_NUMBER_BYTES,
    ),
    "csv": Format(tables.read),
    "fasttext": Format(
        fasttext.read,
        fasttext.write,
        has_signature=fasttext.has_signature,
        check_words=fasttext.check_words,
        needs_subwords=True,
        least_numbers=fasttext.least_numbers,
    ),
    "safetensors": Format(
        safetensors.read,
        safetensors.write,
        has_signature=safetensors.has_signature,
        endings=(".safetensors",),
        keeps_record=True,
        dtypes=("float32", "float16"),
    ),
    "parquet": Format(
        parquet.read,
        parquet.write,
        has_signature=parquet.has_signature,
        endings=(".parquet",),
        check_words=parquet.check_words,
    ),
    "projector": Format(
        write=projector.write,
        endings=(".tsv",),
        check_words=projector.check_words,
        second_path=projector.metadata_path,
        number_bytes=_TEXT_NUMBER_BYTES,
    ),
}

READERS = {name: format.read for name, format in FORMATS.items() if format.read}
WRITERS = {name: format.write for name, format in FORMATS.items() if format.write}
ENDINGS = {ending: name for name, format in FORMATS.items() for ending in format.endings}
