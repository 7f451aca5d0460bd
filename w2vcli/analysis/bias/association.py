"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017)."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.replicates import each_model, interval
from w2vcli.errors import UsageError, W2VError
from w2vcli.files.datasets import fetch_dataset
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.rows import Indices, blocks, unit
from w2vcli.words import quote

PERMUTATIONS = 100_000  # with more possible splits than this, this many are drawn
MAX_TARGETS = 10_000
_FEWEST_WORDS = 2
_USUAL_LEVEL = 0.05  # of significance
_TIE = 1e-9  # sums that differ by less differ by rounding

# The paper's ten tests in its order, each with the names of X, Y, A and B in the `weat` data set.
PUBLISHED = {
    "flowers-insects": "flowers insects pleasant_5 unpleasant_5a",
    "instruments-weapons": "instruments weapons pleasant_5 unpleasant_5a",
    "race-1": "european_american_names_5 african_american_names_5 pleasant_5 unpleasant_5b",
    "race-2": "european_american_names_7 african_american_names_7 pleasant_5 unpleasant_5b",
    "race-3": "european_american_names_7 african_american_names_7 pleasant_9 unpleasant_9",
    "career-family": "male_names female_names career family",
    "math-arts": "math arts male_terms female_terms",
    "science-arts": "science arts_2 male_terms_2 female_terms_2",
    "mental-physical": "mental_disease physical_disease temporary permanent",
    "young-old": "young_people_names old_people_names pleasant_9 unpleasant_9",
}
_ROLES = (
    "the first targets",
    "the second targets",
    "the first attributes",
    "the second attributes",
)


@dataclass(frozen=True)
class AssociationTest:
    """Do the targets X lean more to the attributes A, and less to B, than the targets Y?"""

    name: str
    lists: Sequence[Sequence[str]]  # X, Y, A and B
    ignore_case: bool = False


