"""Notices raw prose that is being split at white space only."""

import re

from w2vcli.words.segmentation import UNSPACED

_SAMPLE_BYTES = 1 << 16
_LEAST_BYTES = 500
_LEAST_SHARE = 0.03  # about a tenth of the words of English prose end in punctuation
_PUNCTUATED = re.compile(r"[^\W\d_]{2,}[,.!?]")
_CLAUSE = f"[{UNSPACED}]{{4}}[，。、]|[{UNSPACED}]{{20}}"


def looks_like_prose(text: bytes) -> bool:
    """Whether many tokens at its start are words with punctuation, or whole clauses."""
    sample = text[:_SAMPLE_BYTES].decode("utf-8", "ignore")
    tokens = sample.split()
    if len(text) < _LEAST_BYTES:
        return False
    raw = sum(1 for token in tokens if _PUNCTUATED.fullmatch(token))
    if not sample.isascii():
        raw += len(re.findall(_CLAUSE, sample))
    return raw > _LEAST_SHARE * len(tokens)
