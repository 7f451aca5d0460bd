"""The words to learn with their counts, and the `word count` file that holds them."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError, option
from w2vcli.files.inputs import StrPath, open_input
from w2vcli.files.outputs import open_output
from w2vcli.words import MAX_WORD_BYTES, pack_words, unpack_words
from w2vcli.words.counter import WordCounter

_ENTRY = re.compile(r"\s*([^\s\0]+)\s+(\d{1,18})\s*", re.ASCII)
_SPACED_ENTRY = re.compile(r"([^\0\t-\r]+)\t(\d{1,18})\s*", re.ASCII)  # an id with spaces


@dataclass(frozen=True)
class Vocabulary:
    packed: bytes  # a newline after each word
    counts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.counts)

    def words(self) -> list[str]:
        return unpack_words(self.packed)

    def select(self, chosen: NDArray[np.bool_]) -> Vocabulary:
        if chosen.all():
            return self
        lines = compress(io.BytesIO(self.packed), chosen.tolist())
        return Vocabulary(b"".join(lines), self.counts[chosen])

    def table(self) -> WordCounter:
        table = WordCounter()
        table.add(self.packed, self.counts)
        return table


def most_frequent(table: WordCounter, eligible: NDArray[np.bool_], limit: int | None) -> Vocabulary:
    """Up to `limit` of the eligible words, by falling count and then by first appearance."""
    counts = table.counts()
    numbers = np.flatnonzero(eligible)
    numbers = numbers[np.argsort(-counts[numbers], kind="stable")[:limit]]
    return Vocabulary(table.pack(numbers), counts[numbers])


@contextmanager
def saving_vocabulary(vocabulary: Vocabulary, path: StrPath | None) -> Iterator[None]:
    """Writes it now, but replaces the file only if the block, which saves the vectors, succeeds."""
    if path is None:
        yield
        return
    entries = zip(io.BytesIO(vocabulary.packed), vocabulary.counts.tolist(), strict=True)
    entry = b"%s\t%d\n" if b" " in vocabulary.packed else b"%s %d\n"
    with open_output(path) as stream:
        stream.write(b"".join(entry % (line[:-1], count) for line, count in entries))
        stream.flush()
        yield


def read_vocabulary(path: StrPath, min_count: int, max_vocab: int | None) -> Vocabulary:
    counts: dict[str, int] = {}
    with open_input(path) as file:
        text = io.TextIOWrapper(io.BufferedReader(file), "utf-8-sig", "surrogateescape")
        for number, line in enumerate(iter(lambda: text.readline(MAX_WORD_BYTES + 64), ""), 1):
            if not line.strip():
                continue
            if not (entry := _SPACED_ENTRY.fullmatch(line) or _ENTRY.fullmatch(line)):
                raise W2VError(
                    f"{file.name}, line {number}: expected a word and its count in UTF-8, "
                    f"as {option('save_vocab')} writes them, not {line.strip()[:60]!r}"
                )
            if entry[1] in counts:
                raise W2VError(f"{file.name}, line {number}: {entry[1]!r} is listed twice")
            counts[entry[1]] = int(entry[2])
    if sum(counts.values()) >= 2**63:
        raise W2VError(f"{file.name}: its counts add up to more than 64 bits hold; scale them down")
    if next(iter(counts), None) == "</s>":  # the C tool's count of lines
        del counts["</s>"]
    listed = Vocabulary(pack_words(list(counts)), np.fromiter(counts.values(), np.int64))
    vocabulary = most_frequent(listed.table(), listed.counts >= min_count, max_vocab)
    if not len(vocabulary):
        raise W2VError(f"{file.name} lists no word that reaches {option('min_count', min_count)}")
    return vocabulary
