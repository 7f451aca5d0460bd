"""The `Vectors` type, searches over it, and one module per file format."""

# `formats` also exports `load_vectors`, which needs `core`, so it must start to load first.
from w2vcli.vectors import formats
from w2vcli.vectors.core import Vectors
from w2vcli.vectors.loading import load_vectors

__all__ = ["Vectors", "formats", "load_vectors"]
