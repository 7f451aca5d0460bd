"""Chooses the rows that each thread trains in a copy of its own.

Threads that share a busy row mostly wait for its cache lines; under hierarchical softmax two can
be slower than one. So each trains a copy, and now and then adds a share of its changes to the
table. The share is 1/threads, since each copy moves towards the same place and the sum would
overshoot. That slows a row's learning, which only rows with updates to spare can afford.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.training.sampling import with_noise
from w2vcli.training.settings import Settings
from w2vcli.training.subwords import SubwordParts
from w2vcli.training.tables import padded

MAX_HOT_BYTES = 448 << 10  # of each table: together they about fill a core's own cache
MIN_WINDOWS_A_THREAD = 5_000  # that a row must be in, over the whole run


class HotRows(NamedTuple):
    inputs: int  # how many of the first rows
    targets: int
    share: float


def hot_rows(
    corpus: EncodedCorpus,
    settings: Settings,
    keep: NDArray[np.uint32],
    huffman: tuple[NDArray[np.int64], NDArray[np.uint32]] | None,
    parts: SubwordParts | None,
    threads: int,
) -> HotRows:
    if threads == 1:
        return HotRows(0, 0, 1.0)
    most = MAX_HOT_BYTES // (4 * padded(settings.dim))
    counts = corpus.vocabulary.counts
    # How often a thread has each word as a centre. Counts from --read-vocab give only proportions.
    centres = counts * (keep / 2**32) * (len(corpus) / counts.sum()) * settings.epochs / threads

    def leading(windows: NDArray[np.floating]) -> int:
        return int(np.argmin(np.append(windows[:most] >= MIN_WINDOWS_A_THREAD, False)))

    def through(starts: NDArray[np.int64], rows: NDArray[np.integer]) -> int:
        """For rows that each word reaches by a list of its own; frequent words decide it."""
        words = min(len(centres), 20_000)
        weights = np.repeat(centres[:words], np.diff(starts[: words + 1]))
        return leading(np.bincount(np.minimum(rows[: starts[words]], most), weights).astype(float))

    inputs = through(parts.starts, parts.rows) if parts else leading(centres)
    targets = []
    if settings.negative:
        targets.append(
            leading(with_noise(centres, counts, settings.negative, settings.ns_exponent))
        )
    if huffman:
        targets.append(through(huffman[0], huffman[1] >> 1))
    return HotRows(inputs, min(min(targets) * len(targets), most), 1 / threads)
