"""Finds the row that a word means. Every command, and Python, goes through `WordFinder.find`."""

import re
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from w2vcli.words import encode
from w2vcli.words.index import WordIndex
from w2vcli.words.spelling import as_token, compose, compose_words, lower, lower_words

_SUGGESTIONS = 5
_TAG_MARK = rb"[_|/#:]"  # between a word and its part of speech or its sense


class WordFinder:
    """An exact match is one hash look-up. Indexes for looser matches are built when needed."""

    def __init__(self, index: WordIndex) -> None:
        self._index = index

    def find(self, word: str, ignore_case: bool = False) -> int | None:
        """The row of `word`, else of the word that training would have made of it.

        In a vocabulary with capitals, case may be all that tells two ids apart, so there it
        counts unless `ignore_case`. Of several spellings, the most frequent wins.
        """
        if (row := self._index.find(word)) is not None:
            return row
        if " " in word and not self._has_phrases:
            return None
        if word.isascii() and word.islower() and " " not in word and self._is_plain:
            return None  # no step below would spell it otherwise
        spellings = _spellings(word)
        for spelling in spellings:
            if (row := self._composed.find(spelling)) is not None:
                return row
        if ignore_case or not self.has_capitals:
            for spelling in spellings:
                if (row := self._folded.find(_fold(spelling))) is not None:
                    return row
        return None

    def unseen_spelling(self, word: str) -> str:
        """How training would have spelt a word that it never met, to take its subwords from."""
        return as_token(word if self.has_capitals else lower(word))

    def near_spellings(self, word: str) -> list[str]:
        """Suggestions, the most frequent first.

        They differ only in case, else by a tag as in `bank_NOUN` or by a typo, else by two typos.
        """
        folded = _fold(_spellings(word)[-1])
        like = self._folded.spelt_like
        rows = like(folded, 0, _SUGGESTIONS)
        rows = rows or self._tagged(folded) + like(folded, 1, _SUGGESTIONS)
        if not rows and len(word) > 3:
            rows = like(folded, 2, _SUGGESTIONS)
        return [self._index[row] for row in dict.fromkeys(rows)][:_SUGGESTIONS]

    def _tagged(self, folded: str) -> list[int]:
        lines = b"\n" + self._folded.packed
        found = re.finditer(b"\n" + re.escape(encode(folded)) + _TAG_MARK, lines)
        return [lines.count(b"\n", 0, match.start()) for match in islice(found, _SUGGESTIONS)]

    @property
    def first_in_any_case(self) -> NDArray[np.int32]:
        """For each row, the first row that holds the same word in any case."""
        return self._folded.first_rows

    @cached_property
    def has_capitals(self) -> bool:
        return lower_words(self._index.packed) != self._index.packed

    @cached_property
    def has_spaces(self) -> bool:
        return b" " in self._index.packed

    @cached_property
    def _is_plain(self) -> bool:
        return self._composed is self._index and not self.has_capitals

    @cached_property
    def _has_phrases(self) -> bool:
        return self.has_spaces or b"_" in self._index.packed

    @cached_property
    def _composed(self) -> WordIndex:
        packed = compose_words(self._index.packed)
        return self._index if packed == self._index.packed else WordIndex(packed)

    @cached_property
    def _folded(self) -> WordIndex:
        if not self.has_capitals:
            return self._composed
        return WordIndex(compose_words(lower_words(self._index.packed)))


def _spellings(word: str) -> list[str]:
    """The ways a vocabulary may hold `word`, nearest first; `phrases` joins words with `_`."""
    if word.isascii():
        return [word, word.replace(" ", "_")] if " " in word else [word]
    parts = word.split(" ")
    tokens = list(map(as_token, parts))
    spellings = compose(word), " ".join(tokens), compose("_".join(parts)), "_".join(tokens)
    return list(dict.fromkeys(spellings))


def _fold(word: str) -> str:
    return compose(lower(word))
