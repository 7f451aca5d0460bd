"""A graph as a corpus, whose sentences are random walks.

`edges.py` reads an edge list, in the layout that `layout.py` finds. `graph.py` groups its edges by
node, and `walks.py` walks over them.
"""
