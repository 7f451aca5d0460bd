"""Counts pairs exactly in fixed memory, by an external sort.

A pair of words is one 64-bit number. As many pairs as fit in memory are sorted, counted and written
to disk as a run. Every run is cut into partitions at the same values, so that one partition can be
merged from all the runs without reading the rest. Pairs are first scrambled, by a multiplication
that can be undone, so that the partitions come out about equal in size.
"""

import struct
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order

Pairs = NDArray[np.uint64]
Counts = NDArray[np.int64]

# The size of a run. A pair costs a thread about 50 bytes, and a long sort would delay Ctrl-C.
PAIRS_AT_ONCE = 1 << 20
MAX_PAIRS_AT_ONCE = 1 << 22
MAX_THREADS = 4
# Merging reads each partition of each run, so past this many runs it is their size that grows.
_RUNS = 512

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_UNSCRAMBLE = np.uint64(pow(int(_SCRAMBLE), -1, 1 << 64))
_ENTRY = np.dtype([("pair", np.uint64), ("count", np.uint32)])
_SPAN = struct.Struct("2q")


def count_pairs(
    lists: Iterable[Pairs], max_pairs: int, min_count: int, threads: int, reporter: Reporter
) -> Iterator[tuple[Pairs, Counts]]:
    """The pairs that reach `min_count`, with their counts, a partition at a time.

    `lists` hold at most `max_pairs` pairs in all.
    """
    size = min(max(PAIRS_AT_ONCE, max_pairs // _RUNS), MAX_PAIRS_AT_ONCE)
    partitions = max_pairs // size + 1
    edges = np.arange(partitions, dtype=np.uint64) * np.uint64((2**64 - 1) // partitions)
    threads = min(threads, MAX_THREADS)
    with ScratchFile() as file:
        # Each run is followed in the file by its index: the offsets of its partitions' edges.
        indexes = []
        for run in map_in_order(_count_run, _gather(lists, size), threads):
            cuts = np.append(np.searchsorted(run["pair"], edges), len(run))
            run_start = file.append(run)
            indexes.append(file.append(run_start + _ENTRY.itemsize * cuts))
        merged = map_in_order(partial(_merge, file, indexes, min_count), range(partitions), threads)
        for done, partition in enumerate(merged, 1):
            reporter.progress("merging pairs", done, partitions, "parts")
            yield partition


def _gather(lists: Iterable[Pairs], size: int) -> Iterator[list[Pairs]]:
    held: list[Pairs] = []
    total = 0
    for pairs in lists:
        held.append(pairs)
        total += len(pairs)
        if total >= size:
            yield held
            held, total = [], 0
    if total:
        yield held


def _count_run(lists: list[Pairs]) -> NDArray[np.void]:
    pairs = np.concatenate(lists)
    lists.clear()
    pairs *= _SCRAMBLE
    pairs.sort()
    starts = _starts_of_equals(pairs)
    run = np.empty(len(starts), _ENTRY)
    run["pair"], run["count"] = pairs[starts], np.diff(starts, append=len(pairs))
    return run


def _merge(
    file: ScratchFile, indexes: list[int], min_count: int, partition: int
) -> tuple[Pairs, Counts]:
    """Adds up one partition's counts over all the runs."""
    spans = (_SPAN.unpack(file.read(index + 8 * partition, _SPAN.size)) for index in indexes)
    stored = b"".join(file.read(start, end - start) for start, end in spans)
    entries = np.frombuffer(stored, _ENTRY)
    # numpy's stable sort is a merge sort, which is quick on runs that are already sorted.
    order = np.argsort(entries["pair"], kind="stable")
    pairs = entries["pair"][order]
    starts = _starts_of_equals(pairs)
    counts = np.add.reduceat(entries["count"][order], starts, dtype=np.int64)
    kept = np.flatnonzero(counts >= min_count)
    return pairs[starts[kept]] * _UNSCRAMBLE, counts[kept]


def _starts_of_equals(ordered: Pairs) -> NDArray[np.intp]:
    is_new = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)
