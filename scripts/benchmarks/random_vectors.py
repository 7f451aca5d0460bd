"""Writes random vectors in the layout of the Google News file: OUT ROWS DIM."""

import sys

import numpy as np

from w2vcli.files.outputs import open_output

path, count, dim = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
random = np.random.default_rng(1)
with open_output(path) as file:
    file.write(b"%d %d\n" % (count, dim))
    for start in range(0, count, 10_000):
        matrix = random.random((min(10_000, count - start), dim), np.float32) - 0.5
        # Google News words are 14 bytes long on average, and vary as much.
        padding = random.integers(0, 13, len(matrix))
        for row, (extra, vector) in enumerate(zip(padding, matrix, strict=True), start):
            file.write(b"w%d%s %s" % (row, b"_" * (extra if row else 0), vector.tobytes()))
