"""Counts a corpus's words exactly, within a memory budget.

When the distinct words outgrow the budget they are split into parts by hash, and each part is
counted in a pass of its own over the blocks' word lists.
"""

from collections.abc import Iterator

from w2vcli.corpus._words import WordTable
from w2vcli.corpus.spool import TokenSpool
from w2vcli.corpus.vocabulary import Vocabulary, most_frequent
from w2vcli.reporting import Reporter
from w2vcli.system.machine import require_memory

# Together these keep a pass under 700 MB.
MAX_WORDS_A_PASS = 7_000_000
MAX_SPELLING_BYTES_A_PASS = 128 << 20
_SPLIT = 4
_BYTES_A_WORD = 100  # in a table and the arrays that sort it


def count_vocabulary(
    spool: TokenSpool,
    min_count: int,
    max_vocab: int | None,
    reporter: Reporter,
    known: WordTable | None = None,
) -> Vocabulary:
    """The words that reach `min_count` or are `known`, most frequent first."""
    kept = WordTable()
    for table in _count_parts(spool, 0, 1, reporter):
        eligible = table.counts() >= min_count
        if known is not None:
            eligible |= known.find(table.spellings()) >= 0
        part = most_frequent(table, eligible, max_vocab)
        del table
        words = kept.size + len(part)
        require_memory(
            words * _BYTES_A_WORD,
            f"a vocabulary of over {words:,} words",
            "raise --min-count or set --max-vocab",
        )
        kept.add(part.spellings, part.counts)
    return most_frequent(kept, kept.counts() > 0, max_vocab)


def _count_parts(
    spool: TokenSpool, part: int, parts: int, reporter: Reporter
) -> Iterator[WordTable]:
    table = WordTable()
    phase = "counting" if parts == 1 else f"counting part {part + 1} of {parts}"
    for index in range(len(spool)):
        table.add(*spool.words(index), part, parts)
        reporter.progress(phase, index + 1, len(spool), "blocks")
        if table.size > MAX_WORDS_A_PASS or table.spelling_bytes > MAX_SPELLING_BYTES_A_PASS:
            del table
            for smaller in range(part, parts * _SPLIT, parts):
                yield from _count_parts(spool, smaller, parts * _SPLIT, reporter)
            return
    yield table
