"""Rotates one space onto another, and finds the words that lie elsewhere in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2vcli.errors import W2VError, option
from w2vcli.vectors import Vectors
from w2vcli.vectors.matching import WordFinder
from w2vcli.vectors.order import evenly_spaced, is_sorted_by_word
from w2vcli.vectors.procrustes import best_rotation
from w2vcli.vectors.queries import Lookup, Question
from w2vcli.vectors.rows import Floats, Indices, LazyRows, Rows, blocks, take, unit
from w2vcli.words.index import WordIndex

ANCHORS = 20_000  # shared words that fix the rotation; rarer ones would add only noise
NEIGHBOURS = 5
_FEWEST_JUDGED, _MOST_JUDGED = 1_000, 10_000  # bounds on the default number of words to rank
_BAND = 200  # a word is compared with a band of this many words of about its frequency
_LEAST_SPREAD = 0.007  # or a tiny move would top the list, in a band whose words barely move


@dataclass(frozen=True)
class Move:
    word: str
    drift: float  # by how much `distance` exceeds what is usual at the word's frequency
    distance: float  # 1 - the cosine of its two vectors
    source_neighbours: list[str]
    target_neighbours: list[str]
    vs_usual: float  # `drift` in units of the spread at the word's frequency


class Alignment:
    """The orthogonal Procrustes fit of `source` to `target`."""

    def __init__(self, source: Vectors, target: Vectors) -> None:
        if source.dim != target.dim:
            raise W2VError(
                f"the source has {source.dim} dimensions and the target {target.dim}; "
                f"train both with the same {option('dim')}"
            )
        self._source, self._target = source, target
        source_rows, target_rows = _shared_rows(source, target)
        self.shared = len(source_rows)
        sides = (source, source_rows), (target, target_rows)
        ranks = [rows for vectors, rows in sides if not is_sorted_by_word(vectors)]
        # A word's frequency is taken from the side on which it is rarer.
        order = np.argsort(np.max(ranks or [source_rows], axis=0), kind="stable")
        self._source_rows, self._target_rows = source_rows[order], target_rows[order]
        # Words too few for two bands are all compared alike, so their order does not matter.
        self.can_list_moves = bool(ranks) or self.shared < 2 * _BAND
        if self.shared <= source.dim:
            raise W2VError(
                f"the source and the target share {self.shared:,} words, too few to fix a rotation "
                f"in {source.dim} dimensions; check that both use the same case and tokenising"
            )
        anchors, images = self._directions(
            slice(0, ANCHORS) if ranks else evenly_spaced(self.shared, ANCHORS)
        )
        self.rotation = best_rotation(anchors, images)
        self.mean_cosine = float((anchors @ self.rotation * images).sum(axis=1).mean())

    def rotated(self, model: Vectors) -> Vectors:
        """The source, or some parts of it, in the target's space. Products of its rows stay."""
        return model.with_tables(lambda _, rows: self._rotate(rows))

    def moves(self, top: int, restrict: int | None = None) -> list[Move]:
        """The `top` words that drifted most, of the `restrict` most frequent shared ones.

        A `restrict` of 0 is all of them. None is their more frequent half, within 1,000 to 10,000.
        """
        if not self.can_list_moves:
            raise W2VError(
                "drift is judged among words of like frequency, but both files are sorted by word; "
                "give one as it was trained, or only rotate"
            )
        if restrict is None:
            restrict = min(max(self.shared // 2, _FEWEST_JUDGED), _MOST_JUDGED)
        judged = np.arange(min(restrict or self.shared, self.shared))
        distances = self._distances(judged)
        drifts = distances - _by_band(distances, np.median)
        # Rare words' vectors are noisier, so a drift is measured against its band's spread.
        vs_usual = drifts / _spread(distances).clip(_LEAST_SPREAD)
        chosen = np.argsort(-vs_usual, kind="stable")[:top]
        source_rows = self._source_rows[chosen]
        before = _neighbours(self._source, source_rows)
        after = _neighbours(self._target, self._target_rows[chosen])
        return [
            Move(
                word=self._source.index[source_rows[rank]],
                drift=float(drifts[at]),
                distance=float(distances[at]),
                source_neighbours=before[rank],
                target_neighbours=after[rank],
                vs_usual=float(vs_usual[at]),
            )
            for rank, at in enumerate(chosen)
        ]

    def _distances(self, shared: Indices) -> Floats:
        distances = np.empty(len(shared), np.float32)
        for block in blocks(slice(0, len(shared)), self._source.dim):
            before, after = self._directions(shared[block])
            distances[block] = 1 - (before @ self.rotation * after).sum(axis=1)
        return distances.clip(0, 2)

    def _directions(self, shared: slice | Indices) -> tuple[Floats, Floats]:
        return (
            unit(Lookup(self._source).matrix(self._source_rows[shared].tolist())),
            unit(Lookup(self._target).matrix(self._target_rows[shared].tolist())),
        )

    def _rotate(self, rows: Rows) -> LazyRows:
        shape = len(rows), self._source.dim
        return LazyRows(shape, lambda which: take(rows, which) @ self.rotation)


def _shared_rows(source: Vectors, target: Vectors) -> tuple[Indices, Indices]:
    """The shared words' rows in the source and in the target."""
    # Index the target's words followed by the source's. A source word that the target has too
    # then first occurs at its row in the target.
    both = WordIndex(target.index.packed + source.index.packed)
    target_rows = both.first_rows[len(target) :].astype(np.int64)
    # The rest may match in another case or spelling, as a query would, if that row is still free.
    finder, taken = WordFinder(target.index), np.zeros(len(both), bool)
    taken[target_rows] = True
    for row in np.flatnonzero(target_rows >= len(target)).tolist():
        found = finder.find(source.index[row])
        if found is not None and not taken[found]:
            target_rows[row], taken[found] = found, True
    source_rows = np.flatnonzero(target_rows < len(target))
    return source_rows, target_rows[source_rows]


def _by_band(values: Floats, summary: Callable[[Floats], Any]) -> Floats:
    """For each word, the `summary` (such as the median) of the values in its frequency band."""
    bands = np.array_split(values, max(1, len(values) // _BAND))
    return np.concatenate([np.full_like(band, summary(band)) for band in bands])


def _spread(distances: Floats) -> Floats:
    """Each band's median absolute deviation. Unlike a standard deviation, it ignores outliers."""
    deviations = np.abs(distances - _by_band(distances, np.median))
    return _by_band(deviations, np.median)


def _neighbours(vectors: Vectors, rows: Indices) -> list[list[str]]:
    questions = [Question([row]) for row in rows.tolist()]
    answers = Lookup(vectors).neighbours(questions, NEIGHBOURS)
    return [[word for word, _ in answer] for answer in answers]
