"""Chooses the rows that each thread trains in a copy of its own.

Threads that share a busy row mostly wait for its cache lines; under hierarchical softmax two can
be slower than one. So each trains a copy, and now and then merges it by the rule of merging.py.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.merging import SLOPE, sample_partners
from w2vcli.training.word2vec.traffic import Traffic

MAX_HOT_BYTES = 1 << 20  # of each table; more gain little, since each round copies them afresh
# Between exchanges, for each hot row. At the least, they take a few percent of the time.
LEAST_WINDOWS_A_ROW, MOST_WINDOWS_A_ROW = 16, 64
# What the other threads train between a thread's exchanges is at most one part in this many of the
# run; a shorter run gets fewer hot rows. On wiki100 with 64 threads, 256 cost CBOW two points.
FEWEST_EXCHANGES = 1024
FEWEST_HOT_ROWS = 32  # threads exchange only between chunks, which is too seldom for fewer
# Across the axis the curvature is a mean, and some directions are several times stiffer. On
# wiki100 with 64 threads, 1 lets --hs oscillate, and 2 to 4 score alike.
CAUTION = 2.5


class HotTable(NamedTuple):
    pairs: NDArray[np.float32]  # for each hot row, for each token trained
    partners: NDArray[np.int64]  # rows of the other table, on which the curvature is measured
    along: float  # the pull of a pair at a learning rate of 1, over that curvature
    across: float


class HotRows(NamedTuple):
    input: HotTable
    target: HotTable
    windows_per_exchange: int  # 0 when no row is hot


def hot_rows(traffic: Traffic, run_tokens: int, row_bytes: int, threads: int) -> HotRows:
    longest = run_tokens * traffic.windows_per_token / FEWEST_EXCHANGES / max(threads - 1, 1)
    affordable = int(longest / LEAST_WINDOWS_A_ROW)
    count = min(affordable, MAX_HOT_BYTES // row_bytes)
    if threads == 1 or affordable < FEWEST_HOT_ROWS:
        count = 0

    def hot_table(name: str, other: str) -> HotTable:
        pairs = traffic.pairs[name][:count].astype(np.float32)
        return HotTable(pairs, sample_partners(traffic.pairs[other]), SLOPE, CAUTION * SLOPE)

    inputs, targets = hot_table("input", "target"), hot_table("target", "input")
    return HotRows(inputs, targets, int(min(longest, MOST_WINDOWS_A_ROW * len(inputs.pairs))))
