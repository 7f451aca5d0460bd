"""Notices vectors whose rows were sorted by word, and so no longer fall by frequency."""

import re
import unicodedata
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.rows import Indices
from w2vcli.words import encode

_FEWEST_SAMPLED, _MOST_SAMPLED = 20, 100
_SORTED_SHARE = 0.97  # of the sample's pairs, since no key below is exactly a locale's


def is_sorted_by_word(vectors: Embeddings) -> bool:
    """Whether the words rise or fall by some usual rule, and no counts tell their frequency."""
    # Trainers sort the rare words that tie, and updates append words, so the end shows nothing.
    half = len(vectors) // 2
    if vectors.counts is not None or half < _FEWEST_SAMPLED:
        return False
    words = [vectors.index[row] for row in evenly_spaced(half, _MOST_SAMPLED).tolist()]
    if _are_ranks(words[1:], len(vectors)):  # the first may be </s>
        return False
    return any(_is_sorted([key(word) for word in words]) for key in _SORT_KEYS)


def frequent_limit(vectors: Embeddings, count: int) -> int:
    """How many rows to take from the start, so as to have the `count` most frequent words."""
    return count if count < len(vectors) and not is_sorted_by_word(vectors) else len(vectors)


def evenly_spaced(rows: int, count: int) -> Indices:
    """`count` of so many `rows`, or all of them."""
    count = min(count, rows)
    return np.arange(count) * rows // count


def _are_ranks(words: list[str], most: int) -> bool:
    """Ids that count 1, 2, 3... rise too, but were most likely handed out by frequency."""
    numbers = list(map(_as_number, words))
    is_dense = numbers[0] < numbers[-1] <= _as_number(str(most))
    return is_dense and all(map(str.isdecimal, words)) and _is_sorted(numbers)


def _is_sorted(keys: list[Any]) -> bool:
    """Pairs of equal keys count for neither direction."""
    pairs = list(combinations(keys, 2))
    rising = sum(first < second for first, second in pairs)
    falling = sum(first > second for first, second in pairs)
    return bool(max(rising, falling) >= _SORTED_SHARE * len(pairs))


def _without_case_or_accents(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _letters_and_digits(word: str) -> str:
    return re.sub(r"[\W_]", "", _without_case_or_accents(word))


def _as_number(word: str) -> tuple[int, str]:
    """Orders whole numbers by value, and makes all other words equal."""
    return (len(word), word) if word.isdecimal() else (0, "")


# Those of the C locale and Python, of two kinds of UTF-8 locale, and of numeric ids.
_SORT_KEYS: tuple[Callable[[str], Any], ...] = (
    encode,
    _without_case_or_accents,
    _letters_and_digits,
    _as_number,
)
