"""The Huffman tree of hierarchical softmax."""

import numpy as np
from numpy.typing import NDArray


def huffman_paths(
    counts: NDArray[np.int64], prefers_leaves: bool = False
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """(starts, steps): word w's path from the root is `steps[starts[w]:starts[w + 1]]`.

    A step is `2 * node + branch`. Nodes are numbered from the root by falling weight.
    `prefers_leaves` joins a leaf before an inner node of the same weight.
    """
    words = len(counts)
    by_count = np.argsort(-counts, kind="stable").astype(np.int32)
    step_into = _build_tree(counts[by_count], prefers_leaves)
    root = 2 * words - 2
    levels = []  # from the leaves up: the words that have not reached the root, and their steps
    climbing, nodes = by_count, np.arange(words, dtype=np.int32)[::-1]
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


def _build_tree(counts: NDArray[np.int64], prefers_leaves: bool) -> NDArray[np.uint32]:
    """The step into each leaf, rarest first, and then into each inner node in order of making."""
    words = len(counts)
    weights: list[int] = counts[::-1].tolist()
    step_into = [0] * (2 * words - 2)
    leaf, inner = 0, words  # two queues, each already sorted
    for node in range(words - 2, -1, -1):
        weight = 0
        for branch in (0, 1):
            if leaf < words and (
                inner == len(weights) or weights[leaf] < weights[inner] + prefers_leaves
            ):
                child, leaf = leaf, leaf + 1
            else:
                child, inner = inner, inner + 1
            step_into[child] = 2 * node + branch
            weight += weights[child]
        weights.append(weight)
    return np.array(step_into, np.uint32)
