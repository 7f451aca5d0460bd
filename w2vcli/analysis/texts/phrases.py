"""Finds in a text the vocabulary's phrases, such as `new_york`."""

from typing import NamedTuple

import numpy as np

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


class Matches(NamedTuple):
    starts: Indices  # places among the tokens
    lengths: Indices
    rows: Indices

    def places(self) -> Indices:
        """Of all the tokens in the phrases."""
        before = np.cumsum(self.lengths) - self.lengths
        return np.repeat(self.starts - before, self.lengths) + np.arange(self.lengths.sum())


class _Level(NamedTuple):
    """The phrases' beginnings of one length. Each is a shorter beginning and one more part."""

    keys: Indices  # sorted
    rows: Indices  # of the phrase that ends there, or -1


class PhraseFinder:
    """A trie of the phrases' parts, which all the tokens of a block descend together."""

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
        self._levels: list[_Level] = []
        while len(rows):
            length = len(self._levels) + 2
            keys = nodes * len(self._parts) + ids[starts[rows] + length - 1]
            keys, nodes = np.unique(keys, return_inverse=True)
            is_whole = lengths[rows] == length
            whole, first = np.unique(nodes[is_whole], return_index=True)
            level = _Level(keys, np.full(len(keys), -1))
            level.rows[whole] = rows[is_whole][first]  # the most frequent, if several fold alike
            self._levels.append(level)
            rows, nodes = rows[~is_whole], nodes[~is_whole]

    def find(self, ids: Indices, tokens: bytes) -> Matches:
        """The longest phrases, from the left.

        `ids` are places among the packed `tokens`, or one past those for a line end.
        """
        codes = np.append(self._codes.of(tokens), _NO_PART)
        starts = np.flatnonzero(self._can_start[codes >> 2][ids])
        lengths, rows = np.zeros((2, len(starts)), np.int64)
        alive, last = np.arange(len(starts)), codes[ids[starts]]
        nodes = last >> 2
        for length, level in enumerate(self._levels, 2):
            following = codes[ids[starts[alive] + length - 1]]  # a line end stops every phrase
            keys = nodes * len(self._parts) + (following >> 2)
            nodes = level.keys.searchsorted(keys).clip(max=len(level.keys) - 1)
            parted = (last & _MARK_AFTER) | (following & _MARK_BEFORE)  # as _NO_PART is too
            goes_on = (level.keys[nodes] == keys) & (parted == 0)
            alive, nodes, last = alive[goes_on], nodes[goes_on], following[goes_on]
            is_whole = level.rows[nodes] >= 0
            lengths[alive[is_whole]], rows[alive[is_whole]] = length, level.rows[nodes[is_whole]]
        kept = _leftmost(starts, lengths)
        return Matches(starts[kept], lengths[kept], rows[kept])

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
    for joint in (b" ", b"_") if underscores else (b" ",):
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
