"""How often the next item of a held-out session is among the ten that a model offers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from w2vcli.corpus.sentences import read_sentences
from w2vcli.corpus.sources import Sentences
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.reporting import Reporter
from w2vcli.vectors.order import is_sorted_by_word
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.ranking import Question, Ranking
from w2vcli.vectors.recommendations import Recommender, can_recommend

TOP = 10
HISTORY = 20  # items; earlier ones would weigh nothing, and make a long session slow
_STEPS_AT_ONCE = 1 << 15
_ITEMS_REMEMBERED = 1 << 20


class _Step(NamedTuple):
    """In rows of the vectors. None is an unknown item."""

    last: int | None
    history: list[int]  # the latest known items, oldest first
    following: int | None


@dataclass
class _Hits:
    count: int = 0
    reciprocal_ranks: float = 0.0

    def add(self, offered: list[int], following: int | None) -> None:
        if following in offered:
            self.count += 1
            self.reciprocal_ranks += 1 / (offered.index(following) + 1)


def score_held_out(
    lookup: Lookup,
    corpus: Sequence[StrPath] | Sentences,
    options: TextOptions,
    reporter: Reporter,
) -> dict[str, Any]:
    """`score_sessions` for lines or an event log, which are read as the model's corpus was."""
    if record := lookup.vectors.record:
        options = replace(options, lowercase=options.lowercase or record.lowercase)
        if record.tokenize == "words" and not options.is_event_log:
            options = replace(options, tokenize="words")
    name = corpus.name if isinstance(corpus, Sentences) else ", ".join(map(input_name, corpus))
    sessions = read_sentences(corpus, options, reporter=reporter)
    return score_sessions(lookup, sessions, name, reporter)


def score_sessions(
    lookup: Lookup, sessions: Iterable[Sequence[str]], name: str, reporter: Reporter
) -> dict[str, Any]:
    """The record that `evaluate --json` prints. A step from or to an unknown item is a miss.

    Vectors that cannot recommend offer their nearest neighbours, and only from the last item.
    """
    vectors = lookup.vectors
    recommender = Recommender(lookup) if can_recommend(vectors) else None
    if recommender is None:
        reporter.note("ranking by cosine, since these vectors lack the tables of `recommend`")

    def offers(questions: list[Question]) -> Iterator[list[int]]:
        rankings: Iterator[Ranking] = (recommender or lookup).rankings(questions, TOP)
        return (rows for rows, _ in rankings)

    popular = _most_popular(lookup)
    after_item: dict[int, list[int]] = {}
    from_last, from_history, from_popular = _Hits(), _Hits(), _Hits()
    covered = total = 0
    steps = _steps(lookup, sessions)
    while batch := list(islice(steps, _STEPS_AT_ONCE)):
        total += len(batch)
        batch = [step for step in batch if step.following is not None]
        fresh = list({step.last for step in batch if step.last is not None} - after_item.keys())
        after_item.update(zip(fresh, offers([Question([row]) for row in fresh]), strict=True))
        for last, _, following in batch:
            from_popular.add([row for row in popular if row != last][:TOP], following)
            if last is not None:
                covered += 1
                from_last.add(after_item[last], following)
        if recommender:
            batch = [step for step in batch if step.history]
            offered = offers([Question(step.history) for step in batch])
            for step, rows in zip(batch, offered, strict=True):
                from_history.add(rows, step.following)
        reporter.progress("scoring", total, None, "steps")

    if not total:
        raise W2VError(f"{name}: no session goes from one item to another; give one a line")
    if not covered:
        raise W2VError(f"{name}: the vectors lack an item in each of its {total:,} steps")
    return {
        "set": name,
        "kind": "sessions",
        "ranking": "recommend" if recommender else "cosine",
        "score": from_last.count / total,
        "mrr": from_last.reciprocal_ranks / total,
        "history_score": from_history.count / total if recommender else None,
        "history_mrr": from_history.reciprocal_ranks / total if recommender else None,
        "popular_score": from_popular.count / total if popular else None,
        "popular_mrr": from_popular.reciprocal_ranks / total if popular else None,
        "covered": covered,
        "total": total,
        "restrict": len(vectors),
    }


def _steps(lookup: Lookup, sessions: Iterable[Sequence[str]]) -> Iterator[_Step]:
    """An immediate repeat is no step."""

    @lru_cache(_ITEMS_REMEMBERED)
    def find(item: str) -> int | None:
        return lookup.finder.find(item, lookup.ignore_case)

    for session in sessions:
        history: list[int] = []
        last = None
        for place, item in enumerate(session):
            if place and item == session[place - 1]:
                continue
            row = find(item)
            if place:
                yield _Step(last, history, row)
            if row is not None:
                history = [*history, row][-HISTORY:]
            last = row


def _most_popular(lookup: Lookup) -> list[int]:
    """One more than are offered, since the last item is left out. Or none, if it is unknown."""
    if is_sorted_by_word(lookup.vectors):
        return []
    counts = lookup.vectors.counts
    if counts is None:  # the rows fall by count
        return list(range(min(TOP + 1, len(lookup.vectors))))
    return [int(row) for row in np.argsort(-counts, kind="stable")[: TOP + 1]]
