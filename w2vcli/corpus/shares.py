"""Divides a corpus into shares: the sources, or ranges of them, that each MPI rank reads.

Read one after another, the shares give the corpus's text in its order.
"""

import os
import re
from itertools import pairwise

from w2vcli.corpus.sources import FileRange, Source, source_paths, stored_size
from w2vcli.corpus.text import SEPARATORS, is_utf8
from w2vcli.corpus.tokens import TextOptions
from w2vcli.corpus.units import SAMPLE_BYTES, find_wrapping
from w2vcli.files.inputs import open_input
from w2vcli.system.files import read_at
from w2vcli.words import MAX_WORD_BYTES

_SEPARATOR = re.compile(b"[%s]" % SEPARATORS)


def share_sources(sources: list[Source], reading: TextOptions, readers: int) -> list[list[Source]]:
    """Shares of about equal size on disk. If any source is a stream, the first share has all."""
    shares: list[list[Source]] = [[] for _ in range(readers)]
    sizes = [size for size in map(stored_size, sources) if size is not None]
    if len(sizes) < len(sources):
        return [sources, *shares[1:]]
    share_bytes = sum(sizes) // readers + 1
    before = 0  # the bytes of all earlier files
    for name, size in zip(source_paths(sources), sizes, strict=True):
        path = os.path.realpath(name)  # a descriptor's name is another file for another process
        # The offsets in this file at which one share should end and the next begin.
        boundaries = range(share_bytes - before % share_bytes, size, share_bytes)
        cuts = _gaps_after(path, boundaries) if boundaries and _can_cut(path, reading) else []
        if cuts:
            for start, stop in pairwise([0, *cuts, size]):
                shares[(before + start) // share_bytes].append(FileRange(path, start, stop))
        else:
            shares[before // share_bytes].append(path)
        before += size
    return shares


def _can_cut(path: str, reading: TextOptions) -> bool:
    """Whether a rank can start in the middle of the file, knowing nothing of what comes before."""
    if not is_utf8(reading.encoding) or reading.file_unit not in (None, "line"):
        return False
    with open_input(path) as file:
        if file.compression:
            return False
        return reading.file_unit == "line" or not find_wrapping(file.read(SAMPLE_BYTES))


def _gaps_after(path: str, offsets: range) -> list[int]:
    """The first gap between tokens after each offset."""
    gaps = set()
    with open_input(path) as file:
        for offset in offsets:
            following = read_at(file.fileno(), offset, MAX_WORD_BYTES)
            if gap := _SEPARATOR.search(following):
                gaps.add(offset + gap.start())
    return sorted(gaps)
