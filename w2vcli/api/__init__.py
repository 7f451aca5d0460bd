"""What `import w2vcli` offers: the commands' own work, as a few functions."""

from w2vcli.api.analysis import align, bias, compare, embed, evaluate
from w2vcli.api.reporter import PythonReporter
from w2vcli.api.training import train
from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath
from w2vcli.reporting import Epoch
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.queries import Neighbour, UnknownWordError

__all__ = [
    "Epoch",
    "Neighbour",
    "UnknownWordError",
    "Vectors",
    "W2VError",
    "align",
    "bias",
    "compare",
    "embed",
    "evaluate",
    "load",
    "train",
]


def load(path: StrPath) -> Vectors:
    """The vectors in a file of any format that w2v reads, plain or compressed.

    A published name, such as `glove-wiki-gigaword-100`, is downloaded once.
    """
    return load_vectors(path, PythonReporter())
