"""Adds a log's pairs to a table of fixed width, a stretch of the log at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import STARTS_SENTENCE, EncodedCorpus
from w2vcli.errors import option
from w2vcli.reporting import Reporter
from w2vcli.system.machine import require_memory
from w2vcli.system.threads import map_in_order
from w2vcli.training.pairs._counting import add_pairs
from w2vcli.training.pairs.profile import measure_profile
from w2vcli.training.update.overlap import Overlap
from w2vcli.vectors.pairs import Pairs

PARTNERS = 64  # that an item keeps
STRETCH_EVENTS = 1 << 21  # in memory at once
_PARTS_A_THREAD = 4


def count_pairs(
    corpus: EncodedCorpus, overlap: Overlap | None, threads: int, reporter: Reporter
) -> Pairs | None:
    """With a row for each item of the finished model. An update adds to its parent's, if any."""
    rows = overlap.rows if overlap else np.arange(len(corpus.vocabulary))
    items = len(overlap.all_counts()) if overlap else len(rows)
    record = overlap.parent.vectors.record if overlap else None
    old = record.pairs if record else None
    if overlap and not old:
        reporter.warn(
            f"{overlap.parent.name} has no counts of pairs, and nor will its updates; "
            "for the best recommendations, train once on the whole log, "
            f"without {option('init_from')}"
        )
        return None
    shape = items, old.counts.shape[1] if old else PARTNERS
    require_memory(8 * shape[0] * shape[1], "counting pairs", "use fewer items")

    profile = measure_profile(*next(_stretches(corpus))[:2])
    if old:
        profile += old.profile
    pairs = Pairs(np.zeros(shape, np.int32), np.zeros(shape, np.float32), profile)
    if old:
        pairs.partners[: len(old.partners)] = old.partners
        pairs.counts[: len(old.counts)] = old.counts
    for words, sessions, done in _stretches(corpus):
        _add_stretch(pairs, rows.astype(np.int32)[words], sessions, threads)
        reporter.progress("counting pairs", done, len(corpus), "events")
    return pairs


def _stretches(
    corpus: EncodedCorpus,
) -> Iterator[tuple[NDArray[np.uint32], NDArray[np.int32], int]]:
    """Each event's word and session, without immediate repeats; and how many have been read."""
    done = 0
    while done < len(corpus):
        tokens = corpus.read(done, done + STRETCH_EVENTS)
        if done + len(tokens) < len(corpus):  # the last session may go on, so it waits
            last_start = len(tokens) - 1 - (tokens[::-1] >= STARTS_SENTENCE).argmax()
            tokens = tokens[: last_start or None]
        done += len(tokens)
        is_step = np.append(True, tokens[1:] != tokens[:-1] & ~STARTS_SENTENCE)
        tokens = tokens[is_step]
        yield tokens & ~STARTS_SENTENCE, np.cumsum(tokens >= STARTS_SENTENCE, dtype=np.int32), done


def _add_stretch(
    pairs: Pairs, items: NDArray[np.int32], sessions: NDArray[np.int32], threads: int
) -> None:
    """Each thread takes whole items, so the sums are the same on any number of threads."""
    events = items.astype(np.int64) << 32
    events |= np.arange(len(items), dtype=np.int32)
    events.sort()
    even_cuts = np.linspace(0, len(events), _PARTS_A_THREAD * threads, endpoint=False, dtype=int)
    cuts = np.unique([*events.searchsorted(events[even_cuts] >> 32 << 32), len(events)])
    log, weights = np.column_stack([items, sessions]), pairs.profile.weights

    def add(part: tuple[int, int]) -> None:
        add_pairs(log, events[slice(*part)], weights, pairs.partners, pairs.counts)

    list(map_in_order(add, pairwise(cuts), threads))
