"""One pass: finds a corpus's phrases, and rewrites text with them."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus._tokens import split_tokens
from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.counting import Tally
from w2vcli.corpus.phrases._pairs import PairJoiner, PairLister
from w2vcli.corpus.phrases.counting import Counts, Pairs, count_pairs
from w2vcli.corpus.phrases.scoring import Rule
from w2vcli.corpus.tokens import MAX_READER_THREADS, TokenBlock
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import option
from w2vcli.reporting import Reporter
from w2vcli.system.machine import require_memory
from w2vcli.system.threads import map_in_order
from w2vcli.words.index import WordIndex

_BYTES_A_PHRASE = 200  # what a phrase costs in the arrays that sort it and in the joiner's hash set


@dataclass(frozen=True)
class Phrases:
    """The pairs that one pass joins."""

    words: WordIndex
    pairs: Pairs  # the first word's number in the high 32 bits, and the second's in the low 32

    def __len__(self) -> int:
        return len(self.pairs)


@dataclass(frozen=True)
class ScoredPhrases(Phrases):
    scores: NDArray[np.float64]
    counts: Counts


def split_pairs(pairs: Pairs) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return pairs.view(np.int64) >> 32, pairs.view(np.int64) & 0xFFFFFFFF


def find_phrases(store: BlockStore, rule: Rule, threads: int, reporter: Reporter) -> ScoredPhrases:
    vocabulary = _count_words(store, rule.min_count, reporter)
    words, word_counts = WordIndex(vocabulary.packed), vocabulary.counts
    candidates = np.flatnonzero(rule.may_join(word_counts, store.tokens))
    # Maps a word's number to itself if it may be part of a phrase, and otherwise to -1.
    # A word outside the vocabulary has the number -1, and so reads the extra last entry.
    if_candidate = np.full(len(vocabulary) + 1, -1, np.int32)
    if_candidate[candidates] = candidates
    lister = PairLister(rule.across_lines)
    blocks = _numbered(replay(store, "counting pairs", reporter), words, threads)
    lists = (lister.pairs(block.ids, if_candidate[numbers]) for block, numbers in blocks)
    accepted, found = [], 0
    for pairs, counts in count_pairs(lists, store.tokens, rule.min_count, threads, reporter):
        first, second = split_pairs(pairs)
        scores = rule.scores(counts, word_counts[first], word_counts[second], store.tokens)
        kept = rule.accepts(scores)
        accepted.append((pairs[kept], scores[kept], counts[kept]))
        found += int(kept.sum())
        require_memory(
            found * _BYTES_A_PHRASE,
            f"a table of over {found:,} phrases",
            f"raise {option('threshold')} or {option('min_count')}",
        )
    pairs, scores, counts = map(np.concatenate, zip(*accepted, strict=True))
    return ScoredPhrases(words, pairs, scores, counts)


def _count_words(store: BlockStore, min_count: int, reporter: Reporter) -> Vocabulary:
    with closing(Tally()) as tally:
        for index in range(len(store)):
            tally.add(*store.words(index))
            reporter.progress("counting", index + 1, len(store), "blocks")
        return tally.vocabulary(min_count, None, reporter)


def join_phrases(
    blocks: Iterable[TokenBlock], words: WordIndex, joiner: PairJoiner, threads: int
) -> Iterator[bytes]:
    """The text of each block with its phrases joined. Each ends between tokens."""
    held = b""  # the last word, to which the next block may join its first
    for block, numbers in _numbered(blocks, words, threads):
        text = held + joiner.join(block, numbers)
        cut = max(text.rfind(b" "), text.rfind(b"\n")) + 1
        held = text[cut:]
        yield text[:cut]


def tokenize_again(blocks: Iterable[bytes], threads: int) -> Iterator[TokenBlock]:
    """One pass's output as the next one's input, in which a phrase is a word."""

    def tokenize(text: bytes) -> TokenBlock:
        ids, table, _ = split_tokens(text)
        return TokenBlock(ids, table.packed, table.counts())

    return map_in_order(tokenize, blocks, min(threads, MAX_READER_THREADS))


def replay(store: BlockStore, phase: str, reporter: Reporter) -> Iterator[TokenBlock]:
    for index in range(len(store)):
        yield store[index]
        reporter.progress(phase, index + 1, len(store), "blocks")


def _numbered(
    blocks: Iterable[TokenBlock], words: WordIndex, threads: int
) -> Iterator[tuple[TokenBlock, NDArray[np.int32]]]:
    """Each block, with its words' numbers in `words`."""

    def number(block: TokenBlock) -> tuple[TokenBlock, NDArray[np.int32]]:
        return block, words.find_all(block.packed).astype(np.int32)

    return map_in_order(number, blocks, min(threads, MAX_READER_THREADS))
