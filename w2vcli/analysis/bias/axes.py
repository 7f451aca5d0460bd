"""Ranks words along a direction such as he - she (Bolukbasi et al. 2016)."""

from collections.abc import Sequence

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.vectors.order import frequent_limit
from w2vcli.vectors.queries import Lookup, Question
from w2vcli.vectors.rows import Floats, unit

FREQUENT_WORDS = 30_000


class Axis:
    """The sum of the pairs' differences. A word's score is its cosine with that direction."""

    def __init__(self, lookup: Lookup, pairs: Sequence[tuple[str, str]]) -> None:
        self._lookup = lookup
        self._poles = lookup.question(*zip(*pairs, strict=True))
        plus, minus = (unit(lookup.matrix(side)) for side in (self._poles.plus, self._poles.minus))
        difference = (plus - minus).sum(axis=0, keepdims=True)
        if np.abs(difference).max() < 1e-6:
            raise W2VError("the two ends of the axis have the same vector; choose other words")
        self._direction: Floats = unit(difference)[0]

    def rank(self, words: Sequence[str]) -> list[tuple[str, float]]:
        """`words`, from the first pole to the second."""
        terms = [self._lookup.term(word) for word in words]
        scores = unit(self._lookup.matrix(terms)) @ self._direction
        return sorted(zip(words, scores.tolist(), strict=True), key=lambda one: -one[1])

    def ends(self, top: int, restrict: int | None) -> list[tuple[str, float]]:
        """The `top` words at each end, of the `restrict` most frequent, in the same order."""
        if restrict is None:
            restrict = frequent_limit(self._lookup.vectors, FREQUENT_WORDS)
        questions = [self._poles, Question(self._poles.minus, self._poles.plus)]
        first, second = self._lookup.neighbours(questions, top, restrict=restrict)
        taken = {word for word, _ in first}
        return first + [(word, -score) for word, score in second[::-1] if word not in taken]
