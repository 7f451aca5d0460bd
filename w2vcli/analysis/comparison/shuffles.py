"""A permutation test of many words at once (Westfall and Young's step with the maximum).

The bundles are dealt to the two groups at random, many times. A word's p is the share of deals in
which any word at all stood out as far as it does in the real one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.comparison._contexts import squared_distances
from w2vcli.analysis.comparison.contexts import WIDTH, Contexts
from w2vcli.reporting import Reporter
from w2vcli.vectors.rows import Floats, Indices, in_threads

DEALS = 500  # the real one among them
# What each group must have of a word, in the real deal as in any other.
FEWEST_DOCUMENTS, FEWEST_USES = 5, 10
_VALUES_AT_ONCE = 1 << 23  # on each thread
_ROUNDING = 1e-4  # deals that differ by less are the same deal


class Tested(NamedTuple):
    change: NDArray[np.float64]
    p: NDArray[np.float64]


def shuffle_test(contexts: Contexts, groups: Indices, reporter: Reporter) -> Tested:
    """`groups` are those of the bundles. A word that too few of them use has a change of NaN."""
    # A row for each bundle, with a 1 where it is in the second group. The first deal is the real
    # one, and an extra one at the end gives the totals of both groups.
    shuffled = np.random.default_rng(0).permuted(np.tile(groups, (DEALS - 1, 1)), axis=1)
    deals = np.ascontiguousarray(np.vstack([groups, shuffled, np.ones_like(groups)]).T, np.float32)
    style = _style_differences(contexts, deals)

    def test(words: Indices) -> tuple[Floats, Floats]:
        totals = [
            _totals(deals[bundles], uses, means, style)
            for bundles, uses, means in contexts.means(words)
        ]
        return _score(np.reshape(totals, (-1, 5, DEALS + 1)).swapaxes(0, 1))

    spread = np.count_nonzero(contexts.counts, axis=1)
    # A word needs memory for its contexts, and for what is worked out of each deal.
    turns = np.cumsum(spread * WIDTH + 20 * DEALS) // _VALUES_AT_ONCE
    parts = np.split(np.arange(len(spread)), np.flatnonzero(np.diff(turns)) + 1)
    change, real = np.empty((2, len(spread)))
    highest = np.full(DEALS, -np.inf)
    for words, (changes, scores) in zip(parts, in_threads(test, parts), strict=True):
        highest = np.maximum(highest, scores.max(axis=0, initial=-np.inf))
        change[words], real[words] = changes, scores[:, 0]
        reporter.progress("shuffling", int(words.max(initial=0)) + 1, len(spread), "words")
    change[real == -np.inf] = np.nan
    return Tested(change, (highest >= real[:, None] - _ROUNDING).mean(axis=1))


def _style_differences(contexts: Contexts, deals: Floats) -> Floats:
    """In each deal, the second group's mean context less the first's, over all words."""
    sums, counts = contexts.of_all_words()
    first, second = (
        group.T @ sums / (counts @ group).clip(1)[:, None] for group in (1 - deals, deals)
    )
    return np.asarray(second - first, np.float32)


def _totals(deals: Floats, uses: NDArray[np.int32], means: Floats, style: Floats) -> Floats:
    """Five numbers for each deal, which are all that the test needs of one word.

    Four are totals of the second group: bundles, uses, weights and squared deviations. The last is
    the squared distance between the groups' means.
    """
    # A bundle with many uses knows more, but not in proportion, since a text repeats itself.
    weights = np.sqrt(uses, dtype=np.float32)
    means -= weights @ means / (weights.sum() or 1)
    means *= weights[:, None]
    terms = np.array([uses > 0, uses, weights, np.vecdot(means, means)], np.float32)
    totals = terms @ deals
    # The deviations add up to nothing, so one group's sum of them gives both means.
    second = totals[2]
    scales = 1 / np.maximum(second, 1) + 1 / np.maximum(second[-1] - second, 1)
    # Without `style`, a difference in style would show in every word.
    return np.vstack([totals, squared_distances(deals.T @ means, scales, style)])


def _score(totals: Floats) -> tuple[Floats, Floats]:
    """Each word's change, and how far it stands out in each deal, in standard deviations."""
    second, whole = totals[:4, :, :-1], totals[:4, :, -1:]
    bundles, uses, weights, squares = np.stack([whole - second, second], axis=1)
    distance = np.sqrt(totals[4, :, :-1])
    # The distance that noise alone gives. It is greater if the word is rare on one side, so a word
    # that only became more frequent does not stand out.
    noise = np.sqrt((squares.clip(0) / weights.clip(1) ** 2).sum(axis=0)).clip(_ROUNDING)
    # Wilson and Hilferty's cube root of a squared ratio gives all words about the same tail.
    ratios = np.cbrt(distance / noise) ** 2
    scores = ratios - ratios.mean(axis=1, keepdims=True)
    scores /= ratios.std(axis=1, keepdims=True).clip(_ROUNDING)
    scores[((bundles < FEWEST_DOCUMENTS) | (uses < FEWEST_USES)).any(axis=0)] = -np.inf
    return distance[:, 0] - noise[:, 0], scores
