"""Small vectors and their files, written without any of the code under test."""

import numpy as np

from tests.gensim_bridge import KeyedVectors

WORDS = ["king", "queen", "man", "woman", "café", "при"]
MATRIX = np.array(
    [[1, 1, 0.25], [1, -1, 0.25], [0.125, 1, 0], [0.125, -1, 0], [0, 0.5, 2], [-1.5, 0, 1e-3]],
    np.float32,
)


def _spelt(word):
    return word.encode("utf-8", "surrogateescape")


def text_file(words=WORDS, matrix=MATRIX, header=True, count=None):
    head = b"%d %d\n" % (len(words) if count is None else count, matrix.shape[1])
    rows = zip(words, matrix, strict=True)
    lines = [b" ".join([_spelt(word), *(str(x).encode() for x in row)]) for word, row in rows]
    return (head if header else b"") + b"".join(line + b"\n" for line in lines)


def binary_file(words=WORDS, matrix=MATRIX, count=None, row_end=b"\n"):
    head = b"%d %d\n" % (len(words) if count is None else count, matrix.shape[1])
    rows = zip(words, matrix, strict=True)
    return head + b"".join(_spelt(word) + b" " + row.tobytes() + row_end for word, row in rows)


def random_vectors(count, dim, seed=0):
    matrix = np.random.default_rng(seed).normal(size=(count, dim)).astype(np.float32)
    return [f"w{row}" for row in range(count)], matrix


def in_gensim(words, matrix):
    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(words, matrix)
    return vectors
