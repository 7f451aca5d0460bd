"""What is likely to come next after some items, from the trained tables and popularity."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from w2vcli.errors import UsageError, W2VError, option
from w2vcli.vectors._arithmetic import add_rows
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.queries import DamagedVectorError, Lookup, UnknownWordError
from w2vcli.vectors.ranking import Candidates, Question, Ranking, in_batches, rank
from w2vcli.vectors.rows import Floats, Indices, LazyRows, all_lengths, in_memory, take
from w2vcli.vectors.search import Queries
from w2vcli.words import quote

# Both are from the logs of docs/benchmarks.md.
_DECAY = 0.4  # an item's weight, against that of the one after it
_POPULARITY_DISCOUNT = 0.2  # old counts overstate what is popular now
_ORDERED_REVERSE_SHARE = 0.1
_LONGEST_HISTORY = 40  # items; an earlier one weighs too little to change a float32


def can_recommend(vectors: Embeddings) -> bool:
    record = vectors.record
    if record is None or record.tables is None or record.counts is None:
        return False
    settings = record.settings
    is_skip_gram = settings.get("model") == "sg" and not settings.get("subwords")
    return is_skip_gram and bool(settings.get("negative"))


class Recommender:
    """Scores b after a as `(input[a].target[b] + input[b].target[a]) / 2 + weight * ln(count[b])`.

    With noise drawn by counts to the power e, the first product estimates
    `ln P(b|a) - e ln P(b)`, and by Bayes' rule the second is `ln P(b|a) - ln P(b)`, each up to a
    term in a. Their mean is less noisy than either, and a weight of (1 + e) / 2 makes it ln P(b|a).

    A model of an event log has learned only what follows what. Its second product estimates the
    reverse, and so has only a small share.
    """

    def __init__(self, lookup: Lookup, among: Indices | None = None) -> None:
        """With `among`, answers come only from those rows."""
        if not can_recommend(lookup.vectors):
            raise W2VError(
                "these vectors lack the trained tables that recommendations come from\n"
                f"train on sessions with {option('model', 'sg')} (an event log's default), and "
                "save as .safetensors; an update has the tables only if its parent has"
            )
        record = lookup.vectors.record
        assert record and record.tables and record.counts is not None
        self._lookup, self._tables, self._counts = lookup, record.tables, record.counts
        exponent = record.settings.get("ns_exponent", 0)
        self._reverse = _ORDERED_REVERSE_SHARE if record.settings.get("is_ordered") else 0.5
        self._popularity_weight = exponent + self._reverse * (1 - exponent) - _POPULARITY_DISCOUNT
        self._candidates = self._as_candidates(among)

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

    def answers(self, questions: Sequence[Question], top: int) -> Iterator[list[tuple[str, float]]]:
        return self._lookup.named(self.rankings(questions, top))

    def rankings(self, questions: Sequence[Question], top: int) -> Iterator[Ranking]:
        """The best next items after each question's, which are never answers themselves."""
        if top < 1:
            raise UsageError("top must be 1 or more")
        batches = in_batches(questions, top, self._candidates.count)
        return rank(batches, self._queries, self._candidates, top)

    def _as_candidates(self, among: Indices | None) -> Candidates:
        # An item that was in --read-vocab but in no session has rows of zeros.
        lengths = np.concatenate(list(all_lengths(self._tables.input)))
        is_trained = (lengths != 0) & (self._counts > 0)
        rows = np.flatnonzero(is_trained) if among is None else among[is_trained[among]]
        if not len(rows):
            raise W2VError("none of the items that may be answers occurred in training")
        shape = len(rows), 2 * self._lookup.vectors.dim + 1
        matrix = in_memory(LazyRows(shape, lambda which: self._as_answers(rows[which])))
        return Candidates(matrix, len(rows), rows)

    def _as_answers(self, rows: Indices) -> Floats:
        popularity = self._popularity_weight * np.log(self._counts[rows], dtype=np.float32)
        forward = take(self._tables.target, rows) * np.float32(1 - self._reverse)
        reverse = take(self._tables.input, rows) * np.float32(self._reverse)
        return np.column_stack([forward, reverse, popularity])

    def _queries(self, questions: list[Question]) -> Queries:
        sessions = [question.plus[-_LONGEST_HISTORY:] for question in questions]
        rows, places = np.unique(np.fromiter(chain(*sessions), np.int64), return_inverse=True)
        ones = np.ones(len(rows), np.float32)
        each = np.column_stack(
            [take(self._tables.input, rows), take(self._tables.target, rows), ones]
        )
        if not np.isfinite(each).all():
            item = self._lookup.vectors.index[int(rows[np.isfinite(each).all(axis=1).argmin()])]
            raise DamagedVectorError(f"the tables of {quote(item)} hold NaN or infinity")
        sums = _decayed_sums(each, places, np.array(list(map(len, sessions))))
        return Queries.plain(sums / sums[:, -1:], by_cosine=False)


def _decayed_sums(matrix: Floats, rows: Indices, sizes: Indices) -> Floats:
    """The weighted sum of each run of `matrix[rows]`, for all runs at once by Horner's rule."""
    sums = np.zeros((len(sizes), matrix.shape[1]), np.float32)
    ends, one_each = np.cumsum(sizes), np.arange(len(sizes) + 1)
    for back in range(sizes.max(), 0, -1):
        sums *= _DECAY
        chosen = np.where(back <= sizes, rows[ends - back], -1)  # -1 adds nothing
        add_rows(sums, matrix.view(np.uint8), one_each, chosen)
    return sums
