"""Refuses, once the vocabulary is known, a run whose results could not be written."""

from pathlib import Path

from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS
from w2vcli.training.pairs.counting import PARTNERS
from w2vcli.training.plan import Plan
from w2vcli.training.update.overlap import Overlap
from w2vcli.vectors.formats import check_words, least_size, output_format
from w2vcli.vectors.formats.registry import FORMATS

_LEAST_BYTES_A_NUMBER = 1.5  # trained numbers are too random for any compressor to go below


def check_vectors(
    path: StrPath, format: str | None, vocabulary: Vocabulary, plan: Plan, overlap: Overlap | None
) -> int:
    """Refuses a word that the format cannot hold. Returns the least size of the file."""
    format = output_format(path, format, plan.subwords)
    words = overlap.all_words() if overlap else vocabulary.packed
    check_words(words, format)
    if _is_compressed(path):
        return int(_LEAST_BYTES_A_NUMBER * len(vocabulary) * plan.dim)
    dim = plan.dim
    if FORMATS[format].keeps_record:
        dim *= 3  # two tables lie beside the vectors
        if plan.is_for_events and not overlap:
            dim += 2 * PARTNERS
    return least_size(words, dim, format, plan.buckets if plan.subwords else 0)


def least_vocabulary_size(path: StrPath, vocabulary: Vocabulary) -> int:
    return 0 if _is_compressed(path) else len(vocabulary.packed) + len(" 1") * len(vocabulary)


def _is_compressed(path: StrPath) -> bool:
    return Path(path).suffix.lower() in COMPRESSED_ENDINGS
