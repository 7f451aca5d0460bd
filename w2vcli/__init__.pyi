from w2vcli.api import Epoch, Neighbour, UnknownWordError, Vectors, W2VError, load, train

__all__ = ["Epoch", "Neighbour", "UnknownWordError", "Vectors", "W2VError", "load", "train"]
__version__: str
