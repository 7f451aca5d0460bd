"""Makes a corpus of another shape: SHAPE CORPUS OUTPUT."""

import sys
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

shape, corpus, output = sys.argv[1:]
rng = np.random.default_rng(0)
text = Path(corpus).read_bytes()
if shape == "lines":  # gensim drops what follows the 10,000th token of a line
    split = (line.split() for line in text.splitlines())
    lines = [line[i : i + 1000] for line in split for i in range(0, len(line), 1000)]
elif shape == "short":
    tokens = text.split()
    ends = accumulate(rng.integers(2, 11, len(tokens) // 6).tolist(), initial=0)
    lines = [tokens[start:stop] for start, stop in pairwise(ends)]
elif shape == "sentences":  # a million runs of 5 to 20 tokens
    tokens = text.split()
    starts, lengths = rng.integers(0, len(tokens) - 20, 10**6), rng.integers(5, 21, 10**6)
    lines = (tokens[start : start + n] for start, n in zip(starts, lengths, strict=True))
elif shape == "million":  # a million ids, each at least five times, with Zipf's law above that
    counts = np.maximum(5, 10**6 // np.arange(1, 10**6 + 1))
    ids = rng.permutation(np.repeat(np.arange(10**6), counts))
    lines = ([b"id%d" % n for n in ids[i : i + 1000].tolist()] for i in range(0, len(ids), 1000))
else:
    sys.exit(f"no shape {shape}")
with open(output, "wb") as file:
    file.writelines(b" ".join(line) + b"\n" for line in lines)
