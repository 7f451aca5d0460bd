"""Counts pairs exactly in fixed memory, by an external sort.

Pairs are scrambled, so that they spread evenly, then sorted and counted a run at a time. Each run
is cut at the same values, so each part of the range can be merged from the runs by itself.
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

# Each of these costs a thread about 50 bytes, and one sort must not delay a signal.
PAIRS_AT_ONCE = 1 << 20
MAX_PAIRS_AT_ONCE = 1 << 22
MAX_THREADS = 4
_RUNS = 512  # past this many, runs grow instead, since merging reads each part of each run

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_UNSCRAMBLE = np.uint64(pow(int(_SCRAMBLE), -1, 1 << 64))
_ENTRY = np.dtype([("pair", np.uint64), ("count", np.uint32)])
_SPAN = struct.Struct("2q")


def count_pairs(
    batches: Iterable[Pairs], most: int, min_count: int, threads: int, reporter: Reporter
) -> Iterator[tuple[Pairs, Counts]]:
    """The pairs that reach `min_count` with their counts, in parts; `most` bounds the input."""
    size = min(max(PAIRS_AT_ONCE, most // _RUNS), MAX_PAIRS_AT_ONCE)
    parts = most // size + 1
    edges = np.arange(parts, dtype=np.uint64) * np.uint64((2**64 - 1) // parts)
    threads = min(threads, MAX_THREADS)
    with ScratchFile() as file:
        runs = []  # for each, where the file holds the offsets at which its parts start and end
        for run in map_in_order(_count_run, _gather(batches, size), threads):
            cuts = np.append(np.searchsorted(run["pair"], edges), len(run))
            runs.append(file.append(file.append(run) + _ENTRY.itemsize * cuts))
        merged = map_in_order(partial(_merge, file, runs, min_count), range(parts), threads)
        for done, part in enumerate(merged, 1):
            reporter.progress("merging pairs", done, parts, "parts")
            yield part


def _gather(batches: Iterable[Pairs], size: int) -> Iterator[list[Pairs]]:
    held: list[Pairs] = []
    total = 0
    for batch in batches:
        held.append(batch)
        total += len(batch)
        if total >= size:
            yield held
            held, total = [], 0
    if total:
        yield held


def _count_run(batches: list[Pairs]) -> NDArray[np.void]:
    pairs = np.concatenate(batches)
    batches.clear()
    pairs *= _SCRAMBLE
    pairs.sort()
    starts = _starts_of_equals(pairs)
    run = np.empty(len(starts), _ENTRY)
    run["pair"], run["count"] = pairs[starts], np.diff(starts, append=len(pairs))
    return run


def _merge(file: ScratchFile, runs: list[int], min_count: int, part: int) -> tuple[Pairs, Counts]:
    spans = (_SPAN.unpack(file.read(run + 8 * part, _SPAN.size)) for run in runs)
    stored = b"".join(file.read(start, end - start) for start, end in spans)
    entries = np.frombuffer(stored, _ENTRY)
    order = np.argsort(entries["pair"], kind="stable")  # which merges the sorted stretches
    pairs = entries["pair"][order]
    starts = _starts_of_equals(pairs)
    counts = np.add.reduceat(entries["count"][order], starts, dtype=np.int64)
    kept = np.flatnonzero(counts >= min_count)
    return pairs[starts[kept]] * _UNSCRAMBLE, counts[kept]


def _starts_of_equals(ordered: Pairs) -> NDArray[np.intp]:
    is_new = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)
