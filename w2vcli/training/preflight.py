"""Refuses, once the vocabulary is known, a run whose results could not be written."""

from pathlib import Path

import numpy as np

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS
from w2vcli.training.result import keeps_tables
from w2vcli.training.settings import Settings
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import check_words, least_size, output_format
from w2vcli.vectors.formats.registry import FORMATS

_LEAST_BYTES_A_NUMBER = 1.5  # trained numbers are too random for any compressor to go below


def check_vectors(
    path: StrPath,
    format: str | None,
    vocabulary: Vocabulary,
    settings: Settings,
    pretrained: Vectors | None,
) -> int:
    """Refuses a word that the format cannot hold. Returns the least size of the file."""
    format = output_format(path, format, settings.subwords)
    words = _all_words(vocabulary, pretrained)
    check_words(words, format)
    if _is_compressed(path):
        return int(_LEAST_BYTES_A_NUMBER * len(vocabulary) * settings.dim)
    dim = settings.dim
    if FORMATS[format].keeps_record and (settings.subwords or keeps_tables(settings, pretrained)):
        dim *= 3  # two tables lie beside the vectors
    return least_size(words, dim, format, settings.buckets if settings.subwords else 0)


def least_vocabulary_size(path: StrPath, vocabulary: Vocabulary) -> int:
    return 0 if _is_compressed(path) else len(vocabulary.spellings) + len(" 1") * len(vocabulary)


def _all_words(vocabulary: Vocabulary, pretrained: Vectors | None) -> bytes:
    if pretrained is None:
        return vocabulary.spellings
    table = vocabulary.table()
    added = np.setdiff1d(np.arange(len(vocabulary)), table.find(pretrained.index.packed))
    return pretrained.index.packed + table.spellings(added)


def _is_compressed(path: StrPath) -> bool:
    return Path(path).suffix.lower() in COMPRESSED_ENDINGS
