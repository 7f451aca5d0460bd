"""Finds the word that a token of raw text stands for."""

import string
import unicodedata
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from w2vcli.vectors.rows import Indices
from w2vcli.words import decode

UNKNOWN = -1
NO_WORD = -2  # punctuation alone, which does not count against the coverage

TOKENS_REMEMBERED = 1 << 19
# Around a digit, any other sign may be part of a number or an id, as in -5 and #42.
_SENTENCE_MARKS = ".,;:!?…()[]\"'\u2018\u2019“”«»"


def without_punctuation(token: str) -> str:
    """`token` without the punctuation and symbols around it."""
    if token.isalnum():
        return token
    if any(map(str.isdigit, token)):
        return token.strip(_SENTENCE_MARKS)
    if token.isascii():
        return token.strip(string.punctuation)
    return token.strip("".join(c for c in set(token) if unicodedata.category(c)[0] in "PS"))


def without_sentence_marks(token: str) -> str:
    """`token` without the punctuation of a sentence around it. `c++` and `#1` stay whole."""
    others = (c for c in token if not c.isascii() and unicodedata.category(c)[0] == "P")
    return token.strip(_SENTENCE_MARKS + "".join(others))


def spellings_of_parts(token: str) -> list[list[str]]:
    """For each stretch between a token's punctuation, the ways that a vocabulary may hold it.

    Those are bare, and with the mark on either side: l'eau may be `l'` and `eau`, and it's `it`
    and `'s`. A token with a digit may be a number or an id, and has no parts.
    """
    if token.isalnum() or any(map(str.isdigit, token)):
        return []
    token = without_punctuation(token).replace("\u2019", "'")
    marks = [at for at, c in enumerate(token) if c != "_" and unicodedata.category(c)[0] in "PS"]
    parts = [(before + 1, after) for before, after in pairwise([-1, *marks, len(token)])]
    return [
        [token[start:stop], token[start : stop + 1], token[max(start - 1, 0) : stop]]
        for start, stop in parts
        if marks and start < stop
    ]


class TokenCodes(dict[bytes, int]):
    """Remembers what `find` gave for recent tokens, since every block repeats most of them."""

    def __init__(self, find: Callable[[str], int]) -> None:
        self._find = find

    def __missing__(self, token: bytes) -> int:
        if len(self) >= TOKENS_REMEMBERED:
            self.clear()
        code = self[token] = self._find(decode(token))
        return code

    def of(self, packed: bytes) -> Indices:
        tokens = packed.split(b"\n")[:-1]
        return np.fromiter(map(self.__getitem__, tokens), np.int64, len(tokens))
