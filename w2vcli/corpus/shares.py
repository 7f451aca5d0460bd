"""Divides a corpus among several readers, whose shares follow each other in the text."""

import os
import re
from itertools import pairwise

from w2vcli.corpus.sources import Source, Stretch, source_paths, stored_size
from w2vcli.corpus.text import SEPARATORS, is_utf8
from w2vcli.files.inputs import open_input
from w2vcli.words import MAX_WORD_BYTES

_SEPARATOR = re.compile(b"[%s]" % SEPARATORS)


def share_sources(sources: list[Source], encoding: str, readers: int) -> list[list[Source]]:
    """Shares of about equal size on disk. If any source is a stream, the first share has all."""
    shares: list[list[Source]] = [[] for _ in range(readers)]
    sizes = [size for size in map(stored_size, sources) if size is not None]
    if len(sizes) < len(sources):
        return [sources, *shares[1:]]
    share_bytes, before = sum(sizes) // readers + 1, 0
    for name, size in zip(source_paths(sources), sizes, strict=True):
        path = os.path.realpath(name)  # /dev/stdin, say, is another file for another process
        wanted = range(share_bytes - before % share_bytes, size, share_bytes)
        if wanted and is_utf8(encoding) and (cuts := _gaps_after(path, wanted)):
            for start, stop in pairwise([0, *cuts, size]):
                shares[(before + start) // share_bytes].append(Stretch(path, start, stop))
        else:
            shares[before // share_bytes].append(path)
        before += size
    return shares


def _gaps_after(path: str, places: range) -> list[int]:
    """The first gap between tokens after each place; none if the file is compressed."""
    with open_input(path) as file:
        if file.compression:
            return []
        found = (_SEPARATOR.search(os.pread(file.fileno(), MAX_WORD_BYTES, p)) for p in places)
        return sorted({p + gap.start() for p, gap in zip(places, found, strict=True) if gap})
