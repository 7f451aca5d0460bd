"""Answers many questions from one set of candidate words, in batches that fit in little memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from numpy.typing import ArrayLike

from w2vcli.vectors.rows import Floats, Indices, Rows
from w2vcli.vectors.search import Queries, best_rows, map_products, product_threads

_QUERIES_AT_ONCE = 1024
_ANSWERS_AT_ONCE = 1 << 20

Term = int | str  # a row, or an unseen word whose vector comes from its subwords
Ranking: TypeAlias = list[tuple[int, float]]  # rows of the vectors and their scores, best first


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
) -> Iterator[Ranking]:
    """The `top` answers to each question of each batch, in order."""

    def search(batch: list[Question]) -> tuple[list[set[Term]], Indices, Floats]:
        inputs = [set() if include_inputs else question.terms for question in batch]
        wanted = top + max(map(len, inputs))
        queries = as_queries(batch)
        threads = max(1, product_threads() // len(batches)) if queries.needs_blas else 1
        rows, scores = best_rows(candidates.rows, queries, wanted, candidates.count, threads)
        return inputs, rows if candidates.origins is None else candidates.origins[rows], scores

    for inputs, rows, scores in map_products(search, batches):
        for asked, own_rows, own_scores in zip(inputs, rows.tolist(), scores.tolist(), strict=True):
            pairs = zip(own_rows, own_scores, strict=True)
            yield [pair for pair in pairs if pair[0] not in asked][:top]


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
