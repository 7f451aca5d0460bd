"""A corpus's tokens in other forms than ids: as lists of words, and as text."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from w2vcli.corpus.finding import find_corpus
from w2vcli.corpus.phrases._pairs import PairJoiner
from w2vcli.corpus.sources import Sentences
from w2vcli.corpus.text import INNER_SPACE
from w2vcli.corpus.tokens import TextOptions, TokenBlock, read_tokens
from w2vcli.files.inputs import StrPath
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.threads import thread_count
from w2vcli.words import decode

_INNER_SPACES_AND_TABS = bytes.maketrans(INNER_SPACE + b" ", b" \t")


def read_sentences(
    corpus: Sequence[StrPath] | Sentences,
    options: TextOptions,
    threads: int | None = None,
    reporter: Reporter = SILENT,
) -> Iterator[list[str]]:
    """The tokens of each line that has any, or the items of each session of an event log."""
    sources = find_corpus(corpus, options, [], [], reporter, kinds=["events"])
    return as_lists(read_tokens(sources, options, thread_count(threads), reporter))


def as_lists(blocks: Iterable[TokenBlock]) -> Iterator[list[str]]:
    unfinished: list[str] = []  # a line may span blocks
    for text in as_text(blocks, with_tabs=True):
        *lines, rest = decode(text).split("\n")
        for line in lines:
            if unfinished:
                line, unfinished = "".join([*unfinished, line]), []
            if line:
                yield line.split("\t")
        unfinished.append(rest)


def as_text(blocks: Iterable[TokenBlock], with_tabs: bool = False) -> Iterator[bytes]:
    """Each block with a space, or a tab, between its tokens."""
    joiner = PairJoiner(np.empty(0, np.uint64), False)  # with no phrases, it only spells
    for block in blocks:
        packed = block.packed.replace(b" ", INNER_SPACE)
        no_numbers = np.zeros(len(block.counts), np.int32)
        text = joiner.join(TokenBlock(block.ids, packed, block.counts), no_numbers)
        yield text.translate(_INNER_SPACES_AND_TABS) if with_tabs else text
