"""GloVe's distance-weighted co-occurrence counts, a band of rows at a time.

The counts are symmetric, so only cells up to the diagonal are kept. They are summed as integers,
so they are the same however the corpus is cut and whatever the thread count.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order
from w2vcli.training.glove._cooccurrence import Segment

SEGMENT_TOKENS = 1 << 25  # in memory at once, at 8 bytes each; a longer corpus spills to disk
BAND_ROWS = 256
_LEAST_BANDS = 256  # so that frequent words, too, spread over the threads
_ONE = 16 * 720_720  # a count of 1; it divides exactly by any distance up to 16

_Sums = tuple[NDArray[np.uint64], NDArray[np.uint64]]  # as `Segment.count` returns them


class Band(NamedTuple):
    """The cells of some consecutive rows, by column and then by row."""

    rows: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    counts: NDArray[np.float64]


def map_bands[Result](
    function: Callable[[Band], Result],
    corpus: EncodedCorpus,
    window: int,
    threads: int,
    reporter: Reporter,
) -> Iterator[Result]:
    """`function` of each band in turn, called on the threads that count."""
    bands = list(pairwise(_band_bounds(corpus.vocabulary.counts)))
    starts = range(0, len(corpus), SEGMENT_TOKENS)

    def report(step: int, band: int) -> None:
        done, total = step * len(bands) + band + 1, len(starts) * len(bands)
        reporter.progress("counting pairs", done, total, "bands")

    # For each segment but the last, and each band: where its sums lie on disk, and how many.
    spilled = np.empty((len(starts) - 1, len(bands), 2), np.int64)

    def spill_segment(step: int) -> None:
        segment = _segment(corpus, starts[step], window)
        counted = map_in_order(lambda rows: segment.count(*rows), bands, threads)
        for band, (keys, sums) in enumerate(counted):
            spilled[step, band] = spill.append(keys), len(keys)
            spill.append(sums)
            report(step, band)

    with ScratchFile() as spill:
        for step in range(len(spilled)):
            spill_segment(step)
        last = _segment(corpus, starts[-1], window)

        def finish(band: int) -> Result:
            parts = [last.count(*bands[band])]
            for offset, size in spilled[:, band].tolist():
                stored = spill.read_array(offset, 2 * size, np.uint64)
                parts.append((stored[:size], stored[size:]))
                if sum(len(keys) for keys, _ in parts) > 4 * len(parts[0][0]):
                    parts = [_add_up(parts)]
            keys, sums = _add_up(parts)
            columns = (keys >> np.uint64(32)).astype(np.uint32)
            return function(Band(keys.astype(np.uint32), columns, sums / _ONE))

        for band, result in enumerate(map_in_order(finish, range(len(bands)), threads)):
            report(len(spilled), band)
            yield result


def _band_bounds(counts: NDArray[np.int64]) -> list[int]:
    shares = np.linspace(0, counts.sum(dtype=float), _LEAST_BANDS, endpoint=False)
    by_tokens = np.searchsorted(np.cumsum(counts, dtype=float), shares)
    bounds = {*by_tokens.tolist(), *range(0, len(counts), BAND_ROWS), len(counts)}
    return sorted(bounds)


def _segment(corpus: EncodedCorpus, start: int, window: int) -> Segment:
    before, own = min(window, start), min(SEGMENT_TOKENS, len(corpus) - start)
    tokens = corpus.read(start - before, start + own + window)
    weights = np.round(_ONE / np.arange(1, window + 1)).astype(np.uint64)
    return Segment(tokens, before, before + own, len(corpus.vocabulary), weights)


def _add_up(parts: list[_Sums]) -> _Sums:
    """One sum for each key, in the order of the keys."""
    keys, sums = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    order = np.argsort(keys)
    keys, sums = keys[order], sums[order]
    if len(parts) == 1 or not len(keys):
        return keys, sums
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return keys[firsts], np.add.reduceat(sums, firsts)
