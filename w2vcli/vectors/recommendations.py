"""What is likely to come next after some items. item_scores.py has the formulas."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from w2vcli.errors import UsageError, W2VError, option
from w2vcli.vectors._boosts import boost
from w2vcli.vectors.damage import REPAIR, DamagedVectorError, pairs_problem
from w2vcli.vectors.item_scores import Histories, Scores, own_scores
from w2vcli.vectors.queries import Lookup, UnknownWordError
from w2vcli.vectors.ranking import Candidates, Question, Ranking, in_batches, rank
from w2vcli.vectors.rows import Floats, Indices, LazyRows, all_lengths, in_memory
from w2vcli.vectors.search import Queries
from w2vcli.words import quote


class Recommender:
    def __init__(
        self, lookup: Lookup, among: Indices | None = None, scores: Scores | None = None
    ) -> None:
        """With `among`, answers come only from those rows. `scores` replace the model's own."""
        scores = scores or own_scores(lookup.vectors)
        if scores is None:
            raise W2VError(
                "these vectors lack the counts and tables that recommendations come from\n"
                f"train on an event log, or on lines with {option('model', 'sg')}, "
                "and save as .safetensors"
            )
        self._lookup, self._scores = lookup, scores
        self._rows = self._possible_answers(among)
        self._answer_of = np.full(len(lookup.vectors), -1, np.int32)
        self._answer_of[self._rows] = np.arange(len(self._rows))
        shape = len(self._rows), scores.as_answers(self._rows[:1]).shape[1]
        self._answers = in_memory(LazyRows(shape, lambda at: scores.as_answers(self._rows[at])))

    @property
    def catalogue(self) -> int:
        """How many items may be answers."""
        return len(self._rows)

    def question(self, items: Sequence[str]) -> Question:
        """`items` come oldest first. Unknown ones are skipped."""
        if not items:
            raise UsageError("give at least one item")
        if rows := self.known_rows(items):
            return Question(rows)
        if len(items) == 1:
            raise self._lookup.unknown_word(items[0])
        raise UnknownWordError(f"no item of {quote(' '.join(items))} is in the vocabulary")

    def known_rows(self, items: Sequence[str]) -> list[int]:
        """If there are any, a note names the items that have none."""
        rows = [self._lookup.row(item) for item in items]
        known = [row for row in rows if row is not None]
        for item, row in zip(items, rows, strict=True):
            if known and row is None:
                self._lookup.note_left_out(item)
        return known

    def answers(
        self, questions: Sequence[Question], top: int, include_inputs: bool = False
    ) -> Iterator[list[tuple[str, float]]]:
        return self._lookup.named(self.rankings(questions, top, include_inputs))

    def rankings(
        self, questions: Sequence[Question], top: int, include_inputs: bool = False
    ) -> Iterator[Ranking]:
        """The best next items after each question's."""
        if top < 1:
            raise UsageError(f"{option('top')} must be 1 or more")
        batches = in_batches(questions, top, self.catalogue)
        candidates = Candidates(self._answers, self.catalogue, self._rows)
        return rank(batches, self._queries, candidates, top, include_inputs, self._add_pairs)

    def _possible_answers(self, among: Indices | None) -> Indices:
        """An item that was in --read-vocab but in no session is none."""
        vectors = self._lookup.vectors
        lengths = np.concatenate(list(all_lengths(vectors.rows)))
        is_trained = (lengths != 0) & (self._scores.counts > 0)
        rows = np.flatnonzero(is_trained) if among is None else among[is_trained[among]]
        if not len(rows):
            raise W2VError("none of the items that may be answers occurred in training")
        return rows

    def _histories(self, questions: list[Question]) -> Histories:
        sessions = [cast(Sequence[int], question.plus) for question in questions]
        return Histories.of(sessions, self._scores.age_weights)

    def _queries(self, questions: list[Question]) -> Queries:
        histories = self._histories(questions)
        means = histories.means(self._scores.as_queries(histories.items))
        return Queries.plain(means, by_cosine=False)

    def _add_pairs(
        self, questions: list[Question], queries: Queries, rows: Indices, scores: Floats
    ) -> None:
        """Changes the best `rows` by product, and their `scores`, into the best by whole score."""
        if (pairs := self._scores.pairs) is None:
            return
        items, places, starts, shares = self._histories(questions)
        if not (is_sound := pairs.are_sound(items)).all():
            row = int(items[is_sound.argmin()])
            raise DamagedVectorError(f"{pairs_problem(self._lookup.vectors, row)}\n{REPAIR}")
        partner_items, evidence = self._scores.evidence(pairs, items)
        partners = self._answer_of[partner_items]
        boost(
            self._answers, queries.vectors, starts, places, shares, partners, evidence, rows, scores
        )
