"""Measures how far order and distance matter in a log."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors.pairs import OFFSETS, Profile

_MOST_TRIES = 1 << 16  # for each offset
_DOUBT = 5  # steps added to each item's own, since a rare item's few say little


def measure_profile(items: NDArray[np.uint32], sessions: NDArray[np.int32]) -> Profile:
    """What comes next in the odd sessions is tried on the even ones, and the other way round."""
    sources = 2 * items.astype(np.int64) + sessions % 2  # an item, in one half of the log
    has_next = sessions[:-1] == sessions[1:]
    steps, step_counts = np.unique(
        sources[:-1][has_next] << 32 | items[1:][has_next], return_counts=True
    )
    totals = np.bincount(sources[:-1][has_next], minlength=sources.max() + 2) + _DOUBT

    def chances(places: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.float64]:
        """That each item at `others` comes next after the one at `places`, by the other half."""
        is_pair = items[places] != items[others]
        source = sources[places[is_pair]] ^ 1
        wanted = source << 32 | items[others[is_pair]]
        found = steps.searchsorted(wanted)
        is_found = found < len(steps)
        is_found[is_found] = steps[found[is_found]] == wanted[is_found]
        result = np.zeros(len(wanted))
        result[is_found] = step_counts[found[is_found]] / totals[source[is_found]]
        return result

    random = np.random.default_rng(0)
    tried = random.choice(len(items), min(len(items), _MOST_TRIES), replace=False)
    tried = tried[np.argsort(sources[tried], kind="stable")]  # so that searches hit the cache
    results = []
    for offset in OFFSETS:
        places = tried[(tried + offset >= 0) & (tried + offset < len(items))]
        places = places[sessions[places] == sessions[places + offset]]
        results.append(chances(places, places + offset))
    results.append(chances(tried, random.permutation(tried)))
    return Profile(np.array([r.sum() for r in results]), np.array([len(r) for r in results], float))
