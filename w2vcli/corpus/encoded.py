"""The corpus as training reads it: one uint32 per token of the vocabulary, in a scratch file."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus._tokens import renumber
from w2vcli.corpus.counting import Tally
from w2vcli.corpus.tokens import MAX_READER_THREADS, TokenBlock
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError, option
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order
from w2vcli.words.index import WordIndex

STARTS_SENTENCE = np.uint32(1 << 31)  # as in _tokens.pxd
MOST_LONE_LINES = 0.9  # of the lines; with more, the text was most likely split the wrong way
BLOCK_TOKENS = 1 << 18
_DIGEST_BYTES = 4 << 20

Tokens = NDArray[np.uint32]
Numbers = NDArray[np.int32]  # each word's new number, or -1 to leave it out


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

    def read(self, start: int, stop: int) -> Tokens:
        return self.file.read_array(4 * start, min(stop, len(self)) - start, np.uint32)

    def digest(self) -> str:
        """Equal for two corpora only if they train alike."""
        digest = hashlib.sha256(self.vocabulary.packed)
        digest.update(self.vocabulary.counts.data)
        for offset in range(0, self.file.size, _DIGEST_BYTES):
            digest.update(self.file.read(offset, _DIGEST_BYTES))
        return digest.hexdigest()


class CountedCorpus:
    """A corpus that has been read and counted, but has no vocabulary yet.

    Its file is laid out like an encoded one, with every token, as its row in a table of the tally.
    So encoding can write over it, and needs no more room.
    """

    def __init__(self, blocks: Iterable[TokenBlock]) -> None:
        self.tally, self.tokens = Tally(), 0
        self._spans: dict[int, range] = {}  # the tokens of each table
        file = ScratchFile()
        for tokens in _with_line_starts(map(self._count, blocks)):
            file.append(tokens)
        self._file: ScratchFile | None = file

    def _count(self, block: TokenBlock) -> tuple[Tokens, bool]:
        table, rows = self.tally.add(block.packed, block.counts)
        tokens, ends_line = renumber(block.ids, rows)
        start = self._spans[table].start if table in self._spans else self.tokens
        self.tokens += len(tokens)
        self._spans[table] = range(start, self.tokens)
        return tokens, ends_line

    def close(self) -> None:
        self.tally.close()
        if self._file:
            self._file.close()

    def encode(
        self, vocabulary: Vocabulary, threads: int, reporter: Reporter, keep: bool = False
    ) -> EncodedCorpus:
        """The result takes over the file. With `keep` it gets a copy, and more calls may follow."""
        source, words = self._file, WordIndex(vocabulary.packed)
        assert source, "an earlier encoding has written over the text"
        target, self._file = (ScratchFile(), source) if keep else (source, None)
        counts = np.zeros(len(vocabulary) + 1, np.int64)  # the last takes the -1 of other words

        def number_words(table: int) -> Numbers:
            parts = [np.empty(0, np.int32)]
            for listed in self.tally.lists(table):
                parts.append(words.find_all(listed.packed).astype(np.int32))
                counts[parts[-1]] += listed.counts
            return np.concatenate(parts)

        spans = ((span, number_words(table)) for table, span in self._spans.items())
        sentences, lone = _rewrite(source, target, spans, len(vocabulary), threads, reporter)
        return EncodedCorpus(vocabulary, target, self.tokens, sentences, counts[:-1] - lone, lone)


def without_lone_words(corpus: EncodedCorpus, threads: int, reporter: Reporter) -> EncodedCorpus:
    """Leaves out the words that never share a line with another. It takes over the file."""
    stays, file = corpus.context_counts > 0, corpus.file
    if stays.all():
        return corpus
    vocabulary = corpus.vocabulary.select(stays)
    spans = [(range(len(corpus)), np.where(stays, np.cumsum(stays) - 1, -1).astype(np.int32))]
    sentences, lone = _rewrite(file, file, spans, len(vocabulary), threads, reporter)
    return replace(
        corpus,
        vocabulary=vocabulary,
        sentences=sentences,
        context_counts=corpus.context_counts[stays],
        lone_counts=lone,
    )


def _rewrite(
    source: ScratchFile,
    target: ScratchFile,
    spans: Iterable[tuple[range, Numbers]],
    words: int,
    threads: int,
    reporter: Reporter,
) -> tuple[int, NDArray[np.int64]]:
    """Renumbers each span of tokens. Returns the number of sentences, and the lone counts.

    The two files may be one, since tokens are only ever dropped: writing stays behind reading.
    """

    def read(block: tuple[range, Numbers]) -> tuple[Tokens, bool]:
        span, numbers = block
        return renumber(source.read_array(4 * span.start, len(span), np.uint32), numbers)

    def blocks() -> Iterator[tuple[range, Numbers]]:
        for span, numbers in spans:
            for start in span[::BLOCK_TOKENS]:
                stop = min(start + BLOCK_TOKENS, span.stop)
                yield range(start, stop), numbers
                reporter.progress("encoding", stop, total, "words")

    total, size, sentences, lone_counts = source.size // 4, 0, 0, np.zeros(words, np.int64)
    last = np.zeros(1, np.uint32)  # the token before this block
    for tokens in _with_line_starts(map_in_order(read, blocks(), min(threads, MAX_READER_THREADS))):
        starts = np.flatnonzero(tokens >= STARTS_SENTENCE)
        sentences += len(starts)
        _count_lone(np.where(starts > 0, tokens[starts - 1], last), lone_counts)
        target.write(size, tokens)
        size, last = size + tokens.nbytes, tokens[-1:]
    _count_lone(last, lone_counts)
    target.truncate(size)
    return sentences, lone_counts


def _with_line_starts(blocks: Iterable[tuple[Tokens, bool]]) -> Iterator[Tokens]:
    """Takes the results of `renumber`, and carries each open line end on to the next token."""
    line_ended = True
    for tokens, ends_line in blocks:
        if len(tokens):
            if line_ended:
                tokens[0] |= STARTS_SENTENCE
            line_ended = False
            yield tokens
        line_ended |= ends_line


def _count_lone(sentence_ends: Tokens, counts: NDArray[np.int64]) -> None:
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
