"""The ways of scoring an item as the next one of a session. A higher score is likelier."""

from itertools import chain, groupby
from typing import NamedTuple, Protocol

import numpy as np

from w2vcli.vectors._boosts import boost
from w2vcli.vectors.damage import DamagedVectorError, pairs_problem
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.pairs import REACH, Pairs
from w2vcli.vectors.record import TrainedTables
from w2vcli.vectors.rows import Floats, Indices, Rows, take, unit

# All are from the logs of docs/benchmarks.md.
_COSINE_WEIGHT = 2.0  # in a log that is wholly predictable
_POPULARITY_WEIGHT = 0.5  # in a log that is not predictable at all
_DOUBT = 50  # added to the sum of an item's counts, so that a rare item's few count for less
_TELLING_SHARE = 0.003  # of an item's counts; a partner with so much is made twice as likely


class Histories(NamedTuple):
    """The latest items of some sessions, each with its share of its session's weight."""

    items: Indices  # each row that occurs, once
    places: Indices  # in `items`: session s has `places[starts[s]:starts[s + 1]]`
    starts: Indices
    shares: Floats  # of each place

    @classmethod
    def of(cls, sessions: list[list[int]], weights: Floats) -> "Histories":
        """`weights` are those of the last item, the one before it, and so on."""
        latest = [session[: -len(weights) - 1 : -1] for session in sessions]
        sizes = np.array(list(map(len, latest)))
        starts = np.append(0, sizes.cumsum())
        items, places = np.unique(np.fromiter(chain(*latest), np.int64), return_inverse=True)
        ages = np.arange(len(places)) - starts[:-1].repeat(sizes)
        shares = weights[ages] / weights.cumsum()[sizes - 1].repeat(sizes)
        return cls(items, places, starts, shares)

    def means(self, each: Floats) -> Floats:
        """The weighted mean for each session, given a row for each of `items`."""
        return np.add.reduceat(each[self.places] * self.shares[:, None], self.starts[:-1])


class Scores(Protocol):
    """A score is the product of a query's row and an answer's, plus any that its pairs add."""

    trained: Rows  # an item that was in no session has zeros here

    def histories(self, sessions: list[list[int]]) -> Histories: ...

    def as_queries(self, rows: Indices) -> Floats: ...

    def as_answers(self, rows: Indices) -> Floats: ...


class PairScores:
    """For a model of an event log, whose profile gives p, its predictability:

    `2.5 * p * cosine(a, b) + 0.5 * (1 - p) * ln(count[b]) + ln(1 + share(a, b) / 0.003)`

    The share is b's part of a's pairs. The cosine and the share are means over the session.
    """

    def __init__(self, vectors: Embeddings, counts: Indices, pairs: Pairs) -> None:
        self.trained, self._vectors, self._counts, self._pairs = (
            vectors.rows,
            vectors,
            counts,
            pairs,
        )
        self._cosine_weight = _COSINE_WEIGHT * pairs.profile.predictability
        self._popularity_weight = _POPULARITY_WEIGHT * (1 - pairs.profile.predictability)

    def histories(self, sessions: list[list[int]]) -> Histories:
        without_repeats = [[row for row, _ in groupby(session)] for session in sessions]
        return Histories.of(without_repeats, self._pairs.profile.weights[:REACH])

    def as_queries(self, rows: Indices) -> Floats:
        directions = self._cosine_weight * unit(take(self._vectors.rows, rows))
        return np.column_stack([directions, np.full(len(rows), self._popularity_weight, "f")])

    def as_answers(self, rows: Indices) -> Floats:
        popularity = np.log(self._counts[rows], dtype=np.float32)
        return np.column_stack([unit(take(self._vectors.rows, rows)), popularity])

    def add_pairs(
        self,
        histories: Histories,
        queries: Floats,
        answers: Floats,
        answer_of: Indices,
        best: tuple[Indices, Floats],
    ) -> None:
        """Changes the `best` answers by product into the best by the whole score.

        `answer_of` is each item's row of `answers`, or -1.
        """
        items, places, starts, shares = histories
        if not (is_sound := self._pairs.are_sound(items)).all():
            raise DamagedVectorError(pairs_problem(self._vectors, int(items[is_sound.argmin()])))
        counts = self._pairs.counts[items]
        evidence = counts / ((counts.sum(axis=1, keepdims=True) + _DOUBT) * _TELLING_SHARE)
        partners = answer_of[self._pairs.partners[items]].astype(np.int32)
        boost(answers, queries, starts, places, shares, partners, evidence, *best)


class CountScores(PairScores):
    """The baseline of the pairs alone. Popularity only breaks ties, and fills a list."""

    @classmethod
    def of(cls, scores: PairScores) -> "CountScores":
        return cls(scores._vectors, scores._counts, scores._pairs)

    def as_queries(self, rows: Indices) -> Floats:
        return np.full((len(rows), 1), 1e-6, np.float32)

    def as_answers(self, rows: Indices) -> Floats:
        return np.log(self._counts[rows, None], dtype=np.float32)


class TableScores:
    """For skip-gram with no pairs, as from lines of text or from w2v 0.3.0:

    `(input[a].target[b] + input[b].target[a]) / 2 + weight * ln(count[b])`

    With noise drawn by counts to the power e, the first product estimates
    `ln P(b|a) - e ln P(b)`, and by Bayes' rule the second is `ln P(b|a) - ln P(b)`, each up to a
    term in a. Their mean is less noisy than either, and a weight of (1 + e) / 2 makes it ln P(b|a).

    An ordered model has learned only what follows what. Its second product estimates the reverse,
    and so has only a small share.
    """

    # An item weighs 0.4 of the one after it. Past 40, that is too little to change a float32.
    _WEIGHTS = np.float32(0.4) ** np.arange(40, dtype=np.float32)
    _POPULARITY_DISCOUNT = 0.2  # old counts overstate what is popular now

    def __init__(
        self, tables: TrainedTables, counts: Indices, ns_exponent: float, is_ordered: bool
    ) -> None:
        self.trained, self._tables, self._counts = tables.input, tables, counts
        self._reverse = 0.1 if is_ordered else 0.5
        self._popularity_weight = (
            ns_exponent + self._reverse * (1 - ns_exponent) - self._POPULARITY_DISCOUNT
        )

    def histories(self, sessions: list[list[int]]) -> Histories:
        return Histories.of(sessions, self._WEIGHTS)

    def as_queries(self, rows: Indices) -> Floats:
        inputs, targets = take(self._tables.input, rows), take(self._tables.target, rows)
        return np.column_stack([inputs, targets, np.ones(len(rows), np.float32)])

    def as_answers(self, rows: Indices) -> Floats:
        popularity = self._popularity_weight * np.log(self._counts[rows], dtype=np.float32)
        forward = take(self._tables.target, rows) * np.float32(1 - self._reverse)
        reverse = take(self._tables.input, rows) * np.float32(self._reverse)
        return np.column_stack([forward, reverse, popularity])
