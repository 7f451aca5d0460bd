"""Train, query, evaluate and convert word vectors."""

__version__ = "0.1.0"
