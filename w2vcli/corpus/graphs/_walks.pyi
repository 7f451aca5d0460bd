import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.graphs.graph import Graph
from w2vcli.corpus.graphs.options import GraphOptions

class Walker:
    def __init__(self, graph: Graph, options: GraphOptions) -> None: ...
    def walk(self, first: int, stop: int) -> NDArray[np.uint32]: ...

def count_visits(ids: NDArray[np.uint32], counts: NDArray[np.int64]) -> None: ...
