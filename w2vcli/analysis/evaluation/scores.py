"""Scores vectors on analogies and on word similarity. With `ignore_case`, just as gensim does."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vcli.analysis.evaluation.matching import find_rows
from w2vcli.analysis.evaluation.sets import AnalogySet, SimilaritySet
from w2vcli.analysis.texts.embedder import Embedder
from w2vcli.errors import W2VError, option
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.order import frequent_limit
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.rows import Floats, Indices, blocks, unit
from w2vcli.vectors.search import Method, Queries, best_rows, product_threads

ANALOGY_WORDS = 30_000  # the cut-off of the original demo, and of most published scores
QUESTIONS_AT_ONCE = 1 << 14
_SENTENCES_AT_ONCE = 1 << 13
_PHRASE = re.compile(rb"[_ ].*")

# gensim skips answers that are the question's own words in another case, but tries only this many.
_CANDIDATES = 5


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
    lookup: Lookup,
    analogies: AnalogySet,
    restrict: int | None = None,
    method: Method = "add",
    include_inputs: bool = False,
    reporter: Reporter = SILENT,
) -> AnalogyScore:
    """Accuracy among the first `restrict` words; 0 is all."""
    vectors = lookup.vectors
    if restrict is None:
        # Phrases are rare, so the usual cut-off would leave only a few easy questions.
        restrict = 0 if _is_of_phrases(analogies) else frequent_limit(vectors, ANALOGY_WORDS)
    limit = min(restrict or len(vectors), len(vectors))
    first_rows = lookup.finder.first_in_any_case[:limit]
    questions = find_rows(lookup, analogies.words).reshape(-1, 4)
    covered = ((questions >= 0) & (questions < limit)).all(axis=1)
    if not covered.any():
        raise W2VError(
            f"{analogies.name}: none of its {len(questions):,} questions has all four words among "
            f"the first {limit:,} of the vectors"
            + (f"; try {option('restrict', 0)}" if limit < len(vectors) else "")
        )
    correct = np.zeros(len(questions), bool)
    asked = np.flatnonzero(covered)
    has_variants = (first_rows != np.arange(limit)).any()
    candidates = _CANDIDATES if has_variants else 1
    top = 1 if include_inputs else 3 + candidates  # the three inputs may come first
    for start in range(0, len(asked), QUESTIONS_AT_ONCE):
        batch = asked[start : start + QUESTIONS_AT_ONCE]
        inputs = questions[batch, :3].astype(np.int64)
        found = analogy_candidates(vectors, inputs, method, limit, top)
        answers = found[:, 0] if include_inputs else _first_new(found, inputs, first_rows)
        spelt = first_rows[answers] if lookup.ignore_case else answers
        correct[batch] = (answers >= 0) & (spelt == questions[batch, 3])
        reporter.progress(analogies.name, start + len(batch), len(asked), "questions")
    section_of, count = np.asarray(analogies.section_of), len(analogies.sections)
    counts = [
        np.bincount(chosen, minlength=count).tolist()
        for chosen in (section_of[correct], section_of[covered], section_of)
    ]
    sections = dict(zip(analogies.sections, map(Tally, *counts, strict=True), strict=True))
    syntactic = {name for name in sections if name.lower().startswith(("gram", "syntactic"))}
    return AnalogyScore(
        score=float(correct.sum() / covered.sum()),
        overall=_sum(sections.values()),
        semantic=_sum(tally for name, tally in sections.items() if name not in syntactic),
        syntactic=_sum(sections[name] for name in syntactic),
        sections=sections,
        restrict=limit,
    )


def _is_of_phrases(analogies: AnalogySet) -> bool:
    """Whether the set has a phrase for every other question, or more."""
    phrases = sum(1 for _ in _PHRASE.finditer(analogies.words))
    return 2 * phrases >= len(analogies.section_of)


def analogy_candidates(
    vectors: Embeddings, inputs: Indices, method: Method, limit: int, top: int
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
    """Each question's best candidate that is not one of its three words, in upper or lower case.

    As in gensim, the last candidate tried is the answer if all are such variants.
    """
    is_input = (found[:, :, None] == inputs[:, None, :]).any(axis=2)
    is_variant = (first_rows[found][:, :, None] == first_rows[inputs][:, None, :]).any(axis=2)
    usable = ~is_variant | (np.cumsum(~is_input, axis=1) == _CANDIDATES)
    first_usable = found[np.arange(len(found)), usable.argmax(axis=1)]
    return np.where(usable.any(axis=1), first_usable, -1)


def _sum(tallies: Iterable[Tally]) -> Tally:
    tallies = list(tallies)
    return Tally(
        correct=sum(tally.correct for tally in tallies),
        covered=sum(tally.covered for tally in tallies),
        total=sum(tally.total for tally in tallies),
    )


def score_similarity(lookup: Lookup, ratings: SimilaritySet) -> SimilarityScore:
    """How well cosines rank the pairs whose words are both in the vocabulary."""
    pairs = find_rows(lookup, ratings.words).reshape(-1, 2)
    covered = pairs.min(axis=1) >= 0
    pairs = pairs[covered]
    cosines = np.empty(len(pairs), np.float32)
    for block in blocks(slice(0, len(pairs)), max(lookup.vectors.dim, 100)):
        matrix = unit(lookup.matrix(pairs[block].ravel().tolist()))
        cosines[block] = np.einsum("ij,ij->i", matrix[::2], matrix[1::2])
    return _ranked(lookup, ratings, covered, cosines, "both words")


def score_sentences(embedder: Embedder, ratings: SimilaritySet) -> SimilarityScore:
    """How well cosines rank the pairs whose sentences both have a known word."""
    sentences = (line[:-1].decode() for line in BytesIO(ratings.words))
    parts = []
    while some := list(islice(sentences, _SENTENCES_AT_ONCE)):
        parts.append(embedder.cosines(some))
    cosines, known = map(np.concatenate, zip(*parts, strict=True))
    covered = known.min(axis=1) > 0
    return _ranked(embedder.lookup, ratings, covered, cosines[covered], "a word of each sentence")


def _ranked(
    lookup: Lookup, ratings: SimilaritySet, covered: NDArray[np.bool_], cosines: Floats, needed: str
) -> SimilarityScore:
    expected = np.asarray(ratings.ratings)[covered]
    coverage = f"{len(cosines):,} of its {len(covered):,} pairs have {needed}"
    if len(expected) < 2:
        raise W2VError(f"{ratings.name}: {coverage} in the vectors, too few to rank")
    if np.ptp(expected) == 0 or np.ptp(cosines) == 0:
        raise W2VError(
            f"{ratings.name}: {coverage} in the vectors, and all have the same "
            f"{'cosine' if np.ptp(expected) else 'score'}, so there is no order to compare"
        )
    return SimilarityScore(
        spearman(expected, cosines), len(cosines), len(covered), len(lookup.vectors)
    )


def spearman(first: ArrayLike, second: ArrayLike) -> float:
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Equal values share the mean of their ranks."""
    values = np.asarray(values)
    distinct, counts = np.unique(values, return_counts=True)
    ranks: NDArray[np.float64] = np.cumsum(counts) - (counts - 1) / 2
    return np.asarray(ranks[distinct.searchsorted(values)])
