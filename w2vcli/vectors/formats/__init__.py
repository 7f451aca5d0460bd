"""Vector files. Each format's module has a `read`, a `write` or both."""

from w2vcli.vectors.formats.loading import load_vectors
from w2vcli.vectors.formats.saving import (
    check_words,
    least_size,
    output_format,
    output_paths,
    save_vectors,
)

__all__ = [
    "check_words",
    "least_size",
    "load_vectors",
    "output_format",
    "output_paths",
    "save_vectors",
]
