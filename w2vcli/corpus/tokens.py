"""The corpus reader: sources to blocks of token ids, in parallel and in order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus._tokens import split_tokens
from w2vcli.corpus.sources import Source
from w2vcli.corpus.text import TextBlock, read_blocks, token_too_long
from w2vcli.errors import UsageError, option
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order
from w2vcli.words import MAX_WORD_BYTES
from w2vcli.words._prose import rewrite_prose
from w2vcli.words.spelling import compose_words

LINE_END = 0xFFFFFFFF  # as in _tokens.pxd

# One thread reads the text for those that tokenise it, and cannot keep more than this many busy.
MAX_READER_THREADS = 8


@dataclass(frozen=True)
class TextOptions:
    """How bytes become tokens."""

    lowercase: bool = False
    tokenize: str = "whitespace"
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.tokenize not in ("whitespace", "words"):
            raise UsageError(
                f"{option('tokenize')} must be whitespace or words, not {self.tokenize}"
            )
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise UsageError(
                f"{option('encoding', self.encoding)} is not a text encoding; "
                "try utf-16, latin-1 or cp1252"
            ) from None


@dataclass(frozen=True)
class TokenBlock:
    """A block of the corpus as ids into its own small vocabulary. A line may span blocks."""

    ids: NDArray[np.uint32]  # positions in `spellings`, or LINE_END
    spellings: bytes  # the distinct words in order of appearance, a newline after each
    counts: NDArray[np.int64]  # of each distinct word


def read_tokens(
    sources: list[Source], options: TextOptions, threads: int, reporter: Reporter
) -> Iterator[TokenBlock]:
    invalid: Counter[str] = Counter()
    yield from tokenize_sources(sources, options, threads, reporter, invalid)
    warn_of_invalid_bytes(invalid, options, reporter)


def tokenize_sources(
    sources: list[Source],
    options: TextOptions,
    threads: int,
    reporter: Reporter,
    invalid: Counter[str],
) -> Iterator[TokenBlock]:
    """Like `read_tokens`, but counts each source's invalid bytes in `invalid` and does not warn."""
    blocks = read_blocks(sources, options.encoding, reporter)
    tokenize = partial(_tokenize, options)
    for tokens, block in map_in_order(tokenize, blocks, min(threads, MAX_READER_THREADS)):
        if _invalid_bytes(tokens.spellings):
            for text, source in block:
                if count := _invalid_bytes(text):
                    invalid[source] += count
        yield tokens


def warn_of_invalid_bytes(invalid: Counter[str], options: TextOptions, reporter: Reporter) -> None:
    if invalid:
        reporter.warn(
            f"kept {invalid.total():,} bytes that are not valid {options.encoding} as they are "
            f"(first in {next(iter(invalid))}); for another encoding, give {option('encoding')}"
        )


def _tokenize(options: TextOptions, block: TextBlock) -> tuple[TokenBlock, TextBlock]:
    joined = b"".join(text for text, _ in block)
    ids, table, longest = split_tokens(_rewritten(joined, options))
    if longest > MAX_WORD_BYTES:  # find the source to blame
        for text, source in block:
            token = max(_rewritten(text, options).split(), key=len, default=b"")
            if len(token) >= longest:
                raise token_too_long(source, token)
    tokens = TokenBlock(ids, table.spellings(), table.counts())
    if options.tokenize == "words":
        tokens = _composed(tokens)
    return tokens, block


def _composed(tokens: TokenBlock) -> TokenBlock:
    """Normalises the block's words to NFC, so that both spellings of `café` get one id.

    Only the distinct words are normalised, which is far quicker than doing the whole text.
    """
    spellings = compose_words(tokens.spellings)
    if spellings == tokens.spellings:
        return tokens
    new_ids, table, _ = split_tokens(spellings.replace(b"\n", b" "))
    counts = np.zeros(table.size, np.int64)
    np.add.at(counts, new_ids, tokens.counts)
    # LINE_END is past every id, so clipping takes it to the last place.
    ids = np.append(new_ids, np.uint32(LINE_END)).take(tokens.ids, mode="clip")
    return TokenBlock(ids, table.spellings(), counts)


def _rewritten(text: bytes, options: TextOptions) -> bytes:
    if options.lowercase or options.tokenize == "words":
        return rewrite_prose(text, options.lowercase, options.tokenize == "words")
    return text


def _invalid_bytes(text: bytes) -> int:
    if text.isascii():
        return 0
    valid = text.decode("utf-8", "ignore").encode()
    return len(text) - len(valid)