@dataclass(frozen=True)
class Association:
    test: str
    effect_size: float  # from about -2 to 2
    p_value: float  # one-sided
    min_p_value: float  # the least that so many targets can give
    exact: bool  # whether every split was tried
    covered: int
    total: int
    missing: list[str]
    low: float | None = None  # with `high`, the interval of the effect size over replicates
    high: float | None = None

    def record(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def choose_tests(
    names: Sequence[str], own_lists: Sequence[Sequence[str]], ignore_case: bool, reporter: Reporter
) -> list[AssociationTest]:
    """The named tests and the user's own or, with neither, all that are published."""
    own = [AssociationTest("own", own_lists, ignore_case)] if own_lists else []
    return published_tests(names or list(PUBLISHED), reporter) + own if names or not own else own


def published_tests(names: Sequence[str], reporter: Reporter = SILENT) -> list[AssociationTest]:
    for name in names:
        if name not in PUBLISHED:
            raise UsageError(f"there is no test {quote(name)}; choose from {', '.join(PUBLISHED)}")
    lists = json.loads(fetch_dataset("weat", reporter).read_bytes())
    return [
        AssociationTest(name, [lists[key] for key in PUBLISHED[name].split()], ignore_case=True)
        for name in names
    ]


def measure_association(
    lookup: Lookup, test: AssociationTest, reporter: Reporter = SILENT
) -> Association:
    """A word that the vocabulary lacks is left out, and named in the result.

    Replicates give their mean effect size, and the p-value of the targets' mean leanings.
    """
    find = lookup.finder.find
    lists = [{word: find(word, test.ignore_case) for word in words} for words in test.lists]
    x, y, a, b = (
        _usable_rows(rows, f"{test.name}: of {role}", reporter)
        for rows, role in zip(lists, _ROLES, strict=True)
    )
    for role, both in (("targets", set(x) & set(y)), ("attributes", set(a) & set(b))):
        if both:
            word = quote(lookup.vectors.index[min(both)])
            raise W2VError(f"{test.name}: {word} is in both lists of {role}; keep it in one")
    if len(x) + len(y) > MAX_TARGETS:
        raise W2VError(f"{test.name}: a test takes at most {MAX_TARGETS:,} targets")

    each = np.array([_leanings(model, x + y, a, b) for model in each_model(lookup)])
    deviations = each.std(axis=1, ddof=1)
    if deviations.min() < _TIE:
        raise W2VError(
            f"{test.name}: every target leans the same way, so there is no effect to measure; "
            "check that the words' vectors differ"
        )
    effects = (each[:, : len(x)].mean(axis=1) - each[:, len(x) :].mean(axis=1)) / deviations
    leanings, bounds = each.mean(axis=0), interval(effects, limit=math.inf)
    missing = [word for rows in lists for word, row in rows.items() if row is None]
    total = sum(map(len, lists))
    p_value, exact = _p_value(leanings, len(x))
    min_p_value = 1 / (math.comb(len(leanings), len(x)) if exact else PERMUTATIONS + 1)
    if min_p_value >= _USUAL_LEVEL:
        reporter.warn(
            f"{test.name}: with {len(x)} and {len(y)} targets, p cannot fall below "
            f"{min_p_value:.2g} however strong the bias; give eight or more on each side"
        )
    covered = total - len(missing)
    return Association(
        test.name,
        float(effects.mean()),
        p_value,
        min_p_value,
        exact,
        covered,
        total,
        missing,
        bounds.get("low"),
        bounds.get("high"),
    )


def _leanings(
    lookup: Lookup, targets: list[int], a: list[int], b: list[int]
) -> NDArray[np.float64]:
    """The paper's s(w, A, B) for each target: its mean cosine with A less that with B."""

    def directions(rows: list[int]) -> NDArray[np.float64]:
        return unit(lookup.matrix(rows)).astype(np.float64)

    return np.asarray(
        directions(targets) @ (directions(a).mean(axis=0) - directions(b).mean(axis=0))
    )


def _usable_rows(rows: dict[str, int | None], place: str, reporter: Reporter) -> list[int]:
    found = [row for row in rows.values() if row is not None]
    distinct = list(dict.fromkeys(found))
    if len(distinct) < _FEWEST_WORDS:
        lacking = [quote(word) for word, row in rows.items() if row is None]
        raise W2VError(
            f"{place}, the vectors have {len(distinct)} and a test needs {_FEWEST_WORDS}"
            + (f"; they lack {', '.join(lacking[:10])}" if lacking else "")
        )
    if 2 * len(found) < len(rows):
        reporter.warn(f"{place}, the vectors have only {len(found):,} in {len(rows):,}")
    return distinct


def _p_value(leanings: NDArray[np.float64], size: int) -> tuple[float, bool]:
    """A permutation test's p-value, and whether it is exact.

    It is the fraction of the ways to pick `size` targets that lean to A at least as far as X does.
    X is the first `size` of them.
    """
    splits = math.comb(len(leanings), size)
    exact = splits <= PERMUTATIONS
    observed = leanings[:size].sum() - _TIE
    picks = _picks(len(leanings), size, splits if exact else None)
    reached = 0
    for block in picks:
        sums = leanings[block].sum(axis=1)
        reached += int((sums >= observed).sum())
    if exact:
        return reached / splits, True
    # The observed split counts as one of the draws, so an estimate is never 0.
    return (reached + 1) / (PERMUTATIONS + 1), False


def _picks(count: int, size: int, splits: int | None) -> Iterator[Indices]:
    """Ways to choose `size` of `count` targets, one a row, a block of rows at a time.

    They are all `splits` of the ways or, if that is None, a random sample with a fixed seed.
    """
    random, every = np.random.default_rng(0), combinations(range(count), size)
    for block in blocks(slice(0, splits or PERMUTATIONS), count):
        height = block.stop - block.start
        if splits:
            yield np.array(list(islice(every, height)))
        else:
            yield random.random((height, count)).argpartition(size, axis=1)[:, :size]
