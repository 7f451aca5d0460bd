"""Which items of an event log occur near which. Vectors generalise, and these counts remember."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors.rows import Floats, Indices, blocks

REACH = 10  # places; items that are further apart make no pair
OFFSETS = (*range(1, REACH + 1), *range(-1, -REACH - 1, -1))
NAMES = "pairs.profile", "pairs.partners", "pairs.counts"

# What is assumed of a log that is too small to tell. The last is for an item picked at random.
_USUAL_LIKENESS = np.array([*(abs(d) ** -0.5 * (1 if d > 0 else 0.3) for d in OFFSETS), 0.3])
_SHARPNESS = 1.5  # a place's weight is its likeness to this power
_USUAL_SHARE = 0.3  # of a weight; so even a place that seems idle fills out a rare item's list
_COMMONEST_ITEMS = 1000


@dataclass(frozen=True)
class Profile:
    """How far order and distance matter in one log: much among clicks, not at all in baskets.

    For each of the `OFFSETS`, and last for an item picked at random, `tries` items at that place
    from another were looked at. `hits` is the sum of the chances that other sessions gave them of
    coming *next*. Both add up from one log to the next.
    """

    hits: NDArray[np.float64]
    tries: NDArray[np.float64]

    def __add__(self, other: Profile) -> Profile:
        return Profile(self.hits + other.hits, self.tries + other.tries)

    @property
    def weights(self) -> Floats:
        """What an item at each of the `OFFSETS` says of the next one, from 0 to 1."""
        measured = self._likeness[:-1] ** _SHARPNESS
        return np.asarray(measured + _USUAL_SHARE * (_USUAL_LIKENESS[:-1] - measured), np.float32)

    @property
    def age_weights(self) -> Floats:
        """What a session's last item says of the next one, then the item before it, and so on."""
        ages = np.arange(1, 2 * REACH + 1)
        measured = np.pad(self._likeness[:REACH] ** _SHARPNESS, (0, REACH))
        return np.asarray(measured + _USUAL_SHARE * (1 / ages - measured), np.float32)

    @property
    def predictability(self) -> float:
        """From 0, where an item tells no more of the next than popularity does, to 1."""
        return float(1 - self._likeness[-1])

    @cached_property
    def _likeness(self) -> NDArray[np.float64]:
        """Each place's hits, as a share of those that the next place gets in as many tries."""
        next_chance = self.hits[0] / max(self.tries[0], 1)
        likeness = np.minimum((self.hits + _USUAL_LIKENESS) / (next_chance * self.tries + 1), 1)
        # If the item before is less like the next than a random item is, the log runs one way only.
        # Unless each item then fixes the next, as in a series, an export has sorted its baskets.
        # That order says nothing, so all places count alike.
        sortedness = max(1 - likeness[REACH] / likeness[-1], 0) * max(1 - next_chance, 0)
        return np.asarray(likeness + sortedness * (1 - likeness))


@dataclass(frozen=True)
class Pairs:
    """Row a lists the items that were most often near a, in no order, and how often.

    A session adds the weight of their best place, by the profile.
    A count of 0 marks an empty slot.
    """

    partners: NDArray[np.int32]
    counts: Floats
    profile: Profile
    # Fails if the file that holds the arrays has changed.
    verify: Callable[[], None] = field(default=lambda: None, compare=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Pairs, (self.partners, self.counts, self.profile)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Pairs:
        """Raises ValueError if they have the wrong form. Their rows are checked on use."""
        profile, partners, counts = (arrays.get(name, np.zeros(0)) for name in NAMES)
        if not (
            profile.shape == (2, len(_USUAL_LIKENESS))
            and ((profile >= 0) & (profile < 2.0**63)).all()
            and partners.dtype == np.int32
            and counts.dtype == np.float32
            and counts.ndim == 2
            and partners.shape == counts.shape
            and counts.size
        ):
            raise ValueError("the pairs are damaged")
        return cls(partners, counts, Profile(*profile.astype(float)))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """By their names in a file, the widest type first."""
        profile = np.array([self.profile.hits, self.profile.tries])
        return dict(zip(NAMES, (profile, self.partners, self.counts), strict=True))

    @cached_property
    def return_share(self) -> float:
        """How much of the counts are of an item with itself, going by the commonest items."""
        rows = np.flatnonzero(self.are_sound(slice(0, _COMMONEST_ITEMS)))
        counts = self.counts[rows]
        returns = float(counts[self.partners[rows] == rows[:, None]].sum())
        return returns / max(float(counts.sum()), 1)

    def are_sound(self, rows: slice | Indices) -> NDArray[np.bool_]:
        partners, counts = self.partners[rows], self.counts[rows]
        self.verify()
        is_item = (partners >= 0) & (partners < len(self.partners))
        return np.asarray((is_item & (counts >= 0) & (counts < np.inf)).all(axis=1))

    def sound_rows(self) -> NDArray[np.bool_]:
        every = blocks(slice(0, len(self.counts)), self.counts.shape[1])
        return np.concatenate([self.are_sound(block) for block in every])

    def select(self, rows: Indices) -> Pairs:
        """The pairs among the items of `rows`, which are numbered anew in that order."""
        numbers = np.full(len(self.partners), -1, np.int32)
        numbers[rows] = np.arange(len(rows))
        partners = numbers.take(self.partners[rows], mode="clip")
        counts = np.where(partners < 0, 0, self.counts[rows])
        self.verify()
        return Pairs(partners.clip(0), counts, self.profile)
