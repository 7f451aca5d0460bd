"""Words are UTF-8 bytes in files and `str` in Python; invalid bytes survive the round trip."""

from collections.abc import Sequence

from w2vcli.errors import W2VError

MAX_WORD_BYTES = 1 << 20


def decode(spelling: bytes) -> str:
    return spelling.decode("utf-8", "surrogateescape")


def encode(word: str) -> bytes:
    return word.encode("utf-8", "surrogateescape")


def pack_words(words: Sequence[str]) -> bytes:
    """The bytes of each word, followed by a newline."""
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
