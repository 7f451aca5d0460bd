"""`Vectors`, the type that Python users get: embeddings that answer queries and can be saved."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from w2vcli.files.inputs import StrPath
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.saving import save_vectors
from w2vcli.vectors.queries import Lookup, Neighbour
from w2vcli.vectors.record import Record
from w2vcli.vectors.rows import Floats, LazyRows, in_memory
from w2vcli.vectors.search import Method
from w2vcli.vectors.subword_tables import Subwords
from w2vcli.vectors.word_index import WordIndex


class Vectors(Embeddings):
    """Words, most frequent first, each with a row of float32 numbers.

    A word given to a method matches exactly, else as training would have spelt it, else through
    the model's subwords; failing those, the method raises `UnknownWordError`. Case counts if the
    vocabulary has capitals, unless `ignore_case` is given. `in` is always exact.

    `words` and `matrix` are for reading. To change either, make new `Vectors` from a copy.
    """

    def __getitem__(self, word: str) -> Floats:
        lookup = self._lookup(ignore_case=False)
        (vector,) = next(lookup.means([lookup.text([word])]))
        return np.array(vector)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words x {self.dim}>"

    def __reduce__(self) -> tuple[object, ...]:
        """A pickle or a deep copy holds the numbers themselves, and needs no file."""
        from_subwords = self.subwords and isinstance(self.rows, LazyRows)
        matrix = None if from_subwords else in_memory(self.rows)
        return _unpickle, (self.index.packed, matrix, self.subwords, self.record)

    def neighbours(
        self,
        *words: str,
        minus: Sequence[str] = (),
        top: int = 10,
        restrict: int = 0,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """The words nearest to the sum of `words`, less `minus`, by cosine."""
        lookup = self._lookup(ignore_case)
        question = lookup.question(words, [minus] if isinstance(minus, str) else minus)
        (found,) = lookup.neighbours([question], top, restrict=restrict)
        return list(map(Neighbour._make, found))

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

    def similarity(self, a: str, b: str, *, ignore_case: bool = False) -> float:
        """The cosine of two words."""
        lookup = self._lookup(ignore_case)
        return next(lookup.similarities([[lookup.term(a), lookup.term(b)]]))

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Writes a file in `format`, or in the one that the path's ending stands for."""
        save_vectors(self, path, format)

    @cached_property
    def _lookups(self) -> dict[bool, Lookup]:
        return {}

    def _lookup(self, ignore_case: bool) -> Lookup:
        if ignore_case not in self._lookups:
            self._lookups[ignore_case] = Lookup(self, ignore_case=ignore_case)
        return self._lookups[ignore_case]


def _unpickle(
    packed: bytes, matrix: Floats | None, subwords: Subwords | None, record: Record | None = None
) -> Vectors:
    if matrix is not None:
        return Vectors(WordIndex(packed), matrix, subwords, record)
    assert subwords
    return Vectors.from_subwords(WordIndex(packed), subwords).with_record(record)
