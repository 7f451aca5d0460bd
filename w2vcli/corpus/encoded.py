"""The corpus as training reads it: one uint32 per token of the vocabulary, in a scratch file."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus._tokens import renumber
from w2vcli.corpus.spool import TokenSpool
from w2vcli.corpus.tokens import MAX_READER_THREADS
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.errors import W2VError
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order

STARTS_SENTENCE = np.uint32(1 << 31)  # as in _tokens.pxd
_DIGEST_BYTES = 4 << 20


@dataclass(frozen=True)
class EncodedCorpus:
    vocabulary: Vocabulary
    file: ScratchFile  # word numbers; STARTS_SENTENCE is set on the first of each sentence
    tokens_read: int  # including those outside the vocabulary
    sentences: int
    unseen_words: int  # in the vocabulary, but not in the text

    def __len__(self) -> int:
        return self.file.size // 4

    def read(self, start: int, stop: int) -> NDArray[np.uint32]:
        return self.file.read_array(4 * start, min(stop, len(self)) - start, np.uint32)

    def digest(self) -> str:
        """Equal for two corpora only if they train alike."""
        digest = hashlib.sha256(self.vocabulary.spellings)
        digest.update(self.vocabulary.counts.data)
        for offset in range(0, self.file.size, _DIGEST_BYTES):
            digest.update(self.file.read(offset, _DIGEST_BYTES))
        return digest.hexdigest()


def encode_corpus(
    spool: TokenSpool, vocabulary: Vocabulary, file: ScratchFile, threads: int, reporter: Reporter
) -> EncodedCorpus:
    table = vocabulary.table()
    seen = np.zeros(len(vocabulary) + 1, bool)  # the extra place takes the -1 of other words

    def encode_block(index: int) -> tuple[NDArray[np.uint32], bool]:
        block = spool[index]
        numbers = table.find(block.spellings)
        seen[numbers] = True
        return renumber(block.ids, numbers)

    sentences, line_ended = 0, True
    encoded = map_in_order(encode_block, range(len(spool)), min(threads, MAX_READER_THREADS))
    for done, (tokens, open_line_end) in enumerate(encoded, 1):
        if len(tokens) and line_ended:
            tokens[0] |= STARTS_SENTENCE
            line_ended = False
        line_ended |= open_line_end
        sentences += int(np.count_nonzero(tokens >= STARTS_SENTENCE))
        file.append(tokens)
        reporter.progress("encoding", done, len(spool), "blocks")
    unseen = len(vocabulary) - int(np.count_nonzero(seen[:-1]))
    return EncodedCorpus(vocabulary, file, spool.tokens, sentences, unseen)


def check_corpus(corpus: EncodedCorpus, name: str, reporter: Reporter) -> None:
    words = len(corpus.vocabulary)
    if words - corpus.unseen_words < 2:
        raise W2VError(
            f"fewer than two words of {name} are in the vocabulary, so there is nothing to learn; "
            "lower --min-count, or check --read-vocab"
        )
    if corpus.sentences == len(corpus):
        raise W2VError(
            f"no line of {name} has two words of the vocabulary, so there is nothing to learn\n"
            "put each sentence on one line, with spaces between its words, or lower --min-count"
        )
    if corpus.unseen_words:
        reporter.warn(
            f"{corpus.unseen_words:,} words of --read-vocab never occur in {name}, "
            "so their vectors mean nothing"
        )
    reporter.note(f"{name}: {corpus.tokens_read:,} tokens, {words:,} words in the vocabulary")
