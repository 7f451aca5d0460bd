"""Answers many questions from one set of candidate words, in batches that fit in little memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vcli.vectors.rows import Floats, Indices, Rows
from w2vcli.vectors.search import Queries, best_rows, map_products, product_threads

_QUERIES_AT_ONCE = 1024
_ANSWERS_AT_ONCE = 1 << 20

Term = int | str  # a row, or an unseen word whose vector comes from its subwords
type Ranking = tuple[list[int], list[float]]  # rows and their scores, best first


@dataclass(frozen=True)
class Question:
    """Asks for the words nearest to the sum of `plus`, less the sum of `minus`."""

    plus: Sequence[Term]
    minus: Sequence[Term] = ()
    barred: Sequence[Term] = ()  # no part of the sum, but kept out of the answers too
    vector: ArrayLike | None = None  # stands for the sum; then all its batch must have one

    @property
    def terms(self) -> set[Term]:
        return {*self.plus, *self.minus, *self.barred}


@dataclass(frozen=True)
class Candidates:
    """The first `count` of `rows` may be answers."""

    rows: Rows
    count: int
    origins: Indices | None = None  # the row of the vectors that each is, if they were picked out


def rank(
    batches: Sequence[list[Question]],
    as_queries: Callable[[list[Question]], Queries],
    candidates: Candidates,
    top: int,
    include_inputs: bool = False,
    adjust: Callable[[list[Question], Queries, Indices, Floats], None] | None = None,
) -> Iterator[Ranking]:
    """The `top` answers to each question of each batch, in order.

    `adjust` may change, in place, the best candidates of a batch and their scores.
    """

    def search(batch: list[Question]) -> tuple[Indices, Floats, Indices]:
        """The answers' rows and scores, one question after another, and where each one's end."""
        inputs = [set() if include_inputs else question.terms for question in batch]
        wanted = top + max(map(len, inputs))
        queries = as_queries(batch)
        threads = product_threads(not queries.uses_panels) if queries.is_many else 1
        threads = max(1, threads // len(batches))
        rows, scores = best_rows(candidates.rows, queries, wanted, candidates.count, threads)
        if adjust:
            adjust(batch, queries, rows, scores)
        rows = rows if candidates.origins is None else candidates.origins[rows]
        kept = ~_are_inputs(rows, inputs)
        kept &= kept.cumsum(axis=1) <= min(top, candidates.count)
        return rows[kept], scores[kept], kept.sum(axis=1).cumsum()

    by_blas = len(batches) > 1 and not as_queries(batches[0]).uses_panels
    for rows, scores, ends in map_products(search, batches, by_blas):
        all_rows, all_scores = rows.tolist(), scores.tolist()
        for start, stop in pairwise([0, *ends.tolist()]):
            yield all_rows[start:stop], all_scores[start:stop]


def _are_inputs(rows: Indices, inputs: list[set[Term]]) -> NDArray[np.bool_]:
    """Whether each of `rows[q]` is in `inputs[q]`."""
    # A key holds a question's number above a row. The last, a larger one, ends every search.
    keys = [q << 32 | row for q, own in enumerate(inputs) for row in own if isinstance(row, int)]
    asked = np.sort([*keys, len(inputs) << 32])
    found = np.arange(len(rows))[:, None] << 32 | rows
    return np.asarray(asked[asked.searchsorted(found)] == found)


def in_batches(questions: Sequence[Question], top: int, limit: int) -> list[list[Question]]:
    """Groups the questions so that a batch's answers, among `limit` rows, fit in little memory.

    A question's own words are dropped from its answers afterwards, so every question of a batch
    is searched for as many extra answers as the longest one has terms.
    """
    batches: list[list[Question]] = []
    most = 0
    for question in questions:
        wanted = min(top + len(question.terms), limit)
        most = max(most, wanted)
        if not batches or len(batches[-1]) >= min(_QUERIES_AT_ONCE, _ANSWERS_AT_ONCE // most):
            batches.append([])
            most = wanted
        batches[-1].append(question)
    return batches
