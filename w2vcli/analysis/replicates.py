"""Answers from many models of one corpus, each as a mean with a 95% interval."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from w2vcli.errors import W2VError, option
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors import load_vectors
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.queries import Lookup, Question, UnknownWordError
from w2vcli.vectors.rows import Floats, Indices
from w2vcli.words import quote

CONFIDENCE = 0.95
_ANSWERS_AT_ONCE = 1 << 13


class Replicates(Lookup):
    """Models cut down to the words that all have, so that a row means one word in each.

    It finds words as any `Lookup` does. Only the methods below answer for more than the first.
    """

    def __init__(
        self, models: Sequence[Embeddings], reporter: Reporter = SILENT, ignore_case: bool = False
    ) -> None:
        if len(models) < 2:
            raise W2VError(
                f"an interval needs two models or more, not {len(models)}; "
                f"train them with {option('replicates', 20)}"
            )
        rows = np.array([model.index.find_all(models[0].index.packed) for model in models])
        shared = rows[:, (rows >= 0).all(axis=0)]
        if not shared.size:
            raise W2VError("no word is in all of the models")
        self._whole = models
        self.each = [
            Lookup(model.select(own), ignore_case=ignore_case)
            for model, own in zip(models, shared, strict=True)
        ]
        super().__init__(self.each[0].vectors, reporter, ignore_case=ignore_case)

    def unknown_word(self, word: str) -> UnknownWordError:
        if having := sum(word in model for model in self._whole):
            return UnknownWordError(
                f"{quote(word)} is in only {having} of the {len(self.each)} models, "
                "so it is too rare for an interval"
            )
        return super().unknown_word(word)

    def neighbour_intervals(
        self, questions: Sequence[Question], top: int, restrict: int, among: Indices | None
    ) -> Iterator[list[dict[str, Any]]]:
        """Of the words that are among the `top` in any model, those with the best mean.

        `share` is the part of the models in which a word is among the `top`.
        """
        found = [one.rankings(questions, top, restrict=restrict, among=among) for one in self.each]
        answered = zip(questions, *map(list, found), strict=True)
        at_once = max(1, _ANSWERS_AT_ONCE // (top * len(self.each)))
        for batch in batched(answered, at_once, strict=False):
            listed = [[row for rows, _ in rankings for row in rows] for _, *rankings in batch]
            tallies = [np.unique(np.array(own, np.int64), return_counts=True) for own in listed]
            asked, rows = [one[0] for one in batch], [own for own, _ in tallies]
            scores = np.array([one.cosines(asked, rows) for one in self.each])
            ends = np.cumsum(list(map(len, rows)))[:-1]
            for tally, own in zip(tallies, np.split(scores, ends, axis=1), strict=True):
                yield self._best(*tally, own, top)

    def _best(
        self, rows: Indices, times: Indices, scores: Floats, top: int
    ) -> list[dict[str, Any]]:
        """`scores` has a row for each model, and a column for each of `rows`."""
        return [
            {"word": self.vectors.index[rows[at]]}
            | interval(scores[:, at])
            | {"share": float(times[at] / len(self.each))}
            for at in np.argsort(-scores.mean(axis=0), kind="stable")[:top]
        ]


def load_replicates(folder: str, reporter: Reporter, ignore_case: bool) -> Replicates:
    """Each file of the folder that is not hidden is a model."""
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    models = [load_vectors(os.path.join(folder, name), reporter) for name in names]
    try:
        return Replicates(models, reporter, ignore_case)
    except W2VError as error:
        raise W2VError(f"the folder {folder}: {error}") from error


def each_model(lookup: Lookup) -> list[Lookup]:
    return lookup.each if isinstance(lookup, Replicates) else [lookup]


def interval(values: ArrayLike, limit: float = 1) -> dict[str, float]:
    """The mean of the models' values as `score` and, if there are several, `low` and `high`.

    The interval is as wide as the values are spread. More models make it surer, but hardly
    narrower: only more text does that. It stops at plus or minus `limit`, as a cosine does.
    """
    values = np.asarray(values, float)
    numbers, count = {"score": values.mean()}, len(values)
    if count > 1:
        margin = _student_t(count - 1) * values.std(ddof=1) * np.sqrt(1 + 1 / count)
        numbers |= {
            "low": max(values.mean() - margin, -limit),
            "high": min(values.mean() + margin, limit),
        }
    return {key: round(float(number), 6) for key, number in numbers.items()}


@cache
def _student_t(degrees: int) -> float:
    """Student's two-sided quantile. The angle of t has the density cos ** (degrees - 1)."""
    edges = np.linspace(0, np.pi / 2, 10_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (degrees - 1))
    return float(np.sqrt(degrees) * np.tan(np.interp(CONFIDENCE * mass[-1], mass, edges[1:])))
