"""Writes an edge list with communities and hubs: NODES EDGES OUTPUT.

Node n is of community n modulo their number, and half of the edges stay inside one.
"""

import sys

import numpy as np

COMMUNITY_NODES = 500
BATCH_EDGES = 1_000_000

nodes, edges = map(int, sys.argv[1:3])
communities, random = nodes // COMMUNITY_NODES, np.random.default_rng(0)
with open(sys.argv[3], "w") as output:
    for done in range(0, edges, BATCH_EDGES):
        size = min(BATCH_EDGES, edges - done)
        sources = random.integers(nodes, size=size)
        targets = (nodes * random.random(size) ** 3).astype(int)  # low numbers are hubs
        inside = targets - targets % communities + sources % communities
        targets = np.where(random.random(size) < 0.5, inside, targets)
        output.write("".join(map("{}\t{}\n".format, sources.tolist(), targets.tolist())))
