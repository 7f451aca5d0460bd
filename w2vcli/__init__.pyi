from w2vcli.api import Neighbour, UnknownWordError, Vectors, W2VError, load, train

__all__ = ["Neighbour", "UnknownWordError", "Vectors", "W2VError", "load", "train"]
__version__: str
