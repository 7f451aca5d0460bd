"""From an edge list to node vectors.

The graph is edges.tsv in the work folder, with two nodes and a tab a line. If there is none, a
random one of BlogCatalog's size is made.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import W2V, Bench, Row, Run, command, python

SETTINGS = "--dim 128 --window 10 --negative 5 --epochs 1"  # as in graph_peers.py


def rows(bench: Bench) -> Iterator[Row]:
    def make(name: str, nodes: int, edges: int) -> None:
        bench.make(name, python("random_graph", nodes, edges, name))

    def peer(name: str, bias: float) -> Run:
        arguments = "-m", "benchmarks.graph_peers", name, "edges.tsv", bench.threads, bias
        run = command(bench.peers[name] / "bin" / "python", *arguments)
        return Run(name, f"RAYON_NUM_THREADS={bench.threads} {run}")

    train = command(W2V, "train", "--graph", "--threads", bench.threads, "-o", "nodes.safetensors")
    kinds = {"uniform": (1, ["ensmallen", "pecanpy"]), "biased": (0.25, ["fastnode2vec"])}
    for kind, (bias, peers) in kinds.items():
        ours = f"{train} --corpus edges.tsv --p {bias} --q {bias}"
        runs = [
            Run("w2v", f"{ours} {SETTINGS}"),
            Run("w2v default", ours),
            *(peer(name, bias) for name in peers if name in bench.peers),
        ]
        yield Row(f"graphs/{kind}", runs, partial(make, "edges.tsv", 10_000, 334_000))
    large = Run("w2v", f"{train} --corpus million.tsv")
    yield Row("graphs/million", [large], partial(make, "million.tsv", 10**6, 20 * 10**6))
