"""The Huffman tree of hierarchical softmax."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels.tables import Table


def huffman_paths(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """(starts, steps): word w's path from the root is `steps[starts[w]:starts[w + 1]]`.

    A step is `2 * node + branch`. Nodes are numbered from the root by falling weight.
    """
    words = len(counts)
    by_count = np.argsort(-counts, kind="stable").astype(np.int32)
    step_into = _build_tree(counts[by_count])
    root = 2 * words - 2
    levels = []  # from the leaves up: the words that have not reached the root, and their steps
    climbing, nodes = by_count, np.arange(words, dtype=np.uint32)[::-1]
    lengths = np.zeros(words, np.int64)
    while len(climbing):
        steps = step_into[nodes]
        levels.append((climbing, steps))
        lengths[climbing] += 1
        climbing, nodes = climbing[steps > 1], root - (steps[steps > 1] >> 1)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    paths = np.empty(starts[-1], np.uint32)
    for height, (climbing, steps) in enumerate(levels):
        paths[starts[climbing + 1] - 1 - height] = steps
    return starts, paths


def leaf_rows(counts: NDArray[np.int64], nodes: Table) -> Table:
    """A target vector for each word: half of each node on its path, signed by the branch.

    To first order, that scores a word as its path does. And it outlives the tree, which new counts
    change all through.
    """
    rows = np.zeros((2 * len(counts) - 1, nodes.shape[1]), np.float32)
    for node, (left, right) in enumerate(_children(counts).tolist()):
        rows[left], rows[right] = rows[node] - nodes[node] / 2, rows[node] + nodes[node] / 2
    return rows[len(nodes) :]


def node_rows(counts: NDArray[np.int64], leaves: Table) -> Table:
    """The inverse of `leaf_rows`."""
    children = _children(counts)
    rows: NDArray[np.float32] = np.concatenate([leaves[1:], leaves], dtype=np.float32)
    pairs: list[list[int]] = children.tolist()
    for node, (left, right) in reversed(list(enumerate(pairs))):
        rows[node] = rows[left]
        rows[node] += rows[right]
        rows[node] /= 2
    gaps: NDArray[np.float32] = rows.take(children[:, 1], axis=0)
    gaps -= rows.take(children[:, 0], axis=0)
    return gaps


def _children(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The two of each node. Word w is numbered as if it were the w-th node after the last."""
    nodes = len(counts) - 1
    by_count = np.argsort(-counts, kind="stable")
    children = np.empty(2 * nodes, np.int64)
    children[_build_tree(counts[by_count])] = [*(nodes + by_count[::-1]), *range(nodes - 1, 0, -1)]
    return children.reshape(nodes, 2)


def _build_tree(counts: NDArray[np.int64]) -> NDArray[np.uint32]:
    """The step into each leaf, rarest first, and then into each inner node in order of making."""
    words = len(counts)
    weights: list[int] = counts[::-1].tolist()
    step_into = [0] * (2 * words - 2)
    leaf, inner = 0, words  # two queues, each already sorted
    for node in range(words - 2, -1, -1):
        weight = 0
        for branch in (0, 1):
            # A tie goes to the inner node, as in fastText, which builds the tree again.
            if leaf < words and (inner == len(weights) or weights[leaf] < weights[inner]):
                child, leaf = leaf, leaf + 1
            else:
                child, inner = inner, inner + 1
            step_into[child] = 2 * node + branch
            weight += weights[child]
        weights.append(weight)
    return np.array(step_into, np.uint32)
