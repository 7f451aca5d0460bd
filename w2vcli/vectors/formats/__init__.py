"""Vector files. Each format's module has a `read`, a `write` or both."""

from w2vcli.vectors.formats.loading import load_vectors
from w2vcli.vectors.formats.saving import output_format, output_paths, save_vectors

__all__ = ["load_vectors", "output_format", "output_paths", "save_vectors"]
