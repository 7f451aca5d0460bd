"""Words and their vectors."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath
from w2vcli.vectors.queries import Lookup, Neighbour
from w2vcli.vectors.rows import Floats, Indices, LazyRows, Rows, in_memory, select
from w2vcli.vectors.search import Method
from w2vcli.vectors.word_index import WordIndex
from w2vcli.words import pack_words, unpack_words

if TYPE_CHECKING:
    from w2vcli.vectors.subwords import Subwords


class Vectors:
    """Words, most frequent first, each with a row of float32 numbers.

    A word given to a method matches exactly, else as training would have spelt it, else through
    the model's subwords; failing those, the method raises `UnknownWordError`. Case counts if the
    vocabulary has capitals, unless `ignore_case` is given. `in` is always exact.

    `words` and `matrix` are for reading, and are made on first use. `index` and `rows` hold the
    same without copying a mapped file. To change either, make new `Vectors` from a copy.
    """

    def __init__(
        self, words: Sequence[str] | WordIndex, matrix: Rows, subwords: "Subwords | None" = None
    ) -> None:
        self.index = words if isinstance(words, WordIndex) else WordIndex(pack_words(words))
        self.rows = matrix if isinstance(matrix, LazyRows) else np.asarray(matrix, np.float32)
        self.subwords = subwords
        self._lookups: dict[bool, Lookup] = {}
        shape = self.rows.shape
        if len(shape) != 2 or shape[0] != len(self.index) or 0 in shape:
            raise UsageError(
                f"vectors need a word or more, and a row of numbers for each: "
                f"got {len(self.index):,} words and a matrix of shape {shape}"
            )

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.index.find(word) is not None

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
        return _unpickle, (self.index.packed, matrix, self.subwords)

    @property
    def dim(self) -> int:
        return int(self.rows.shape[1])

    @property
    def words(self) -> list[str]:
        return self._words

    @property
    def matrix(self) -> Floats:
        """Read-only, so that it always agrees with queries and with `save`."""
        return self._matrix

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

    def select(self, rows: Indices) -> "Vectors":
        """The words of `rows` alone, in that order. No numbers are copied."""
        rows = np.ascontiguousarray(rows, np.int64)
        subwords = self.subwords and self.subwords.select(rows)
        return Vectors(WordIndex(self.index.pack(rows)), select(self.rows, rows), subwords)

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Writes a file in `format`, or in the one that the path's ending stands for."""
        from w2vcli.vectors.formats import save_vectors

        save_vectors(self, path, format)

    @cached_property
    def _words(self) -> list[str]:
        return unpack_words(self.index.packed)

    @cached_property
    def _matrix(self) -> Floats:
        matrix = in_memory(self.rows).view()
        matrix.flags.writeable = False
        return matrix

    def _lookup(self, ignore_case: bool) -> Lookup:
        if ignore_case not in self._lookups:
            self._lookups[ignore_case] = Lookup(self, ignore_case=ignore_case)
        return self._lookups[ignore_case]


def _unpickle(packed: bytes, matrix: Floats | None, subwords: "Subwords | None") -> Vectors:
    from w2vcli.vectors.subwords import subword_vectors

    if matrix is not None:
        return Vectors(WordIndex(packed), matrix, subwords)
    assert subwords
    return subword_vectors(WordIndex(packed), subwords)
