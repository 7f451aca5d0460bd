"""Questions about words: finds the words that a user means, and answers from their vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from w2vcli.errors import UsageError, W2VError
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors.rows import Floats, Indices, in_threads, take, unit
from w2vcli.vectors.search import Method, Queries, best_rows, product_threads
from w2vcli.vectors.word_index import WordIndex
from w2vcli.words import quote

if TYPE_CHECKING:
    from w2vcli.vectors.core import Vectors

_SUGGESTIONS = 5
_WORDS_WITH_SUGGESTIONS = 20  # each costs a pass over the vocabulary, and a batch may lack many
_QUERIES_AT_ONCE = 1024
_ANSWERS_AT_ONCE = 1 << 20

Term = int | str  # a row, or an unseen word whose vector comes from its subwords


class UnknownWordError(W2VError, LookupError):
    """The vectors have nothing for a word."""


class Neighbour(NamedTuple):
    word: str
    score: float


@dataclass(frozen=True)
class Question:
    plus: Sequence[Term]
    minus: Sequence[Term] = ()


class Lookup:
    """Matches words exactly, else ignoring case, else through subwords."""

    def __init__(self, vectors: "Vectors", reporter: Reporter = SILENT) -> None:
        self.vectors = vectors
        self._reporter = reporter
        self._noted: set[str] = set()
        self._unknown = 0
        self._has_ngrams = bool((model := vectors.subwords) and model.max_n and model.buckets)

    def row(self, word: str) -> int | None:
        """The row of `word`, else of its most frequent spelling in another case."""
        row = self.vectors.index.find(word)
        if row is None and (row := self._upper.find(word.upper())) is not None:
            self._note(word, f"using {quote(self.vectors.index[row])} for {quote(word)}")
        return row

    def term(self, word: str) -> Term:
        if (row := self.row(word)) is not None:
            return row
        if self.vectors.subwords and self.vectors.subwords.unseen_vector(word).any():
            self._note(word, f"{quote(word)} is not in the vocabulary; using its subwords")
            return word
        self._unknown += 1
        near = self._near_spellings(word) if self._unknown <= _WORDS_WITH_SUGGESTIONS else []
        hint = f"; did you mean {', '.join(map(quote, near))}?" if near else ""
        raise UnknownWordError(f"{quote(word)} is not in the vocabulary{hint}")

    def question(self, plus: Sequence[str], minus: Sequence[str] = ()) -> Question:
        if not plus:
            raise UsageError("give at least one word")
        return Question([self.term(word) for word in plus], [self.term(word) for word in minus])

    def matrix(self, terms: Sequence[Term]) -> Floats:
        """The terms' vectors, one to a row."""
        rows = np.array([term if isinstance(term, int) else 0 for term in terms], np.int64)
        matrix = take(self.vectors.rows, rows)
        if subwords := self.vectors.subwords:
            for at, term in enumerate(terms):
                if isinstance(term, str):
                    matrix[at] = subwords.unseen_vector(term)
        if not np.isfinite(matrix).all():
            term = terms[int(np.isfinite(matrix).all(axis=1).argmin())]
            word = term if isinstance(term, str) else self.vectors.index[term]
            raise W2VError(f"the vector of {quote(word)} holds NaN or infinity")
        return matrix

    def neighbours(
        self,
        questions: Sequence[Question],
        top: int = 10,
        method: Method = "add",
        include_inputs: bool = False,
        restrict: int = 0,
    ) -> Iterator[list[tuple[str, float]]]:
        """Each question's answers, best first, among the first `restrict` words (0 is all)."""
        if top < 1 or restrict < 0 or method not in ("add", "mul"):
            raise UsageError("top must be 1 or more, restrict 0 or more, and method add or mul")
        index = self.vectors.index
        limit = min(restrict or len(index), len(index))
        step = max(1, min(_QUERIES_AT_ONCE, _ANSWERS_AT_ONCE // min(top, limit)))
        starts, threads = range(0, len(questions), step), product_threads()

        def search(start: int) -> tuple[list[set[Term]], Indices, Floats]:
            batch = questions[start : start + step]
            inputs = [set() if include_inputs else {*q.plus, *q.minus} for q in batch]
            wanted = top + max(map(len, inputs))
            queries, share = self._queries(batch, method), max(1, threads // len(starts))
            return inputs, *best_rows(self.vectors.rows, queries, wanted, limit, share)

        searched = in_threads(search, starts) if threads > 1 else map(search, starts)
        for inputs, rows, scores in searched:
            for own, *found in zip(inputs, rows.tolist(), scores.tolist(), strict=True):
                pairs = zip(*found, strict=True)
                yield [(index[row], score) for row, score in pairs if row not in own][:top]

    def similarity(self, first: str, second: str) -> float:
        a, b = unit(self.matrix([self.term(first), self.term(second)]))
        return float(np.clip(a @ b, -1, 1))

    def outlier(self, words: Sequence[str]) -> Neighbour:
        """The word farthest from the words' mean direction, and its cosine with that direction."""
        if len(words) < 3:
            raise UsageError(f"an outlier needs three words or more, not {len(words)}")
        matrix = unit(self.matrix([self.term(word) for word in words]))
        scores = matrix @ unit(matrix.mean(axis=0, keepdims=True))[0]
        return Neighbour(words[int(scores.argmin())], float(scores.min()))

    def embed(self, words: Sequence[str], skip_unknown: bool = False) -> Floats:
        """The mean of the words' vectors, as they are stored."""
        terms: list[Term] = []
        for word in words:
            if self._has_ngrams and word not in self.vectors:
                terms.append(word)  # whatever its case, to give fastText's vector
            elif not skip_unknown or self.row(word) is not None:
                terms.append(self.term(word))
        if not terms:
            raise UnknownWordError(f"no word of {quote(' '.join(words))} is in the vocabulary")
        mean: Floats = self.matrix(terms).mean(axis=0, dtype=np.float64).astype(np.float32)
        return mean

    def _queries(self, questions: Sequence[Question], method: Method) -> Queries:
        places: dict[Term, int] = {}
        terms = np.array(
            [places.setdefault(t, len(places)) for q in questions for t in (*q.plus, *q.minus)]
        )
        signs = [s for q in questions for s in [1] * len(q.plus) + [-1] * len(q.minus)]
        weights = np.array(signs, np.float32)
        starts = np.cumsum([0, *(len(q.plus) + len(q.minus) for q in questions)])
        vectors = unit(self.matrix(list(places)))
        if method == "mul":
            return Queries(vectors, starts, terms, weights, method)
        sums = vectors[terms] * weights[:, None]
        sums = unit(np.add.reduceat(sums, starts[:-1])) if len(terms) > len(questions) else sums
        return Queries.plain(sums)

    @cached_property
    def _upper(self) -> WordIndex:
        return self.vectors.index.upper(len(self.vectors))

    def _near_spellings(self, word: str) -> list[str]:
        rows = self._upper.spelt_like(word.upper(), 1, _SUGGESTIONS)
        if not rows and len(word) > 3:
            rows = self._upper.spelt_like(word.upper(), 2, _SUGGESTIONS)
        return [self.vectors.index[row] for row in rows]

    def _note(self, word: str, message: str) -> None:
        if word not in self._noted:
            self._noted.add(word)
            self._reporter.note(message)
