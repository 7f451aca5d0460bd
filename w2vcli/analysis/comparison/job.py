"""A whole comparison: from two groups of documents to the words that they use differently."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from w2vcli.analysis.comparison.contexts import Contexts, typical_words
from w2vcli.analysis.comparison.documents import Documents
from w2vcli.analysis.comparison.groups import Groups
from w2vcli.analysis.comparison.shuffles import FEWEST_DOCUMENTS, FEWEST_USES, shuffle_test
from w2vcli.analysis.texts.embedder import Embedder
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.rows import Indices
from w2vcli.words import quote

TOP = 20
MOST_TESTED = 10_000  # of the most frequent words; a rarer one can be named
LEVEL = 0.05  # of significance, for the summary and the figure
_NEEDS = f"each group must use it {FEWEST_USES} times, spread over {FEWEST_DOCUMENTS} documents"


@dataclass(frozen=True)
class Change:
    word: str
    change: float  # the distance between its two mean contexts, less what noise gives
    p: float  # allowing for the number of words tested
    counts: dict[str, int]  # in each group
    contexts: dict[str, list[str]]  # the words that stand near it more in each group


@dataclass(frozen=True)
class Comparison:
    groups: list[str]
    changes: list[Change]  # the largest first
    tested: int
    failures: list[str]  # why some named words could not be tested


def compare_groups(
    embedder: Embedder, groups: Groups, words: Sequence[str], top: int | None, reporter: Reporter
) -> Comparison:
    """Lists all the named `words` or, with none, the `top` of the frequent ones. 0 is all."""
    if top is not None and top < 0:
        raise UsageError(f"{option('top')} must be 0 or more")
    lookup = embedder.lookup
    named, failures = _find_words(lookup, words)
    # The products are small, so BLAS's threads would only fight with ours.
    with ScratchFile() as scratch, threadpool_limits(1, "blas"):
        documents = Documents(groups.batches, embedder, scratch)
        names = groups.names
        _check_and_describe(documents, groups, reporter)
        rows = named if words else _frequent_words(documents.counts.sum(axis=0))
        contexts = Contexts(lookup, documents, rows)
        change, p = shuffle_test(contexts, documents.bundle_groups, reporter)
        is_tested = ~np.isnan(change)
        if words:
            failures += [_too_rare(lookup, row, documents, names) for row in rows[~is_tested]]
        if not (tested := np.count_nonzero(is_tested)):
            raise W2VError("\n".join(failures) or f"no word is frequent enough to test: {_NEEDS}")
        reporter.note(
            f"words tested: {tested:,}, of which {np.sum(p[is_tested] <= LEVEL):,} "
            f"differ with p up to {LEVEL}"
        )
        limit = TOP if top is None and not words else top or tested
        listed = np.argsort(-change, kind="stable")[: min(limit, tested)]
        typical = typical_words(documents, rows[listed])
    index = lookup.vectors.index
    order = groups.order()
    changes = [
        Change(
            index[rows[at]],
            round(max(float(change[at]), 0), 6),
            float(p[at]),
            {names[group]: int(documents.counts[group, rows[at]]) for group in order},
            {names[group]: [index[row] for row in near[group]] for group in order},
        )
        for at, near in zip(listed, typical, strict=True)
    ]
    return Comparison([names[group] for group in order], changes, int(tested), failures)


def _find_words(lookup: Lookup, words: Sequence[str]) -> tuple[Indices, list[str]]:
    rows = {word: lookup.row(word) for word in words}
    found = [row for row in dict.fromkeys(rows.values()) if row is not None]
    unknown = [lookup.unknown_word(word) for word, row in rows.items() if row is None]
    if unknown and not found:
        raise unknown[0]
    return np.array(found, np.int64), list(map(str, unknown))


def _frequent_words(counts: Indices) -> Indices:
    rows = np.argsort(-counts, kind="stable")[:MOST_TESTED]
    return rows[counts[rows] >= 2 * FEWEST_USES]


def _check_and_describe(documents: Documents, groups: Groups, reporter: Reporter) -> None:
    known = documents.counts.sum(axis=1)
    if known.sum() < documents.unknown_words:
        reporter.warn(
            f"the vectors lack {documents.unknown_words:,} of the text's "
            f"{known.sum() + documents.unknown_words:,} words; train them on this text"
        )
    for name, size in zip(groups.names, documents.sizes, strict=True):
        if size < FEWEST_DOCUMENTS:
            raise W2VError(
                f"a group needs {FEWEST_DOCUMENTS} documents with known words, and {quote(name)} "
                f"has {size}; {groups.advice}"
            )
    for group in groups.order():
        reporter.note(
            f"{groups.names[group]}: {documents.sizes[group]:,} documents, "
            f"{known[group]:,} known words"
        )


def _too_rare(lookup: Lookup, row: int, documents: Documents, names: list[str]) -> str:
    first, second = documents.counts[:, row]
    return (
        f"{quote(lookup.vectors.index[row])} is too rare to test, with {first:,} uses "
        f"in {quote(names[0])} and {second:,} in {quote(names[1])}; {_NEEDS}"
    )
