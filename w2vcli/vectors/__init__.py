"""The `Vectors` type, searches over it, and one module per file format."""

from w2vcli.vectors.core import Vectors
from w2vcli.vectors.loading import load_vectors

__all__ = ["Vectors", "load_vectors"]
