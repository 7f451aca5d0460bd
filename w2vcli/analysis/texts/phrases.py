"""Finds in a text the vocabulary's phrases, such as `new_york`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.texts._trie import find_slots
from w2vcli.analysis.texts.tokens import TokenCodes, without_punctuation
from w2vcli.corpus._tokens import split_tokens
from w2vcli.corpus.tokens import LINE_END
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.rows import Indices
from w2vcli.words.index import WordIndex
from w2vcli.words.spelling import compose, compose_words, lower, lower_words

MAX_PHRASE_WORDS = 12

# A token's code is its part's number times four, and a flag for each side that has punctuation.
_MARK_BEFORE, _MARK_AFTER = 1, 2
_NO_PART = -1
_NO_ROW = np.iinfo(np.int64).max


class Matches(NamedTuple):
    starts: Indices  # places among the tokens
    lengths: Indices
    rows: Indices

    def places(self) -> Indices:
        """Of all the tokens in the phrases."""
        before = np.cumsum(self.lengths) - self.lengths
        return np.repeat(self.starts - before, self.lengths) + np.arange(self.lengths.sum())


class PhraseFinder:
    """A trie of the phrases' parts, which all the tokens of a block descend together.

    A phrase's first part is a node, and so is each slot of the table of branches.
    """

    def __init__(self, lookup: Lookup, trims: bool, underscores: bool) -> None:
        self._trims = trims
        self._folds = lookup.ignore_case or not lookup.finder.has_capitals
        packed = lookup.vectors.index.packed
        packed = compose_words(lower_words(packed) if lookup.ignore_case else packed)
        ids, table, _ = split_tokens(_spaced(packed, underscores))
        self._parts = WordIndex(table.packed)
        self._codes = TokenCodes(self._code)
        ends = np.flatnonzero(ids == LINE_END)
        lengths = np.diff(ends, prepend=-1) - 1
        starts = ends - lengths
        rows = np.flatnonzero((lengths > 1) & (lengths <= MAX_PHRASE_WORDS))
        nodes = ids[starts[rows]].astype(np.int64)
        self._can_start = np.zeros(len(self._parts) + 1, bool)
        self._can_start[nodes] = True
        self._branches = np.full(2 * int((lengths[rows] - 1).sum()) + 1, -1)
        self._rows = np.full(len(self._branches), _NO_ROW)  # of the phrase that ends at each slot
        for length in range(2, MAX_PHRASE_WORDS + 1):
            slots = self._descend(nodes, ids[starts[rows] + length - 1], insert=True)
            is_whole = lengths[rows] == length
            # The most frequent wins, if several fold alike.
            np.minimum.at(self._rows, slots[is_whole], rows[is_whole])
            rows, nodes = rows[~is_whole], len(self._parts) + slots[~is_whole]

    def find(self, ids: Indices, tokens: bytes) -> Matches:
        """The longest phrases, from the left.

        `ids` are places among the packed `tokens`, or one past those for a line end.
        """
        codes = np.append(self._codes.of(tokens), _NO_PART)
        starts = np.flatnonzero(self._can_start[codes >> 2][ids])
        lengths, rows = np.zeros((2, len(starts)), np.int64)
        alive, last = np.arange(len(starts)), codes[ids[starts]]
        nodes = last >> 2
        for length in range(2, MAX_PHRASE_WORDS + 1):
            following = codes[ids[starts[alive] + length - 1]]  # a line end stops every phrase
            slots = self._descend(nodes, following >> 2)
            parted = (last & _MARK_AFTER) | (following & _MARK_BEFORE)  # as _NO_PART is too
            goes_on = (slots >= 0) & (parted == 0)
            if not goes_on.any():
                break
            alive, slots, last = alive[goes_on], slots[goes_on], following[goes_on]
            is_whole = self._rows[slots] != _NO_ROW
            lengths[alive[is_whole]], rows[alive[is_whole]] = length, self._rows[slots[is_whole]]
            nodes = len(self._parts) + slots
        kept = _leftmost(starts, lengths)
        return Matches(starts[kept], lengths[kept], rows[kept])

    def _descend(self, nodes: Indices, parts: NDArray[np.integer], insert: bool = False) -> Indices:
        """The slot that each part leads to from its node, or -1."""
        return find_slots(self._branches, nodes * len(self._parts) + parts, insert)

    def _code(self, token: str) -> int:
        token = compose(lower(token) if self._folds else token)
        bare = without_punctuation(token) if self._trims else token
        part = self._parts.find(token)
        if part is not None and (bare == token or self._can_start[part]):  # as St. can
            return 4 * part
        if (bare_part := self._parts.find(bare)) is None:
            return _NO_PART if part is None else 4 * part
        before, after = not token.startswith(bare), not token.endswith(bare)
        return 4 * bare_part + before * _MARK_BEFORE + after * _MARK_AFTER


def _spaced(packed: bytes, underscores: bool) -> bytes:
    """A line for each word, with spaces between its parts. `__init__` and `_id` have one part."""
    packed = (b"\n" + packed).replace(b"\r", b"\1")
    for joint in filter(packed.__contains__, (b" ", b"_") if underscores else (b" ",)):
        for loose in (joint + joint, b"\n" + joint, joint + b"\n"):
            packed = packed.replace(loose, loose.replace(joint, b"\1"))
        packed = packed.replace(joint, b" ")
    return packed[1:]


def _leftmost(starts: Indices, lengths: Indices) -> list[int]:
    """Which matches are left when each gives way to an earlier one that it overlaps."""
    found = np.flatnonzero(lengths)
    kept, free = [], 0
    spans = found.tolist(), starts[found].tolist(), (starts + lengths)[found].tolist()
    for at, start, stop in zip(*spans, strict=True):
        if start >= free:
            kept.append(at)
            free = stop
    return kept
