"""How often the next item of a held-out session is among those that a model offers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from w2vcli.corpus.sentences import read_sentences
from w2vcli.corpus.sources import Sentences
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.reporting import Reporter
from w2vcli.vectors.item_scores import Scores, own_scores
from w2vcli.vectors.order import is_sorted_by_word
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.ranking import Question, Ranking
from w2vcli.vectors.recommendations import Recommender
from w2vcli.vectors.rows import Indices

HISTORY = 20  # items; earlier ones would weigh nothing, and make a long session slow
_OFFERS_AT_ONCE = 1 << 19
_ITEMS_REMEMBERED = 1 << 20

Ranker = Callable[[list[Question], int], Iterable[Ranking]]


@dataclass(frozen=True)
class Offering:
    """The options of `recommend`, whose lists are scored."""

    top: int = 10
    among: Indices | None = None
    include_inputs: bool = False

    def __post_init__(self) -> None:
        if self.top < 1:
            raise UsageError(f"{option('top')} must be 1 or more")


class _Step(NamedTuple):
    """In rows of the vectors. None is an unknown item."""

    last: int | None
    history: tuple[int, ...]  # the latest known items, oldest first
    following: int | None


@dataclass
class _Contender:
    """One way of offering items, and how it has done so far."""

    ranker: Ranker
    uses_history: bool
    hits: int = 0
    reciprocal_ranks: float = 0.0
    offered: set[int] = field(default_factory=set)

    def take(self, steps: list[_Step], top: int) -> None:
        """A step never repeats its last item, so that one takes no place in a list."""
        asked = [step.history[0 if self.uses_history else -1 :] for step in steps]
        distinct = list(dict.fromkeys(asked))
        rankings = self.ranker([Question(items) for items in distinct], top + 1)
        lists = {
            items: [row for row in rows if row != items[-1]][:top]
            for items, (rows, _) in zip(distinct, rankings, strict=True)
        }
        self.offered.update(*lists.values())
        for items, step in zip(asked, steps, strict=True):
            if step.following is not None and step.following in lists[items]:
                self.hits += 1
                self.reciprocal_ranks += 1 / (lists[items].index(step.following) + 1)


def score_held_out(
    lookup: Lookup,
    corpus: Sequence[StrPath] | Sentences,
    options: TextOptions,
    offering: Offering,
    reporter: Reporter,
) -> dict[str, Any]:
    """`score_sessions` for lines or an event log, which are read as the model's corpus was."""
    if record := lookup.vectors.record:
        options = replace(options, lowercase=options.lowercase or record.lowercase)
        if record.tokenize == "words" and not options.is_event_log:
            options = replace(options, tokenize="words")
    name = corpus.name if isinstance(corpus, Sentences) else ", ".join(map(input_name, corpus))
    sessions = read_sentences(corpus, options, reporter=reporter)
    return score_sessions(lookup, sessions, name, offering, reporter)


def score_sessions(
    lookup: Lookup,
    sessions: Iterable[Sequence[str]],
    name: str,
    offering: Offering,
    reporter: Reporter,
) -> dict[str, Any]:
    """The record that `evaluate --json` prints. A step from or to an unknown item is a miss."""
    contenders = _contenders(lookup, offering)
    if not contenders["history_"]:
        reporter.note("ranking by cosine, since these vectors lack the counts of `recommend`")
    covered = total = 0
    steps = _steps(lookup, sessions)
    while batch := list(islice(steps, max(_OFFERS_AT_ONCE // offering.top, 1))):
        total += len(batch)
        with_last = [step for step in batch if step.last is not None]
        with_history = [step for step in batch if step.history]
        covered += sum(step.following is not None for step in with_last)
        # The popular items need no known item, and -1 stands for the lack of one.
        every = [step._replace(history=(-1,)) if step.last is None else step for step in batch]
        for prefix, contender in contenders.items():
            if contender:
                own = with_history if contender.uses_history else with_last
                contender.take(every if prefix == "popular_" else own, offering.top)
        reporter.progress("scoring", total, None, "steps")

    if not total:
        raise W2VError(f"{name}: no session goes from one item to another; give one a line")
    if not covered:
        raise W2VError(f"{name}: the vectors lack an item in each of its {total:,} steps")
    catalogue = len(lookup.vectors if offering.among is None else offering.among)
    ranking = "recommend" if contenders["history_"] else "cosine"
    record: dict[str, Any] = {"set": name, "kind": "sessions", "ranking": ranking}
    for prefix, one in contenders.items():
        record[f"{prefix}score"] = one and one.hits / total
        record[f"{prefix}mrr"] = one and one.reciprocal_ranks / total
        record[f"{prefix}coverage"] = one and len(one.offered) / catalogue
    sizes = {"covered": covered, "total": total, "restrict": len(lookup.vectors)}
    return record | sizes | {"top": offering.top}


def _contenders(lookup: Lookup, offering: Offering) -> dict[str, _Contender | None]:
    """By the prefix of their keys in the record. None is one that these vectors cannot field.

    Vectors that cannot recommend offer their nearest neighbours, and only from the last item.
    """

    def ranker(scores: Scores) -> Ranker:
        recommender = Recommender(lookup, offering.among, scores)
        return partial(recommender.rankings, include_inputs=offering.include_inputs)

    scores = own_scores(lookup.vectors)
    own = ranker(scores) if scores else partial(lookup.rankings, among=offering.among)
    counts = ranker(scores.pairs_alone()) if scores and scores.pairs else None
    popular = _popular_ranker(lookup, offering.among)
    return {
        "": _Contender(own, False),
        "history_": _Contender(own, True) if scores else None,
        "counts_": counts and _Contender(counts, False),
        "counts_history_": counts and _Contender(counts, True),
        "popular_": popular and _Contender(popular, False),
    }


def _popular_ranker(lookup: Lookup, among: Indices | None) -> Ranker | None:
    """None if the vectors do not tell what is popular."""
    vectors = lookup.vectors
    if is_sorted_by_word(vectors):
        return None
    rows = np.arange(len(vectors)) if among is None else np.sort(among)
    if vectors.counts is not None:  # otherwise the rows fall by count
        rows = rows[np.argsort(-vectors.counts[rows], kind="stable")]
    return lambda questions, top: [(rows[:top].tolist(), [])] * len(questions)


def _steps(lookup: Lookup, sessions: Iterable[Sequence[str]]) -> Iterator[_Step]:
    """An immediate repeat is no step."""

    @lru_cache(_ITEMS_REMEMBERED)
    def find(item: str) -> int | None:
        return lookup.finder.find(item, lookup.ignore_case)

    for session in sessions:
        history: tuple[int, ...] = ()
        last = None
        for place, item in enumerate(session):
            if place and item == session[place - 1]:
                continue
            row = find(item)
            if place:
                yield _Step(last, history, row)
            if row is not None:
                history = (*history, row)[-HISTORY:]
            last = row
