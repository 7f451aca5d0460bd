"""How `--lowercase` and `--tokenize words` respell text. Training and queries share these."""

import unicodedata
from functools import partial

from w2vcli.words import decode, encode
from w2vcli.words._prose import rewrite_prose

compose = partial(unicodedata.normalize, "NFC")


def compose_words(packed: bytes) -> bytes:
    """Packed words with each accent joined to its letter, where Unicode has one character."""
    if packed.isascii():
        return packed
    # Word by word, the quick check spares most of them the slow part.
    return encode("\n".join(map(compose, decode(packed).split("\n"))))


def lower_words(packed: bytes) -> bytes:
    return rewrite_prose(packed, True, False)


def lower(word: str) -> str:
    return word.lower() if word.isascii() else decode(lower_words(encode(word)))


def as_token(word: str) -> str:
    """`word` as `--tokenize words` spells it. One that it would cut or trim is only composed."""
    if word.isascii():
        return word
    token = decode(rewrite_prose(encode(word), False, True))
    return compose(token if token and " " not in token else word)
