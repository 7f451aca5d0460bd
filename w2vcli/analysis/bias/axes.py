"""Ranks words along a direction such as he - she (Bolukbasi et al. 2016)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from w2vcli.analysis.replicates import each_model, interval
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
        self._directions = [(one, self._direction(one)) for one in each_model(lookup)]

    def rank(self, words: Sequence[str]) -> list[dict[str, Any]]:
        """Each `word` with its `score`, from the first pole to the second."""
        terms = [self._lookup.term(word) for word in words]
        scores = [unit(one.matrix(terms)) @ direction for one, direction in self._directions]
        order = np.argsort(-np.mean(scores, axis=0), kind="stable")
        return [{"word": words[at]} | interval([own[at] for own in scores]) for at in order]

    def ends(self, top: int, restrict: int | None) -> list[dict[str, Any]]:
        """The `top` words at each end, of the `restrict` most frequent, in the same order."""
        if restrict is None:
            restrict = frequent_limit(self._lookup.vectors, FREQUENT_WORDS)
        questions = [self._poles, Question(self._poles.minus, self._poles.plus)]
        words = {
            word: None
            for one in each_model(self._lookup)
            for answers in one.neighbours(questions, top, restrict=restrict)
            for word, _ in answers
        }
        ranked = self.rank(list(words)) if words else []
        return ranked[:top] + ranked[top:][-top:]

    def _direction(self, lookup: Lookup) -> Floats:
        plus, minus = (unit(lookup.matrix(side)) for side in (self._poles.plus, self._poles.minus))
        difference = (plus - minus).sum(axis=0, keepdims=True)
        if np.abs(difference).max() < 1e-6:
            raise W2VError("the two ends of the axis have the same vector; choose other words")
        return np.asarray(unit(difference)[0])
