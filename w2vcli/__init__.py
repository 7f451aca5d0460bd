"""Train, query, evaluate and convert word vectors."""

from importlib import import_module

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
__version__ = "0.4.0"


def __getattr__(name: str) -> object:
    """Imports the API on first use: every command imports this file, and few need numpy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("w2vcli.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
