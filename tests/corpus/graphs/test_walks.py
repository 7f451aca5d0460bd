import random
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from tests.support import write_lines
from w2vcli.corpus.graphs.options import GraphOptions
from w2vcli.corpus.sentences import read_sentences
from w2vcli.corpus.tokens import TextOptions, read_tokens
from w2vcli.reporting import SILENT


def walks_of(edges, threads=2, **options):
    path = write_lines("edges.txt", [map(str, edge) for edge in edges])
    weight = "3" if len(edges[0]) > 2 else None
    reading = TextOptions(no_header=True, graph=GraphOptions(weight=weight, **options))
    return list(read_sentences([path], reading, threads))


def random_edges(seed, nodes, count, weighted):
    """With loops and repeats."""
    rng = random.Random(seed)
    pairs = [(str(rng.randrange(nodes)), str(rng.randrange(nodes))) for _ in range(count)]
    return [(*pair, rng.choice([0.1, 1, 2.5, 7])) if weighted else pair for pair in pairs]


def neighbours_of(edges, directed):
    neighbours = defaultdict(dict)
    for a, b, *weight in edges:
        for source, target in {(a, b)} if directed else {(a, b), (b, a)}:
            old = neighbours[source].get(target, 0)
            neighbours[source][target] = old + weight[0] if weight else 1
    return neighbours


def exact_chances(neighbours, last, node, p, q):
    """As node2vec's paper defines them."""

    def factor(target):
        if last is None:
            return 1
        return 1 / p if target == last else 1 if target in neighbours[last] else 1 / q

    weights = {target: weight * factor(target) for target, weight in neighbours[node].items()}
    return {target: weight / sum(weights.values()) for target, weight in weights.items()}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "q"),
    [(1, 1), (0.25, 0.25), (0.5, 4), (4, 0.5), (20, 20), (1, 0.02), (1e6, 1e6), (1e-6, 1e-6)],
)
def test_each_step_has_its_exact_chance(directed, weighted, p, q):
    edges = random_edges(3, 9, 30 if directed else 20, weighted)
    neighbours, steps = neighbours_of(edges, directed), defaultdict(Counter)
    for walk in walks_of(edges, directed=directed, p=p, q=q, walks=1500, walk_length=8):
        for last, node, target in zip([None, *walk], walk, walk[1:], strict=False):
            steps[last, node][target] += 1
    assert len(steps) > 25
    for (last, node), seen in steps.items():
        chances, total = exact_chances(neighbours, last, node, p, q), seen.total()
        assert seen.keys() <= chances.keys()
        for target, chance in chances.items():
            deviation = (total * chance * (1 - chance)) ** 0.5
            assert abs(seen[target] - total * chance) <= 4.5 * deviation + 2, (last, node, target)


def test_every_node_starts_as_many_whole_walks():
    walks = walks_of([(n, n + 1) for n in range(40)], walks=3, walk_length=7)
    assert Counter(walk[0] for walk in walks) == {str(n): 3 for n in range(41)}
    assert {len(walk) for walk in walks} == {7}


def test_walks_follow_from_the_seed_alone():
    edges, options = random_edges(1, 500, 3000, True), {"walks": 14, "p": 2, "q": 0.5}
    walks = walks_of(edges, threads=1, seed=5, **options)
    assert walks == walks_of(edges, threads=7, seed=5, **options)
    others = walks_of(edges, seed=6, **options)
    assert not {*map(tuple, walks)} & {*map(tuple, others)}


def test_a_dead_end_ends_a_walk_and_starts_none():
    walks = walks_of([("a", "b"), ("b", "c")], directed=True, walks=2)
    assert walks == [["a", "b", "c"], ["b", "c"]] * 2


def test_a_dead_end_that_no_walk_came_to_still_occurs():
    edges = [(hub, f"{hub}{n}") for n in range(50) for hub in "ab"]
    walks = walks_of(edges, directed=True, walks=2)
    assert {*map(tuple, walks)} == {*edges}


def test_a_node_with_only_a_loop_stays_there():
    assert walks_of([("a", "b"), ("c", "c")], walks=1, walk_length=3)[2] == ["c", "c", "c"]


def test_weights_may_be_of_any_size():
    edges = [("a", "b", 1e308), ("a", "c", 1e308), ("a", "d", 1e200), ("x", "y", 1e-9)]
    steps = Counter(step for walk in walks_of(edges, walks=50) for step in pairwise(walk))
    assert steps["a", "b"] == pytest.approx(steps["a", "c"], rel=0.1)
    assert not steps["a", "d"] and steps["x", "y"]


@pytest.mark.parametrize(("p", "q"), [(1e6, 1e6), (1e-6, 1e6), (1e6, 1e-6)])
def test_two_great_hubs_are_walked_at_any_bias(p, q):
    """A step that went through a hub's neighbours would make this take hours."""
    leaves = 100_000
    Path("hubs.txt").write_text("".join(f"{n % 2} {n}\n" for n in range(2, leaves)) + "0 1\n")
    reading = TextOptions(graph=GraphOptions(p=p, q=q, walks=1, walk_length=10))
    counts = sum(block.counts for block in read_tokens(["hubs.txt"], reading, 2, SILENT))
    assert counts.sum() == 10 * leaves
    assert np.sort(counts)[-2:].sum() == pytest.approx(5 * leaves, rel=0.01)
