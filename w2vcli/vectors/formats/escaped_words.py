"""Words that another program wrote in quotes or in Base64, in a file that looks like GloVe's."""

import base64
import re
from contextlib import suppress

from w2vcli.files.delimited import split_line
from w2vcli.words import decode, encode

_BASE64_MARK = b"B64:"
_QUOTED = re.compile(rb'"(?:[^"]|""|\\")*"')
_NEEDS_QUOTES = re.compile(rb'".*["\s].*"')


def unquote_words(packed: bytes) -> bytes:
    """Takes quotes off if every word has them, as from R, or just those that need them.

    Otherwise they are the words' own, as in a vocabulary that has both `"` and `"the"`.
    """
    if b'"' not in packed:
        return packed
    words = packed.split(b"\n")[:-1]
    with_quotes = [word for word in words if b'"' in word]
    if not all(map(_QUOTED.fullmatch, with_quotes)):
        return packed
    if len(with_quotes) < len(words) and not all(map(_NEEDS_QUOTES.fullmatch, with_quotes)):
        return packed
    return b"".join((_unquote(word) if b'"' in word else word) + b"\n" for word in words)


def _unquote(word: bytes) -> bytes:
    cells = split_line(decode(word), ",")
    return encode(cells[0]) if len(cells) == 1 else word


def decode_base64_words(packed: bytes) -> bytes:
    """Deeplearning4j writes each word as `B64:` and its Base64."""
    if not packed.startswith(_BASE64_MARK):
        return packed
    parts = (b"\n" + packed[:-1]).split(b"\n" + _BASE64_MARK)[1:]
    with suppress(ValueError):
        decoded = b"".join(base64.b64decode(part, validate=True) + b"\n" for part in parts)
        if decoded.count(b"\n") == packed.count(b"\n"):
            return decoded
    return packed
