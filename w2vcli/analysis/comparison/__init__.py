"""`w2v compare`: which words two groups of documents use differently, and whether that is chance.

`groups.py` finds each group's documents, and `documents.py` keeps their words on disk.
`contexts.py` sums up the company that a word keeps in each, and `shuffles.py` tests it.
`job.py` lists the stages.
"""
