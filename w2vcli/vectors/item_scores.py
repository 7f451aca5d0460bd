"""How an item is scored as the next one of a session. A higher score is likelier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.pairs import Pairs
from w2vcli.vectors.record import TrainedTables
from w2vcli.vectors.rows import Floats, Indices, take

# With pairs. These were tuned on the nine logs that docs/items.md names.
_PRODUCT_WEIGHT = 0.4  # in a log that is wholly predictable
_POPULARITY_WEIGHT = 0.25  # in a log that is not predictable at all
_DOUBT = 50  # added to the sum of an item's pairs, so that a rare item's few count for less
_TELLING_SHARE = 0.001  # of an item's pairs; a partner with so much is made twice as likely
# A common item meets many others by chance. As in item-kNN, its share counts for less: by this
# power of how often it has occurred, past the first few times.
_DAMPING, _FEW_TIMES = 0.3, 20
# Even an item that nobody has returned to is its own partner, at this many times the log's rate.
_RETURN_WEIGHT = 5

# Without pairs. These stay as they are, so that stored models keep their answers.
_DECAYING = np.float32(0.4) ** np.arange(40, dtype=np.float32)  # the rest would change no float32
_POPULARITY_DISCOUNT = 0.2  # old counts overstate what is popular now
_ORDERED_REVERSE_SHARE = 0.1


class Histories(NamedTuple):
    """The latest items of some sessions, each with its share of its session's weight."""

    items: Indices  # each row that occurs, once
    places: Indices  # in `items`: session s has `places[starts[s]:starts[s + 1]]`
    starts: Indices
    shares: Floats  # of each place

    @classmethod
    def of(cls, sessions: list[Sequence[int]], weights: Floats) -> Histories:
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


@dataclass(frozen=True)
class Scores:
    """The score of b after a session is

        forward * input[a].target[b] + reverse * input[b].target[a] + popularity * ln(count[b])
        + ln(1 + evidence(a, b))

    where the products and the pairs' evidence are means over the session's items a. All but the
    last term is one product, of `as_queries` and `as_answers`.
    """

    counts: Indices
    tables: TrainedTables | None
    pairs: Pairs | None
    age_weights: Floats  # of the session's last item, the one before it, and so on
    forward: float
    reverse: float
    popularity: float
    damping: float = 0.0

    def as_queries(self, rows: Indices) -> Floats:
        columns = [np.full(len(rows), self.popularity, np.float32)]
        if self.tables:
            columns.append(take(self.tables.input, rows) * np.float32(self.forward))
            columns.append(take(self.tables.target, rows) * np.float32(self.reverse))
        return np.column_stack(columns)

    def as_answers(self, rows: Indices) -> Floats:
        columns = [np.log(self.counts[rows], dtype=np.float32)]
        if self.tables:
            columns += [take(self.tables.target, rows), take(self.tables.input, rows)]
        return np.column_stack(columns)

    def evidence(self, pairs: Pairs, rows: Indices) -> tuple[Indices, Floats]:
        """The partners of these items, and each one's share of its row, in telling shares."""
        partners, counts = pairs.partners[rows], pairs.counts[rows]
        commonness = 1 + self.counts[partners].astype(np.float32) / _FEW_TIMES
        shares = counts / (counts.sum(axis=1, keepdims=True) + _DOUBT)
        returns = np.full(len(rows), _RETURN_WEIGHT * pairs.return_share, np.float32)
        shares = np.column_stack([shares / commonness**self.damping, returns])
        return np.column_stack([partners, rows]), shares / _TELLING_SHARE

    def pairs_alone(self) -> Scores:
        """The baseline of counting. Popularity only breaks ties, and fills a list."""
        return replace(self, tables=None, popularity=1e-5, damping=0.0)


def own_scores(vectors: Embeddings) -> Scores | None:
    """How a model scores the next item, if it can."""
    record = vectors.record
    if record is None or record.counts is None:
        return None
    settings, counts = record.settings, record.counts
    is_skip_gram = settings.get("model") == "sg" and not settings.get("subwords")
    tables = record.tables if is_skip_gram and settings.get("negative") else None
    if record.pairs:
        return _with_pairs(counts, tables, record.pairs)
    if tables:
        exponent, is_ordered = settings.get("ns_exponent", 0), bool(settings.get("is_ordered"))
        return _without_pairs(counts, tables, exponent, is_ordered)
    return None


def _with_pairs(counts: Indices, tables: TrainedTables | None, pairs: Pairs) -> Scores:
    """The less an item tells of the next in this log, the more popularity counts."""
    predictability = pairs.profile.predictability
    product = _PRODUCT_WEIGHT * predictability / 2
    popularity = _POPULARITY_WEIGHT * (1 - predictability)
    ages = pairs.profile.age_weights
    return Scores(counts, tables, pairs, ages, product, product, popularity, _DAMPING)


def _without_pairs(
    counts: Indices, tables: TrainedTables, ns_exponent: float, is_ordered: bool
) -> Scores:
    """For skip-gram from lines of text, or from w2v 0.3.0.

    With noise drawn by counts to the power e, the forward product estimates
    `ln P(b|a) - e ln P(b)`, and by Bayes' rule the reverse is `ln P(b|a) - ln P(b)`, each up to a
    term in a. Their mean is less noisy than either, and popularity makes it ln P(b|a).

    An ordered model has learned only what follows what, so its reverse product has a small share.
    """
    reverse = _ORDERED_REVERSE_SHARE if is_ordered else 0.5
    popularity = ns_exponent + reverse * (1 - ns_exponent) - _POPULARITY_DISCOUNT
    return Scores(counts, tables, None, _DECAYING, 1 - reverse, reverse, popularity)
