"""A peer's node vectors, at the settings of suites/graphs.py: NAME EDGES THREADS P-AND-Q."""

import sys

import numpy as np

DIM, WINDOW, NEGATIVE, WALKS, WALK_LENGTH = 128, 10, 5, 10, 80


def ensmallen(path: str, threads: int, bias: float) -> np.ndarray:
    """It takes its threads from RAYON_NUM_THREADS."""
    from ensmallen import Graph, models

    graph = Graph.from_csv(
        edge_path=path,
        directed=False,
        edge_list_separator="\t",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        verbose=False,
    )
    model = models.SkipGram(
        embedding_size=DIM,
        window_size=WINDOW,
        number_of_negative_samples=NEGATIVE,
        iterations=WALKS,
        walk_length=WALK_LENGTH,
        return_weight=1 / bias,
        explore_weight=1 / bias,
        epochs=1,
        verbose=False,
    )
    return model.fit_transform(graph)[0]


def fastnode2vec(path: str, threads: int, bias: float) -> np.ndarray:
    from fastnode2vec import Graph, Node2Vec

    with open(path) as lines:
        graph = Graph(map(str.split, lines), directed=False, weighted=False, verbose=False)
    model = Node2Vec(graph, DIM, WALK_LENGTH, WINDOW, p=bias, q=bias, workers=threads)
    model.train(epochs=WALKS, verbose=False)
    return model.wv.vectors


def pecanpy(path: str, threads: int, bias: float) -> np.ndarray:
    from pecanpy.pecanpy import FirstOrderUnweighted, SparseOTF

    kind = FirstOrderUnweighted if bias == 1 else SparseOTF
    graph = kind(p=bias, q=bias, workers=threads)
    graph.read_edg(path, weighted=False, directed=False)
    return graph.embed(DIM, WALKS, WALK_LENGTH, WINDOW)


name, path, threads, bias = sys.argv[1:]
peer = {"ensmallen": ensmallen, "fastnode2vec": fastnode2vec, "pecanpy": pecanpy}[name]
np.save(f"{name}.npy", peer(path, int(threads), float(bias)))
