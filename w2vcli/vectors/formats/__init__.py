"""Vector files. Each format has a module here, and a row in registry.py."""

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
    "output_format",
    "output_paths",
    "save_vectors",
]
