"""What a vector file holds, and what is wrong with it."""

import re
from typing import Any

import numpy as np

from w2vcli.files.inputs import StrPath
from w2vcli.reporting import SILENT, Reporter
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.loading import read_vector_file
from w2vcli.vectors.rows import all_lengths
from w2vcli.words import decode, quote

_ODD_WORDS = {
    "words that are not valid UTF-8": "[\udc80-\udcff].*",
    "words that hold a space or a tab": "[ \t].*",
}


def describe(path: StrPath, reporter: Reporter = SILENT) -> dict[str, Any]:
    """`words` counts the rows that can be used; `loads` is false if the file needs repair."""
    file = read_vector_file(path, reporter, repair=True, low_memory=True)
    vectors, subwords = file.vectors, file.vectors.subwords
    lengths = np.concatenate(list(all_lengths(vectors.rows)))
    description = {
        "file": file.name,
        "format": file.format,
        "compression": file.compression,
        "words": len(vectors),
        "dim": vectors.dim,
        "normalized": bool(lengths.any() and np.allclose(lengths[lengths > 0], 1, atol=1e-3)),
    }
    if subwords:
        description |= {"min_n": subwords.min_n, "max_n": subwords.max_n}
        description |= {"buckets": subwords.buckets}
    if record := vectors.record:
        tokens = None if record.counts is None else int(record.counts.sum())
        parts = {"tables": record.tables is not None, "pairs": record.pairs is not None}
        description |= {"tokens": tokens} | parts | record.facts()
    defects = [defect.message for defect in file.defects] + _odd_words(vectors)
    if zeros := int((lengths == 0).sum()):
        defects.append(_summary("rows of zeros", zeros, vectors.index[int(lengths.argmin())]))
    return description | {"defects": defects, "loads": not any(d.fatal for d in file.defects)}


def _odd_words(vectors: Vectors) -> list[str]:
    text, found = decode(vectors.index.packed), []
    for what, pattern in _ODD_WORDS.items():
        if starts := [match.start() for match in re.finditer(pattern, text)]:
            found.append(_summary(what, len(starts), vectors.index[text.count("\n", 0, starts[0])]))
    return found


def _summary(what: str, count: int, example: str) -> str:
    return f"{what}: {count:,}, such as {quote(example)}"
