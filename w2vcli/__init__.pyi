from w2vcli.api import (
    Epoch,
    Neighbour,
    UnknownWordError,
    Vectors,
    W2VError,
    embed,
    evaluate,
    load,
    train,
)

__all__ = [
    "Epoch",
    "Neighbour",
    "UnknownWordError",
    "Vectors",
    "W2VError",
    "embed",
    "evaluate",
    "load",
    "train",
]
__version__: str
