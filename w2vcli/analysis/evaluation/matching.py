"""Finds the words of an evaluation set among the vectors."""

import io
import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors.queries import Lookup

# Each of MEN's lemmas ends in a part of speech, as in sun-n. This finds a word that does not.
_UNTAGGED = re.compile(rb"(?<!-[nvjar])\n")


def find_rows(lookup: Lookup, packed: bytes) -> NDArray[np.int32]:
    """The row of each of the packed words, or -1.

    A set and a vocabulary seldom agree on capitals, so a word that is not there as it stands may
    match in another case, if only one row does and neither looks like an id. With `ignore_case`,
    the most frequent case of any word stands for all its others.
    """
    finder, ignore_case = lookup.finder, lookup.ignore_case
    is_tagged = not _UNTAGGED.search(packed)

    @cache
    def cases() -> NDArray[np.intp]:
        return np.bincount(finder.first_in_any_case)

    def in_other_case(word: str) -> int | None:
        row = finder.find(word, ignore_case=True) if _is_ordinary(word) else None
        if row is None or not _is_ordinary(lookup.vectors.index[row]):
            return None
        return row if cases()[row] == 1 else None

    @lru_cache(1 << 16)
    def row_of(line: bytes) -> int:
        word = line[:-1].decode()
        for spelling in (word, word[:-2]) if is_tagged else (word,):
            row = finder.find(spelling, ignore_case)
            if row is None and not ignore_case:
                row = in_other_case(spelling)
            if row is not None:
                return int(finder.first_in_any_case[row]) if ignore_case else row
        return -1

    return np.fromiter(map(row_of, io.BytesIO(packed)), np.int32, packed.count(b"\n"))


def _is_ordinary(word: str) -> bool:
    """Whether it has no digit, and is in lower case, in capitals or capitalised."""
    cases = word.lower(), word.upper(), word.title(), word.capitalize()
    return word in cases and not any(map(str.isdigit, word))
