"""Counts a corpus's words exactly, within a memory budget.

When the distinct words outgrow the budget they are partitioned by hash, and each partition is
counted in a pass of its own over the blocks' word lists.
"""

from collections.abc import Iterator

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.vocabulary import Vocabulary, most_frequent
from w2vcli.errors import option
from w2vcli.reporting import Reporter
from w2vcli.system.machine import require_memory
from w2vcli.words.counter import WordCounter
from w2vcli.words.index import WordIndex

# Together these keep a pass under 700 MB.
MAX_WORDS_A_PASS = 7_000_000
MAX_PACKED_BYTES_A_PASS = 128 << 20
_SPLIT = 4  # a partition that is too large becomes this many
_BYTES_A_WORD = 100  # what a word costs in the hash table and in the arrays that sort it


def count_vocabulary(
    store: BlockStore,
    min_count: int,
    max_vocab: int | None,
    reporter: Reporter,
    known: WordIndex | None = None,
) -> Vocabulary:
    """The words that reach `min_count` or are `known`, most frequent first."""
    kept = WordCounter()
    for table in _count_partitions(store, 0, 1, reporter):
        eligible = table.counts() >= min_count
        if known is not None:
            eligible |= known.find_all(table.packed) >= 0
        frequent = most_frequent(table, eligible, max_vocab)
        del table  # or it would stay in memory while the next partition is counted
        words = len(kept) + len(frequent)
        require_memory(
            words * _BYTES_A_WORD,
            f"a vocabulary of over {words:,} words",
            f"raise {option('min_count')} or set {option('max_vocab')}",
        )
        kept.add(frequent.packed, frequent.counts)
    return most_frequent(kept, kept.counts() > 0, max_vocab)


def _count_partitions(
    store: BlockStore, partition: int, partitions: int, reporter: Reporter
) -> Iterator[WordCounter]:
    """Counts the words whose hash is `partition` modulo `partitions`.

    If they outgrow the budget, it starts again on smaller partitions and yields a table for each.
    """
    table = WordCounter()
    phase = "counting" if partitions == 1 else f"counting part {partition + 1} of {partitions}"
    for index in range(len(store)):
        table.add(*store.words(index), partition, partitions)
        reporter.progress(phase, index + 1, len(store), "blocks")
        if len(table) > MAX_WORDS_A_PASS or table.packed_bytes > MAX_PACKED_BYTES_A_PASS:
            del table
            for smaller in range(partition, partitions * _SPLIT, partitions):
                yield from _count_partitions(store, smaller, partitions * _SPLIT, reporter)
            return
    yield table
