"""Chooses the words of a map, and gives each a place in the plane."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from w2vcli.analysis.clusters import cluster_words
from w2vcli.errors import UsageError, W2VError
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.extras import require_extra
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.order import evenly_spaced, is_sorted_by_word
from w2vcli.vectors.queries import Lookup, Question, Term
from w2vcli.vectors.rows import unit

type Projection = Literal["pca", "tsne"]
type Points = NDArray[np.float64]  # words x 2

MAX_WORDS = 5_000
_FEWEST_FOR_TSNE = 5
_MOST_FOR_PCA = 30  # unless it is asked for


@dataclass(frozen=True)
class Selection:
    """The words to draw. Those of one group share a colour."""

    groups: dict[Term, int]
    named: set[Term] = field(default_factory=set)  # asked for by name, so drawn in bold
    arrows: Sequence[tuple[Term, Term]] = ()


@dataclass(frozen=True)
class WordMap:
    words: list[str]
    points: Points
    groups: list[int]
    bold: list[bool]
    arrows: list[tuple[int, int]]  # places in `words`
    caption: str


def frequent_words(
    vectors: Embeddings, count: int, classes: int | None, seed: int, reporter: Reporter = SILENT
) -> Selection:
    """The first `count` words, grouped by k-means."""
    count = min(count, len(vectors))
    _check_size(count)
    classes = classes or min(10, max(1, count // 5))
    rows = np.arange(count)
    if count < len(vectors) and is_sorted_by_word(vectors):
        reporter.note("the vectors are sorted by word, not by frequency; drawing an even sample")
        rows = evenly_spaced(len(vectors), count)
    labels = cluster_words(vectors.select(rows), classes, seed)
    return Selection(dict(zip(rows.tolist(), labels.tolist(), strict=True)))


def neighbourhoods(
    lookup: Lookup, words: Sequence[str], pairs: Sequence[tuple[str, str]], neighbours: int
) -> Selection:
    """Words and pairs with their neighbours. A shared neighbour joins the nearest word's group."""
    arrows = [(lookup.term(tail), lookup.term(head)) for tail, head in pairs]
    groups = {tail: 0 for tail, _ in arrows} | {head: 1 for _, head in arrows}
    first_free = 2 if arrows else 0
    for group, word in enumerate(words, first_free):
        groups.setdefault(lookup.term(word), group)
    named = list(groups)
    _check_size(len(named))
    nearest: dict[Term, float] = dict.fromkeys(named, np.inf)
    questions = [Question([term]) for term in named] if neighbours else []
    answers = lookup.neighbours(questions, max(1, min(neighbours, MAX_WORDS)))
    for own, answer in zip(named, answers, strict=False):
        for word, score in answer:
            term = lookup.term(word)
            if score > nearest.get(term, -np.inf):
                nearest[term], groups[term] = score, groups[own]
        _check_size(len(groups))
    return Selection(groups, set(named), arrows)


def make_map(lookup: Lookup, selection: Selection, method: Projection | None, seed: int) -> WordMap:
    terms = list(selection.groups)
    # Only a linear projection keeps arrows parallel, but on a large map it piles the words up.
    method = method or ("pca" if selection.arrows or len(terms) <= _MOST_FOR_PCA else "tsne")
    # At length 1, distance follows the cosine that the queries use.
    directions = unit(lookup.matrix(terms)).astype(np.float64)
    points, how = _tsne(directions, seed) if method == "tsne" else _pca(directions)
    place = {term: at for at, term in enumerate(terms)}
    return WordMap(
        [term if isinstance(term, str) else lookup.vectors.index[term] for term in terms],
        points,
        list(selection.groups.values()),
        [term in selection.named for term in terms],
        [(place[tail], place[head]) for tail, head in selection.arrows],
        f"{len(terms):,} word{'s' * (len(terms) > 1)}, {how}",
    )


def _pca(directions: NDArray[np.float64]) -> tuple[Points, str]:
    # numpy's SVD is done long before scikit-learn would be imported.
    left, strengths, _ = np.linalg.svd(directions - directions.mean(axis=0), full_matrices=False)
    kept = left[:, :2] * strengths[:2]
    # A component's sign is arbitrary; fixing it gives the same picture on every machine.
    kept *= np.where(kept[0] > 0, -1, 1)
    points = np.pad(kept, ((0, 0), (0, 2 - kept.shape[1])))
    variance = (strengths**2).sum()
    share = (points**2).sum() / variance if variance > 1e-12 else 1
    return points, f"PCA ({share:.0%} of the variance)"


def _tsne(directions: NDArray[np.float64], seed: int) -> tuple[Points, str]:
    if len(directions) < _FEWEST_FOR_TSNE:
        raise UsageError(f"t-SNE needs {_FEWEST_FOR_TSNE} words or more; use --method pca")
    start, _ = _pca(directions)
    if start.std() < 1e-6:
        raise W2VError("t-SNE cannot part vectors that all point one way; use --method pca")
    jitter = np.random.default_rng(seed).normal(0, 0.1, start.shape)
    # Half of scikit-learn's default iterations and a coarser Barnes-Hut angle are quicker, and
    # keep neighbours together just as well.
    tsne = require_extra("sklearn.manifold", "analysis", "t-SNE").TSNE(
        perplexity=min(30, (len(directions) - 1) / 2),
        init=(start / start.std() + jitter) * 1e-4,
        max_iter=500,
        angle=0.8,
    )
    # Its threads spin while they wait, which on a busy machine is many times slower than one.
    with require_extra("threadpoolctl", "analysis", "t-SNE").threadpool_limits(1):
        return tsne.fit_transform(directions).astype(np.float64), "t-SNE"


def _check_size(words: int) -> None:
    if words > MAX_WORDS:
        raise UsageError(
            f"a map holds at most {MAX_WORDS:,} words; lower --top, or see them all in "
            "TensorBoard's projector with `w2v convert --to projector`"
        )
