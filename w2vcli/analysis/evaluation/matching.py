"""Finds the words of an evaluation set among the vectors."""

import io
import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors.queries import Lookup

# Each of MEN's lemmas ends in a part of speech, as in sun-n. This finds a word that does not.
_UNTAGGED = re.compile(rb"(?<!-[nvjar])\n")


def find_rows(lookup: Lookup, packed: bytes) -> NDArray[np.int32]:
    """The row of each of the packed words, or -1.

    A set and a vocabulary seldom agree on capitals, so a word that is not there as it stands may
    match in another case, unless a digit suggests an id. With `ignore_case`, the most frequent
    case of any word stands for all its others.
    """
    finder, ignore_case = lookup.finder, lookup.ignore_case
    is_tagged = not _UNTAGGED.search(packed)

    @lru_cache(1 << 16)
    def row_of(line: bytes) -> int:
        word = line[:-1].decode()
        for spelling in (word, word[:-2]) if is_tagged else (word,):
            any_case = ignore_case or not any(map(str.isdigit, spelling))
            row = finder.find(spelling, any_case)
            if row is not None:
                return int(finder.first_in_any_case[row]) if ignore_case else row
        return -1

    return np.fromiter(map(row_of, io.BytesIO(packed)), np.int32, packed.count(b"\n"))
