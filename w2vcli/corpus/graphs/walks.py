"""A graph's walks, as blocks of its nodes' numbers."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.graphs._walks import Walker, count_visits
from w2vcli.corpus.graphs.graph import Graph
from w2vcli.corpus.graphs.options import GraphOptions
from w2vcli.reporting import Reporter
from w2vcli.system.threads import map_in_order

_LINE_END = np.iinfo(np.uint32).max  # as in _tokens.pxd
_TASK_STEPS = 1 << 18
# Every block lists all the nodes, so it needs several ids for each to be worth that.
_BLOCK_IDS_A_NODE = 8

Block = tuple[NDArray[np.uint32], NDArray[np.int64]]  # the ids, and each node's count among them


def walk_blocks(
    graph: Graph, options: GraphOptions, threads: int, reporter: Reporter
) -> Iterator[Block]:
    is_visited = np.zeros(len(graph), bool)
    for ids in _joined(_walks(graph, options, threads, reporter), _BLOCK_IDS_A_NODE * len(graph)):
        counts = _counts(ids, graph)
        is_visited |= counts > 0
        yield ids, counts
    if not is_visited.all() and len(ids := _arcs_into(~is_visited, graph)):
        yield ids, _counts(ids, graph)


def _walks(
    graph: Graph, options: GraphOptions, threads: int, reporter: Reporter
) -> Iterator[NDArray[np.uint32]]:
    walker, total = Walker(graph, options), options.walks * len(graph)
    firsts = range(0, total, _TASK_STEPS // options.walk_length)

    def walk(first: int) -> NDArray[np.uint32]:
        return walker.walk(first, min(first + firsts.step, total))

    for first, ids in zip(firsts, map_in_order(walk, firsts, threads), strict=True):
        reporter.progress("walking", first, total, "walks")
        yield ids


def _joined(parts: Iterator[NDArray[np.uint32]], least: int) -> Iterator[NDArray[np.uint32]]:
    held, size = [], 0
    for ids in parts:
        held.append(ids)
        size += len(ids)
        if size >= least:
            yield np.concatenate(held)
            held, size = [], 0
    if size:
        yield np.concatenate(held)


def _counts(ids: NDArray[np.uint32], graph: Graph) -> NDArray[np.int64]:
    counts = np.zeros(len(graph), np.int64)
    count_visits(ids, counts)
    return counts


def _arcs_into(is_chosen: NDArray[np.bool_], graph: Graph) -> NDArray[np.uint32]:
    """Each as a walk of two nodes. A dead end that no walk came to would else have no vector."""
    arcs = np.flatnonzero(is_chosen[graph.targets])
    walks = np.full((len(arcs), 3), _LINE_END, np.uint32)
    walks[:, 0] = np.searchsorted(graph.starts, arcs, side="right") - 1
    walks[:, 1] = graph.targets[arcs]
    return walks.ravel()
