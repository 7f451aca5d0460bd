"""Counts a corpus's words exactly, within a memory budget.

When the distinct words outgrow the budget they are spilled to disk, and a new table begins. In the
end the spilled words are partitioned by hash, and each partition is counted in a pass of its own.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.vocabulary import Vocabulary, most_frequent
from w2vcli.errors import option
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.system.machine import require_memory
from w2vcli.words.counter import WordCounter
from w2vcli.words.index import WordIndex

# Together these keep counting under 700 MB.
MAX_WORDS_A_TABLE = 7_000_000
MAX_PACKED_BYTES_A_TABLE = 128 << 20
WORDS_A_LIST = 1 << 17  # a table is copied in lists of so many
_SPLIT = 4  # a partition that is too large becomes this many
_BYTES_A_WORD = 100  # what a word costs in the hash table and in the arrays that sort it


class Tally:
    """The words of a text, which have their rows in one table after another. Most need only one."""

    def __init__(self) -> None:
        self._table, self._file = WordCounter(), ScratchFile()
        # For each earlier table, where its lists are: (offset, words, packed bytes).
        self._spilled: list[list[tuple[int, int, int]]] = []

    def close(self) -> None:
        self._table = WordCounter()
        self._file.close()

    def add(self, packed: bytes, counts: NDArray[np.int64]) -> tuple[int, NDArray[np.int32]]:
        """Counts the words. Returns the number of the table that has them, and their rows in it."""
        found = len(self._spilled), self._table.add(packed, counts)
        if _is_full(self._table):
            self._spill()
        return found

    def lists(self, table: int) -> Iterator[Vocabulary]:
        """The words of a table, in the order of their rows."""
        if table < len(self._spilled):
            for offset, words, size in self._spilled[table]:
                counts = self._file.read_array(offset, words, np.int64)
                yield Vocabulary(self._file.read(offset + counts.nbytes, size), counts)
            return
        counts = self._table.counts()
        for start in range(0, len(counts), WORDS_A_LIST):
            rows = np.arange(start, min(start + WORDS_A_LIST, len(counts)))
            yield Vocabulary(self._table.pack(rows), counts[rows])

    def vocabulary(
        self,
        min_count: int,
        max_vocab: int | None,
        reporter: Reporter,
        known: WordIndex | None = None,
    ) -> Vocabulary:
        """The words that reach `min_count` or are `known`, most frequent first."""

        def choose(table: WordCounter, chosen: int) -> Vocabulary:
            eligible = table.counts() >= min_count
            if known is not None:
                eligible |= known.find_all(table.packed) >= 0
            frequent = most_frequent(table, eligible, max_vocab)
            _check_memory(chosen + len(frequent))
            return frequent

        if not self._spilled:
            return choose(self._table, 0)
        self._spill()
        kept = WordCounter()
        for table in self._split(0, 1, reporter):
            frequent = choose(table, len(kept))
            del table  # or it would stay in memory while the next partition is counted
            kept.add(frequent.packed, frequent.counts)
        return most_frequent(kept, kept.counts() > 0, max_vocab)

    def _spill(self) -> None:
        places = []
        for words in self.lists(len(self._spilled)):
            places.append((self._file.append(words.counts), len(words), len(words.packed)))
            self._file.append(words.packed)
        self._spilled.append(places)
        self._table = WordCounter()

    def _split(self, partition: int, partitions: int, reporter: Reporter) -> Iterator[WordCounter]:
        for smaller in range(partition, partitions * _SPLIT, partitions):
            yield from self._count(smaller, partitions * _SPLIT, reporter)

    def _count(self, partition: int, partitions: int, reporter: Reporter) -> Iterator[WordCounter]:
        """Counts the spilled words whose hash is `partition` modulo `partitions`.

        If they outgrow the budget, it starts again on smaller partitions, with a table for each.
        """
        table, phase = WordCounter(), f"counting part {partition + 1} of {partitions}"
        lists = (words for number in range(len(self._spilled)) for words in self.lists(number))
        for done, words in enumerate(lists, 1):
            table.add(words.packed, words.counts, partition, partitions)
            reporter.progress(phase, done, sum(map(len, self._spilled)), "blocks")
            if _is_full(table):
                del table
                yield from self._split(partition, partitions, reporter)
                return
        yield table


def _is_full(table: WordCounter) -> bool:
    return len(table) > MAX_WORDS_A_TABLE or table.packed_bytes > MAX_PACKED_BYTES_A_TABLE


def _check_memory(words: int) -> None:
    require_memory(
        words * _BYTES_A_WORD,
        f"a vocabulary of over {words:,} words",
        f"raise {option('min_count')} or set {option('max_vocab')}",
    )
