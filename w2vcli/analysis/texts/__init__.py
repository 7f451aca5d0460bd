"""Vectors for whole texts: `w2v embed`, and sentences in `similarity` and `evaluate`."""
