"""The `Vectors` type, searches over it, and one module per file format."""

from w2vcli.vectors.core import Vectors

__all__ = ["Vectors"]
