"""The corpus as training reads it: one uint32 per token of the vocabulary, in a scratch file."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus._tokens import renumber
from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.tokens import MAX_READER_THREADS
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError, option
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order
from w2vcli.words.index import WordIndex

STARTS_SENTENCE = np.uint32(1 << 31)  # as in _tokens.pxd
MOST_LONE_LINES = 0.9  # of the lines; with more, the text was most likely split the wrong way
_DIGEST_BYTES = 4 << 20


@dataclass(frozen=True)
class EncodedCorpus:
    vocabulary: Vocabulary
    file: ScratchFile  # word numbers; STARTS_SENTENCE is set on the first of each sentence
    tokens_read: int  # including those outside the vocabulary
    sentences: int
    context_counts: NDArray[np.int64]  # how often each word shares a line with another token
    lone_counts: NDArray[np.int64]  # and how often it does not
    # In an update, about how often each word occurred in the text of the old vectors.
    parent_counts: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return self.file.size // 4

    def read(self, start: int, stop: int) -> NDArray[np.uint32]:
        return self.file.read_array(4 * start, min(stop, len(self)) - start, np.uint32)

    def digest(self) -> str:
        """Equal for two corpora only if they train alike."""
        digest = hashlib.sha256(self.vocabulary.packed)
        digest.update(self.vocabulary.counts.data)
        for offset in range(0, self.file.size, _DIGEST_BYTES):
            digest.update(self.file.read(offset, _DIGEST_BYTES))
        return digest.hexdigest()


class _EncodedBlock(NamedTuple):
    tokens: NDArray[np.uint32]
    ends_line: bool  # a line end follows its last token
    numbers: NDArray[np.int32]  # of the block's own words in the vocabulary, or -1
    counts: NDArray[np.int64]  # of those words


def encode_corpus(
    store: BlockStore, vocabulary: Vocabulary, file: ScratchFile, threads: int, reporter: Reporter
) -> EncodedCorpus:
    words = WordIndex(vocabulary.packed)
    counts = np.zeros(len(vocabulary) + 1, np.int64)  # the extra place takes the -1 of other words
    lone_counts = np.zeros(len(vocabulary), np.int64)

    def encode_block(index: int) -> _EncodedBlock:
        block = store[index]
        numbers = words.find_all(block.packed).astype(np.int32)
        return _EncodedBlock(*renumber(block.ids, numbers), numbers, block.counts)

    sentences, line_ended = 0, True
    last = np.zeros(1, np.uint32)  # the token before this block
    encoded = map_in_order(encode_block, range(len(store)), min(threads, MAX_READER_THREADS))
    for done, block in enumerate(encoded, 1):
        counts[block.numbers] += block.counts
        if len(tokens := block.tokens):
            if line_ended:
                tokens[0] |= STARTS_SENTENCE
            starts = np.flatnonzero(tokens >= STARTS_SENTENCE)
            sentences += len(starts)
            _count_lone(np.where(starts > 0, tokens[starts - 1], last), lone_counts)
            line_ended, last = False, tokens[-1:]
            file.append(tokens)
        line_ended |= block.ends_line
        reporter.progress("encoding", done, len(store), "blocks")
    _count_lone(last, lone_counts)
    context_counts = counts[:-1] - lone_counts
    return EncodedCorpus(vocabulary, file, store.tokens, sentences, context_counts, lone_counts)


def _count_lone(sentence_ends: NDArray[np.uint32], counts: NDArray[np.int64]) -> None:
    """A sentence's last token is alone if it is also the first."""
    np.add.at(counts, sentence_ends[sentence_ends >= STARTS_SENTENCE] - STARTS_SENTENCE, 1)


def check_corpus(corpus: EncodedCorpus, name: str, has_sessions: bool = False) -> None:
    """Refuses a corpus that has next to nothing to learn from."""
    if np.count_nonzero(corpus.context_counts + corpus.lone_counts) < 2:
        raise W2VError(
            f"fewer than two words of {name} are in the vocabulary, so there is nothing to learn; "
            f"lower {option('min_count')}, or check {option('read_vocab')}"
        )
    lone_lines = int(corpus.lone_counts.sum())
    fix = (
        "put each sentence on one line, with spaces between its words, "
        f"or lower {option('min_count')}"
    )
    if lone_lines == corpus.sentences and has_sessions:
        raise W2VError(
            f"no session of {name} has two items of the vocabulary, so there is nothing to learn\n"
            f"check {option('session')}, or lower {option('min_count')}"
        )
    if lone_lines == corpus.sentences:
        raise W2VError(
            f"no line of {name} has two words of the vocabulary, so there is nothing to learn\n"
            + fix
        )
    # Most visits to a shop are one page long, and a log has no lines to split the wrong way.
    if lone_lines >= MOST_LONE_LINES * corpus.sentences and not has_sessions:
        raise W2VError(
            f"{lone_lines:,} of the {corpus.sentences:,} lines of {name} have only one word of the "
            f"vocabulary, and words learn from the others on their line\n{fix}; "
            "if the lines are right, leave the short ones out with `awk 'NF > 1'`"
        )
    if np.count_nonzero(corpus.context_counts) < 2:
        raise W2VError(f"no line of {name} has two different words, so there is nothing to learn")
