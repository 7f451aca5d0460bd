"""Finds the words of scripts that write no spaces, with ICU's dictionaries."""

import re
from importlib.util import find_spec

from w2vcli.system.extras import require_extra
from w2vcli.words import decode, encode

# For a class of a regular expression: Thai and Lao, Myanmar, Khmer, kana, and Chinese characters.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\uff66-\uff9f"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
)
_RUN = f"([{UNSPACED}]+)"


def can_segment() -> bool:
    return find_spec("icu4py") is not None


def is_unspaced(word: bytes) -> bool:
    return not word.isascii() and re.search(_RUN, decode(word)) is not None


def segment(text: bytes) -> bytes:
    """`text` with spaces around each word of those scripts."""
    if text.isascii():
        return text
    parts = re.split(_RUN, decode(text))
    if len(parts) == 1:
        return text
    purpose = "splitting Chinese, Japanese or Thai text into words"
    breakers = require_extra("icu4py.breakers", "segment", purpose)
    # A breaker is slow to make, so one takes all the runs, a line each.
    words = breakers.WordBreaker("\n".join(["", *parts[1::2], ""]), "und")
    parts[1::2] = " ".join(words).split("\n")[1:-1]
    return encode("".join(parts))
