"""What a trainer needs to build a subword model: `subword_vectors(words, Subwords(...))`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.rows import Indices
from w2vcli.vectors.subword_tables import Subwords, TrainingRecord
from w2vcli.words import pack_words

__all__ = ["Subwords", "TrainingRecord", "ngram_buckets", "subword_vectors"]

subword_vectors = Vectors.from_subwords


def ngram_buckets(
    words: Sequence[str], min_n: int, max_n: int, buckets: int
) -> tuple[Indices, NDArray[np.uint32]]:
    """`starts` and `found`: the buckets of word w's n-grams are `found[starts[w]:starts[w + 1]]`.

    A bucket stands once for each n-gram that falls in it.
    """
    return hash_ngrams(pack_words(words), min_n, max_n, buckets)
