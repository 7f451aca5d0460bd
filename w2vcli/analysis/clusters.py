"""Word classes by spherical k-means: each word joins the centre nearest by cosine."""

import math

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError, W2VError
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.machine import require_memory
from w2vcli.vectors._arithmetic import add_rows
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.rows import Floats, Indices, blocks, copy_rows, unit
from w2vcli.vectors.search import as_panels, map_products

MAX_ROUNDS = 50
_SETTLED = 0.002  # the share of words that may still change class in the last round
_ENOUGH_A_CLASS = 4000  # words; so many place the centres about as well as all would
_ROUNDS_AFTER_A_SAMPLE = 4
_SAMPLE_A_CLASS = 8  # the first centres are chosen from a sample of this many words for each class
_SMALLEST_SAMPLE = 4096
_PANEL = 64  # words; BLAS multiplies so few in place, where it would copy more each time
_PRODUCTS = 1 << 18  # cosines held at a time, to stay in the cache
_FEWEST_POINTS = 256  # with fewer points in a product, reading the centres would take most of it


def cluster_words(
    vectors: Embeddings, classes: int, seed: int, reporter: Reporter = SILENT
) -> Indices:
    """Each word's class. None is empty, and they are numbered by their most frequent words."""
    count, dim = vectors.rows.shape
    if classes < 1 or seed < 0:
        raise UsageError("--classes must be 1 or more, and --seed 0 or more")
    if classes > count:
        raise W2VError(f"cannot make {classes:,} classes of {count:,} words; lower --classes")
    sampled = _ENOUGH_A_CLASS * classes if count > 2 * _ENOUGH_A_CLASS * classes else 0
    require_memory(4 * (count + sampled) * dim, f"clustering {count:,} words", "use fewer words")
    points = copy_rows(vectors.rows, unit)

    random = np.random.default_rng(seed)
    centres, rounds = _first_centres(points, classes, random, reporter), MAX_ROUNDS
    if sampled:
        sample = points[random.choice(count, sampled, replace=False)]
        _, centres = _settle(sample, centres, MAX_ROUNDS, "clustering a sample", reporter)
        rounds = _ROUNDS_AFTER_A_SAMPLE
    labels, _ = _settle(points, centres, rounds, "clustering", reporter)
    first_words = np.unique(labels, return_index=True)[1]
    new_numbers = np.argsort(np.argsort(first_words))  # each class's rank by its first word
    return np.asarray(new_numbers[labels], np.int64)


def _settle(
    points: Floats, centres: Floats, rounds: int, phase: str, reporter: Reporter
) -> tuple[Indices, Floats]:
    """Lloyd's rounds, until few points move. Returns each point's class, and the centres."""
    classes = len(centres)
    sums = np.zeros(centres.shape)
    labels = np.full(len(points), -1)
    for done in range(1, rounds + 1):
        nearest = _assign(points, centres)
        moved = np.flatnonzero(nearest != labels)
        sums += _sums_by_class(points, moved, nearest[moved], classes)
        if done > 1:
            sums -= _sums_by_class(points, moved, labels[moved], classes)
        labels, centres = nearest, unit(sums.astype(np.float32))
        reporter.progress(phase, done, rounds, "rounds")
        if len(moved) <= _SETTLED * len(points):
            break
    return labels, centres


def _first_centres(
    points: Floats, classes: int, random: np.random.Generator, reporter: Reporter
) -> Floats:
    """Greedy k-means++ on a sample: each centre is the best of a few words far from the others."""
    size = min(len(points), max(_SMALLEST_SAMPLE, _SAMPLE_A_CLASS * classes))
    sample = points[random.choice(len(points), size, replace=False)]
    tries = 2 + int(math.log(classes))
    chosen = np.empty(classes, np.int64)
    panels = as_panels(sample, _PANEL)
    products = np.empty((tries, len(panels), _PANEL), np.float32)
    # Each word's cosine with its nearest centre. A row of zeros is never worth choosing.
    cosines = np.where(panels.any(axis=1).ravel(), np.float32(-1), np.float32(1))
    for number in range(classes):
        # Draw candidates in proportion to their distance from the nearest centre so far.
        ends = np.cumsum(np.maximum(1 - cosines, 0), dtype=np.float64)
        candidates = np.searchsorted(ends, random.random(tries) * ends[-1])
        np.matmul(sample[candidates], panels, out=products.transpose(1, 0, 2))
        options = products.reshape(tries, -1)
        # Keep the candidate that would bring the sample closest to its centres.
        np.maximum(options, cosines, out=options)
        best = options.sum(axis=1).argmax()
        chosen[number], cosines = candidates[best], options[best].copy()
        reporter.progress("choosing centres", number + 1, classes, "classes")
    return sample[chosen]


def _assign(points: Floats, centres: Floats) -> Indices:
    """Each point's nearest centre, except that an empty class takes a point that fits badly."""
    labels, cosines = np.empty(len(points), np.int64), np.empty(len(points), np.float32)

    def assign(block: slice) -> None:
        products = points[block] @ centres.T
        labels[block] = best = products.argmax(axis=1)
        cosines[block] = products[np.arange(len(best)), best]

    step = max(_FEWEST_POINTS, _PRODUCTS // len(centres))
    list(map_products(assign, blocks(slice(0, len(points)), 1, step)))
    sizes = np.bincount(labels, minlength=len(centres))
    if not sizes.all():
        spare = (point for point in np.argsort(cosines, kind="stable") if sizes[labels[point]] > 1)
        for empty, point in zip(np.flatnonzero(sizes == 0), spare, strict=False):
            sizes[labels[point]] -= 1
            labels[point] = empty
    return labels


def _sums_by_class(
    points: Floats, rows: Indices, labels: Indices, classes: int
) -> NDArray[np.float64]:
    """`labels` has the class of each of `rows`."""
    sums = np.zeros((classes, points.shape[1]))
    starts = np.append(0, np.cumsum(np.bincount(labels, minlength=classes)))
    add_rows(sums, points.view(np.uint8), starts, rows[np.argsort(labels, kind="stable")])
    return sums
