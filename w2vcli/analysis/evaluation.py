"""Scores vectors on analogies and on word similarity, as gensim does.

Words match whatever their case, and the most frequent spelling stands for the others.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vcli.analysis.evaluation_sets import AnalogySet, SimilaritySet
from w2vcli.errors import W2VError
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors import Vectors
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.rows import Indices, unit
from w2vcli.vectors.search import Method, Queries, best_rows, product_threads

ANALOGY_WORDS = 30_000  # the cut-off of the original demo, and of most published scores
QUESTIONS_AT_ONCE = 1 << 14

_CANDIDATES = 5  # gensim looks no further for a word that is not an input in another case


@dataclass(frozen=True)
class Tally:
    correct: int
    covered: int  # questions whose four words are all among the first `restrict`
    total: int

    @property
    def score(self) -> float | None:
        return self.correct / self.covered if self.covered else None


@dataclass(frozen=True)
class AnalogyScore:
    score: float
    overall: Tally
    semantic: Tally
    syntactic: Tally  # the sections whose names start with "gram" or "syntactic"
    sections: dict[str, Tally]
    restrict: int


@dataclass(frozen=True)
class SimilarityScore:
    score: float  # Spearman's rho
    covered: int
    total: int
    restrict: int


def score_analogies(
    vectors: Vectors,
    analogies: AnalogySet,
    restrict: int = ANALOGY_WORDS,
    method: Method = "add",
    include_inputs: bool = False,
    reporter: Reporter = SILENT,
) -> AnalogyScore:
    """Accuracy among the first `restrict` words; 0 is all."""
    limit = min(restrict or len(vectors), len(vectors))
    finder = Lookup(vectors).finder
    first_rows = finder.first_in_any_case[:limit]
    row_of = cache(lambda word: -1 if (row := finder.find(word, True)) is None else row)
    words = (w for section in analogies.sections.values() for question in section for w in question)
    questions = np.fromiter(map(row_of, words), np.int64).reshape(-1, 4)
    questions = np.where(questions < 0, -1, finder.first_in_any_case[questions])
    covered = ((questions >= 0) & (questions < limit)).all(axis=1)
    if not covered.any():
        raise W2VError(
            f"{analogies.name}: none of its {len(questions):,} questions has all four words among "
            f"the first {limit:,} of the vectors"
            + ("; try --restrict 0" if limit < len(vectors) else "")
        )
    correct = np.zeros(len(questions), bool)
    asked = np.flatnonzero(covered)
    has_variants = (first_rows != np.arange(limit)).any()
    top = 1 if include_inputs else 3 + (_CANDIDATES if has_variants else 1)
    for start in range(0, len(asked), QUESTIONS_AT_ONCE):
        batch = asked[start : start + QUESTIONS_AT_ONCE]
        inputs = questions[batch, :3]
        found = analogy_candidates(vectors, inputs, method, limit, top)
        answers = found[:, 0] if include_inputs else _first_new(found, inputs, first_rows)
        correct[batch] = (answers >= 0) & (first_rows[answers] == questions[batch, 3])
        reporter.progress(analogies.name, start + len(batch), len(asked), "questions")
    cuts = np.cumsum([len(section) for section in analogies.sections.values()])[:-1]
    parts = zip(analogies.sections, np.split(correct, cuts), np.split(covered, cuts), strict=True)
    sections = {name: Tally(int(a.sum()), int(b.sum()), len(b)) for name, a, b in parts}
    syntactic = {name for name in sections if name.lower().startswith(("gram", "syntactic"))}
    return AnalogyScore(
        score=float(correct.sum() / covered.sum()),
        overall=_sum(sections.values()),
        semantic=_sum(tally for name, tally in sections.items() if name not in syntactic),
        syntactic=_sum(sections[name] for name in syntactic),
        sections=sections,
        restrict=limit,
    )


def analogy_candidates(
    vectors: Vectors, inputs: Indices, method: Method, limit: int, top: int
) -> Indices:
    """For each a, b, c, the best rows for b - a + c."""
    rows, terms = np.unique(inputs.ravel(), return_inverse=True)
    queries = Queries(
        vectors=unit(Lookup(vectors).matrix(rows.tolist())),
        starts=np.arange(0, inputs.size + 1, 3),
        terms=terms,
        weights=np.tile(np.array([-1, 1, 1], np.float32), len(inputs)),
        method=method,
    )
    return best_rows(vectors.rows, queries, top, limit, product_threads())[0]


def _first_new(found: Indices, inputs: Indices, first_rows: NDArray[np.int32]) -> Indices:
    """The best of each question's candidates that is not an input in any case, else the last."""
    is_input = (found[:, :, None] == inputs[:, None, :]).any(axis=2)
    is_variant = (first_rows[found][:, :, None] == inputs[:, None, :]).any(axis=2)
    usable = ~is_variant | (np.cumsum(~is_input, axis=1) == _CANDIDATES)
    return np.where(usable.any(axis=1), found[np.arange(len(found)), usable.argmax(axis=1)], -1)


def _sum(tallies: Iterable[Tally]) -> Tally:
    counts = [(tally.correct, tally.covered, tally.total) for tally in tallies]
    return Tally(*map(sum, zip((0, 0, 0), *counts, strict=True)))


def score_similarity(vectors: Vectors, ratings: SimilaritySet) -> SimilarityScore:
    """How well cosines rank the pairs whose words are both in the vocabulary."""
    finder = Lookup(vectors).finder
    rows: list[int] = []
    expected = []
    for first, second, rating in ratings.pairs:
        a, b = finder.find(first, True), finder.find(second, True)
        if a is not None and b is not None:
            rows += finder.first_in_any_case[[a, b]].tolist()
            expected.append(rating)
    coverage = f"{len(expected):,} of its {len(ratings.pairs):,} pairs have both words"
    if len(expected) < 2:
        raise W2VError(f"{ratings.name}: {coverage} in the vectors, too few to rank")
    matrix = unit(Lookup(vectors).matrix(rows))
    cosines = np.einsum("ij,ij->i", matrix[::2], matrix[1::2])
    if np.ptp(expected) == 0 or np.ptp(cosines) == 0:
        raise W2VError(
            f"{ratings.name}: {coverage} in the vectors, and all have the same "
            f"{'cosine' if np.ptp(expected) else 'score'}, so there is no order to compare"
        )
    return SimilarityScore(
        spearman(expected, cosines), len(expected), len(ratings.pairs), len(vectors)
    )


def spearman(first: ArrayLike, second: ArrayLike) -> float:
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    ranks: NDArray[np.float64] = (np.cumsum(counts) - (counts - 1) / 2)[places]
    return ranks
