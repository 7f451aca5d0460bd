"""Questions about words: finds the words that a user means, and answers from their vectors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from w2vcli.errors import UsageError, W2VError, option
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.machine import usable_memory
from w2vcli.vectors.damage import DamagedVectorError as DamagedVectorError
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.matching import WordFinder
from w2vcli.vectors.ranking import Candidates, Ranking, in_batches, rank
from w2vcli.vectors.ranking import Question as Question
from w2vcli.vectors.ranking import Term as Term
from w2vcli.vectors.rows import Floats, Indices, Rows, copy_rows, mean_rows, select, take, unit
from w2vcli.vectors.search import Method, Queries
from w2vcli.vectors.table_names import BUCKET_ROWS
from w2vcli.words import quote

_LEFT_OUT_NAMED = 20
_NOTES_REMEMBERED = 1 << 16  # so as not to repeat them
_WORDS_REMEMBERED = 1 << 16  # matches that were not exact, which are slow to find again
_GROUPS_AT_ONCE = 256  # pairs or texts; the rows of so few stay in the CPU's cache


class UnknownWordError(W2VError, LookupError):
    """The vectors have nothing for a word.

    Suggestions cost a pass over the vocabulary, so `suggest` runs only if the message is read.
    """

    def __init__(self, problem: str, suggest: Callable[[], str] = str) -> None:
        super().__init__(problem)
        self._suggest = suggest

    def __str__(self) -> str:
        return super().__str__() + self._suggest()

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self),)


class Neighbour(NamedTuple):
    word: str
    score: float


class Lookup:
    """Answers questions about one set of vectors.

    A word is matched as `WordFinder` does it or, failing that, built from its subwords.
    """

    def __init__(
        self, vectors: Embeddings, reporter: Reporter = SILENT, *, ignore_case: bool = False
    ) -> None:
        self.vectors = vectors
        self.finder = WordFinder(vectors.index)
        self.ignore_case = ignore_case
        self._note = lru_cache(_NOTES_REMEMBERED)(reporter.note)
        self._inexact_term = lru_cache(_WORDS_REMEMBERED)(self._find_inexact_term)
        self._left_out = self._searches = 0
        subwords = vectors.subwords
        self._has_ngrams = bool(subwords and subwords.max_n and subwords.buckets)

    def row(self, word: str) -> int | None:
        """The row that `word` means, with a note if it is spelt otherwise there."""
        row = self.vectors.index.find(word)
        if row is None and (row := self.finder.find(word, self.ignore_case)) is not None:
            self._note(f"using {quote(self.vectors.index[row])} for {quote(word)}")
        return row

    def has(self, word: str, join: bool = True) -> bool:
        """Whether `word` has a row. With `join`, `new york` also matches `new_york`."""
        if not join and not self.finder.has_spaces and " " in word:
            return False
        row = self.finder.find(word, self.ignore_case)
        if row is None:
            return False
        return join or self.vectors.index[row].count(" ") == word.count(" ")

    def term(self, word: str) -> Term:
        if (row := self.vectors.index.find(word)) is not None:
            return row
        if (term := self._inexact_term(word)) is None:
            raise self.unknown_word(word)
        if isinstance(term, str):
            self._note(f"{quote(word)} is not in the vocabulary; using its subwords")
        return term

    def words_or_phrase(self, words: Sequence[str]) -> Sequence[str]:
        """The words to add up.

        If together they spell a phrase of the vocabulary, a note says so. The phrase is used in
        their place only when one of them is unknown.
        """
        if len(words) < 2:
            return words
        whole = " ".join(words)
        if self.has(whole) and not all(map(self.has, words)):
            return [whole]
        for typed in dict.fromkeys([whole, *map(" ".join, pairwise(words))]):
            if (row := self.finder.find(typed, ignore_case=True)) is not None:
                phrase = quote(self.vectors.index[row])
                self._note(f"taking {quote(typed)} as separate words; there is also {phrase}")
        return words

    def question(
        self, plus: Sequence[str], minus: Sequence[str] = (), *, skip_unknown: bool = False
    ) -> Question:
        if not plus:
            raise UsageError("give at least one word")
        if skip_unknown:
            plus, minus = self.known(plus) or plus, self.known(minus)
        return Question([self.term(word) for word in plus], [self.term(word) for word in minus])

    def known(self, words: Sequence[str]) -> list[str]:
        """Those of `words` that have a vector."""
        known = [word for word in words if self._inexact_term(word) is not None]
        kept = set(known)
        for word in words:
            if word not in kept:
                self.note_left_out(word)
        return known

    def note_left_out(self, word: str) -> None:
        """Names the first few, since a batch of sessions may have very many."""
        self._left_out += 1
        if self._left_out <= _LEFT_OUT_NAMED:
            self._note(f"leaving out {quote(word)}, which is not in the vocabulary")
        else:
            self._note("leaving out more words that are not in the vocabulary")

    def listed_rows(
        self, words: Iterable[str], name: str, tell: Callable[[str], None] | None = None
    ) -> Indices:
        """The rows of a list's words, ascending. `tell`, or else a note, counts unknown ones."""
        find = partial(self.finder.find, ignore_case=self.ignore_case)
        # Spaces at either end are part of some ids, and an accident in most lists.
        rows = {word: find(word if word in self.vectors else word.strip()) for word in words}
        missing = [word for word, row in rows.items() if row is None]
        if not rows:
            raise W2VError(f"{name} is empty; list one word a line")
        if len(missing) == len(rows):
            raise W2VError(f"{name} lists no word of the vectors; give one a line, and no more")
        if missing:
            (tell or self._note)(
                f"{name}: the vectors lack {len(missing):,} of its {len(rows):,} words, "
                f"such as {quote(missing[0])}"
            )
        return np.array(sorted({row for row in rows.values() if row is not None}), np.int64)

    def matrix(self, terms: Sequence[Term]) -> Floats:
        """The terms' vectors, one to a row."""
        rows = np.array([term if isinstance(term, int) else 0 for term in terms], np.int64)
        matrix = take(self.vectors.rows, rows)
        if subwords := self.vectors.subwords:
            unseen = {at: term for at, term in enumerate(terms) if isinstance(term, str)}
            matrix[list(unseen)] = subwords.unseen_vectors(list(unseen.values()))
        return self._checked(matrix, terms)

    def stored_rows(self, rows: Indices) -> Floats:
        """As `matrix`, but quicker for many rows."""
        return self._checked(take(self.vectors.rows, rows), rows)

    def _checked(self, matrix: Floats, terms: Sequence[Term] | Indices) -> Floats:
        if not np.isfinite(matrix).all():
            term = terms[int(np.isfinite(matrix).all(axis=1).argmin())]
            word = term if isinstance(term, str) else self.vectors.index[int(term)]
            origin = f", from `{BUCKET_ROWS}`" if isinstance(term, str) else ""
            raise DamagedVectorError(f"the vector of {quote(word)} holds NaN or infinity{origin}")
        return matrix

    def neighbours(
        self,
        questions: Sequence[Question],
        top: int = 10,
        method: Method = "add",
        include_inputs: bool = False,
        restrict: int = 0,
        among: Indices | None = None,
    ) -> Iterator[list[tuple[str, float]]]:
        """Each question's answers, best first, among the first `restrict` words (0 is all).

        With `among`, they come only from those rows, which are ascending.
        """
        return self.named(self.rankings(questions, top, method, include_inputs, restrict, among))

    def rankings(
        self,
        questions: Sequence[Question],
        top: int = 10,
        method: Method = "add",
        include_inputs: bool = False,
        restrict: int = 0,
        among: Indices | None = None,
    ) -> Iterator[Ranking]:
        """As `neighbours`, with rows in place of words."""
        if top < 1 or restrict < 0 or method not in ("add", "mul"):
            raise UsageError(
                f"{option('top')} must be 1 or more, {option('restrict')} 0 or more, "
                f"and {option('method')} add or mul"
            )
        limit = min(restrict or len(self.vectors), len(self.vectors))
        batches = in_batches(questions, top, limit)
        candidates = Candidates(self._candidates(limit, len(batches)), limit)
        if among is not None:
            among = among[among < limit]
            if not len(among):
                raise W2VError(
                    f"no listed word is among the first {limit:,}; raise {option('restrict')}"
                )
            candidates = Candidates(select(candidates.rows, among), len(among), among)
        return rank(batches, partial(self._queries, method=method), candidates, top, include_inputs)

    def named(self, rankings: Iterable[Ranking]) -> Iterator[list[tuple[str, float]]]:
        word = self.vectors.index.__getitem__
        return (list(zip(map(word, rows), scores, strict=True)) for rows, scores in rankings)

    def similarities(self, pairs: Sequence[Sequence[Term]]) -> Iterator[float]:
        """Each pair's cosine."""
        for matrix, terms, _ in self._in_batches(pairs):
            units = unit(matrix)[terms]
            yield from np.vecdot(units[::2], units[1::2]).clip(-1, 1).tolist()

    def cosines(self, questions: Sequence[Question], rows: Sequence[Indices]) -> Floats:
        """The scores that each question's `rows` would have among its `neighbours`, in one run."""
        queries = self._queries(questions, "add").vectors.repeat(list(map(len, rows)), axis=0)
        return np.asarray(np.vecdot(unit(self.stored_rows(np.concatenate(rows))), queries))

    def outliers(self, groups: Sequence[Sequence[Term]]) -> Iterator[tuple[int, float]]:
        """Which of each group is farthest from its mean direction, and their cosine."""
        for matrix, terms, starts in self._in_batches(groups):
            units = unit(matrix)
            directions = unit(mean_rows(units, terms, starts)).repeat(np.diff(starts), axis=0)
            scores = np.vecdot(units[terms], directions).tolist()
            for start, stop in pairwise(starts.tolist()):
                group = scores[start:stop]
                lowest = min(group)
                yield group.index(lowest), lowest

    def _in_batches(
        self, groups: Sequence[Sequence[Term]]
    ) -> Iterator[tuple[Floats, Indices, Indices]]:
        for start in range(0, len(groups), _GROUPS_AT_ONCE):
            yield self._gather(groups[start : start + _GROUPS_AT_ONCE])

    def _gather(self, groups: Sequence[Sequence[Term]]) -> tuple[Floats, Indices, Indices]:
        """Fetches the vector of each distinct term once.

        Returns `matrix, terms, starts`, where group g is `matrix[terms[starts[g]:starts[g + 1]]]`.
        """
        places: dict[Term, int] = {}
        terms = np.array([places.setdefault(t, len(places)) for group in groups for t in group])
        return self.matrix(list(places)), terms, np.cumsum([0, *map(len, groups)])

    def _candidates(self, limit: int, searches: int) -> Rows:
        """A subword model's rows are slow to put together, so a second full search keeps them."""
        vectors = self.vectors
        if not self._has_ngrams or limit < len(vectors):
            return vectors.rows
        self._searches += searches
        return self._kept_rows if self._searches > 1 else vectors.rows

    @cached_property
    def _kept_rows(self) -> Rows:
        rows = self.vectors.rows
        size = 4 * len(rows) * rows.shape[1]
        return copy_rows(rows) if size < usable_memory() / 4 else rows

    def _queries(self, questions: Sequence[Question], method: Method) -> Queries:
        if questions[0].vector is not None:
            return Queries.plain(unit(np.array([q.vector for q in questions], np.float32)))
        matrix, terms, starts = self._gather([(*q.plus, *q.minus) for q in questions])
        signs: list[int] = []
        for question in questions:
            signs += [1] * len(question.plus) + [-1] * len(question.minus)
        weights = np.array(signs, np.float32)
        vectors = unit(matrix)
        if method == "mul":
            return Queries(vectors, starts, terms, weights, method)
        sums = vectors[terms] * weights[:, None]
        if len(terms) > len(questions):  # otherwise each is one vector, of length 1 already
            sums = unit(np.add.reduceat(sums, starts[:-1]))
        return Queries.plain(sums)

    def _find_inexact_term(self, word: str) -> Term | None:
        if (row := self.row(word)) is not None or not self.vectors.subwords:
            return row
        spelling = self.finder.unseen_spelling(word)
        return spelling if self.vectors.subwords.unseen_vectors([spelling]).any() else None

    def unknown_word(self, word: str) -> UnknownWordError:
        any_case = f" {option('ignore_case', True)} matches any case"

        def suggest() -> str:
            near = ", ".join(map(quote, self.finder.near_spellings(word)))
            hint = f"; did you mean {near}?" if near else ""
            return hint if self.finder.find(word, ignore_case=True) is None else hint + any_case

        return UnknownWordError(f"{quote(word)} is not in the vocabulary", suggest)
