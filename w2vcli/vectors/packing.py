"""Packed words: the bytes of each word, followed by a newline."""

from collections.abc import Sequence

from w2vcli.errors import W2VError
from w2vcli.words import decode, encode


def pack_words(words: Sequence[str]) -> bytes:
    packed = encode("\n".join([*words, ""]))
    if packed.count(b"\n") != len(words):
        word = next(word for word in words if "\n" in word)
        raise W2VError(f"the word {quote(word)} holds a newline, which no word may")
    return packed


def unpack_words(packed: bytes) -> list[str]:
    return decode(packed).split("\n")[:-1]


def quote(word: str) -> str:
    """A word as messages show it."""
    shown = word if len(word) <= 60 else word[:57] + "..."
    return "'" + shown.replace("\n", "\\n") + "'"
