"""`Vectors`, the type that Python users get: embeddings that answer queries and can be saved."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from w2vcli.errors import UsageError, as_keyword, options_spelled
from w2vcli.files.inputs import StrPath
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.saving import save_vectors
from w2vcli.vectors.queries import Lookup, Neighbour
from w2vcli.vectors.ranking import Question
from w2vcli.vectors.recommendations import Recommender
from w2vcli.vectors.record import Record
from w2vcli.vectors.rows import Floats, Indices, LazyRows, in_memory
from w2vcli.vectors.search import Method
from w2vcli.vectors.subword_tables import Subwords
from w2vcli.words.index import WordIndex


class Vectors(Embeddings):
    """Words, most frequent first, each with a row of float32 numbers.

    A word given to a method matches exactly, else as training would have spelt it, else through
    the model's subwords; failing those, the method raises `UnknownWordError`. Case counts if the
    vocabulary has capitals, unless `ignore_case` is given. `in` is always exact.

    `words` and `matrix` are for reading. To change either, make new `Vectors` from a copy.
    """

    @options_spelled(as_keyword)
    def __getitem__(self, word: str) -> Floats:
        lookup = self._lookup(ignore_case=False)
        (vector,) = lookup.matrix([lookup.term(word)])
        return np.array(vector)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words x {self.dim}>"

    def __reduce__(self) -> tuple[object, ...]:
        """A pickle or a deep copy holds the numbers themselves, and needs no file."""
        from_subwords = self.subwords and isinstance(self.rows, LazyRows)
        matrix = None if from_subwords else in_memory(self.rows)
        return _unpickle, (self.index.packed, matrix, self.subwords, self.record)

    @options_spelled(as_keyword)
    def neighbours(
        self,
        *words: str,
        minus: Sequence[str] = (),
        top: int = 10,
        restrict: int = 0,
        among: Iterable[str] | None = None,
        skip_unknown: bool = False,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """The words nearest to the sum of `words`, less `minus`, by cosine."""
        lookup = self._lookup(ignore_case)
        question = lookup.question(_as_words(words), _as_words(minus), skip_unknown=skip_unknown)
        rows = rows_among(lookup, among)
        (found,) = lookup.neighbours([question], top, restrict=restrict, among=rows)
        return list(map(Neighbour._make, found))

    @options_spelled(as_keyword)
    def search(
        self,
        queries: Iterable[str] | ArrayLike,
        *,
        top: int = 10,
        restrict: int = 0,
        among: Iterable[str] | None = None,
        ignore_case: bool = False,
    ) -> list[list[Neighbour]]:
        """The neighbours of each of many words, or of each row of a matrix, in one pass.

        A single word or vector is a batch of one. A vector of zeros has no neighbours.
        """
        lookup = self._lookup(ignore_case)
        asked = _as_list(queries)  # type: ignore[arg-type]
        if all(isinstance(query, str) for query in asked):
            questions = [lookup.question([word]) for word in _as_words(asked)]
        else:
            questions = [Question((), vector=row) for row in self._as_queries(asked)]
        answers = lookup.neighbours(
            questions, top, restrict=restrict, among=rows_among(lookup, among)
        )
        return [
            list(map(Neighbour._make, found)) if question.plus or np.any(question.vector) else []
            for question, found in zip(questions, answers, strict=True)
        ]

    @options_spelled(as_keyword)
    def recommend(
        self,
        *items: str,
        top: int = 10,
        among: Iterable[str] | None = None,
        include_inputs: bool = False,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """What is likely to come next after `items`, oldest first. Unknown ones are skipped."""
        recommender = self._recommender(among, ignore_case)
        question = recommender.question(_as_words(items))
        (found,) = recommender.answers([question], top, include_inputs)
        return list(map(Neighbour._make, found))

    @options_spelled(as_keyword)
    def recommend_each(
        self,
        sessions: Iterable[str | Iterable[str]],
        *,
        top: int = 10,
        among: Iterable[str] | None = None,
        include_inputs: bool = False,
        ignore_case: bool = False,
    ) -> list[list[Neighbour]]:
        """`recommend` for each of many sessions, or of many single items, in one pass.

        A session with no known item gets an empty list.
        """
        recommender = self._recommender(among, ignore_case)
        known = [recommender.known_rows(_as_words(items)) for items in _as_list(sessions)]
        questions = [Question(rows) for rows in known if rows]
        answers = recommender.answers(questions, top, include_inputs)
        return [list(map(Neighbour._make, next(answers))) if rows else [] for rows in known]

    @options_spelled(as_keyword)
    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        *,
        top: int = 10,
        method: Method = "add",
        include_inputs: bool = False,
        restrict: int = 0,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """The words nearest to a - b + c."""
        lookup = self._lookup(ignore_case)
        question = lookup.question([a, c], [b])
        (found,) = lookup.neighbours([question], top, method, include_inputs, restrict)
        return list(map(Neighbour._make, found))

    @options_spelled(as_keyword)
    def similarity(self, a: str, b: str, *, ignore_case: bool = False) -> float:
        """The cosine of two words."""
        lookup = self._lookup(ignore_case)
        return next(lookup.similarities([[lookup.term(a), lookup.term(b)]]))

    @options_spelled(as_keyword)
    def save(self, path: StrPath, format: str | None = None) -> None:
        """Writes a file in `format`, or in the one that the path's ending stands for."""
        save_vectors(self, path, format)

    def _as_queries(self, numbers: list[Any]) -> Floats:
        with suppress(ValueError, TypeError):
            matrix = np.atleast_2d(np.asarray(numbers, np.float32))
            if matrix.shape[1:] == (self.dim,) and np.isfinite(matrix).all():
                return matrix
        raise UsageError(f"search for words, or for vectors of {self.dim:,} finite numbers each")

    def _recommender(self, among: Iterable[str] | None, ignore_case: bool) -> Recommender:
        lookup = self._lookup(ignore_case)
        if among is None:
            return kept_with(self, (Recommender, ignore_case), lambda: Recommender(lookup))
        return Recommender(lookup, rows_among(lookup, among))

    def _lookup(self, ignore_case: bool) -> Lookup:
        return kept_with(self, ignore_case, lambda: Lookup(self, ignore_case=ignore_case))


def kept_with[Result](vectors: Vectors, key: Hashable, make: Callable[[], Result]) -> Result:
    """What `make` gives, which is made once and lives as long as `vectors`. Indexes are slow."""
    kept: dict[Hashable, Result] = vars(vectors).setdefault("_kept", {})
    if key not in kept:
        kept[key] = make()
    return kept[key]


def _as_list(items: Iterable[Any]) -> list[Any]:
    """A lone string is one item, and not its letters."""
    return [items] if isinstance(items, str) else list(items)


def _as_words(items: Any) -> list[str]:
    """Plain strings, from a lone one or from any kind, such as NumPy's."""
    words = _as_list(items) if isinstance(items, Iterable) else [items]
    for word in words:
        if not isinstance(word, str):
            raise UsageError(f"a word or an id must be a string, not {type(word).__name__}")
    return list(map(str, words))


def rows_among(lookup: Lookup, among: Iterable[str] | None) -> Indices | None:
    return None if among is None else lookup.listed_rows(_as_words(among), "among")


def _unpickle(
    packed: bytes, matrix: Floats | None, subwords: Subwords | None, record: Record | None = None
) -> Vectors:
    if matrix is not None:
        return Vectors(WordIndex(packed), matrix, subwords, record)
    assert subwords
    return Vectors.from_subwords(WordIndex(packed), subwords).with_record(record)
