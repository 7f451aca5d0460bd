"""Words are UTF-8 bytes in files and `str` in Python; invalid bytes survive the round trip."""

MAX_WORD_BYTES = 1 << 20


def decode(spelling: bytes) -> str:
    return spelling.decode("utf-8", "surrogateescape")


def encode(word: str) -> bytes:
    return word.encode("utf-8", "surrogateescape")
