"""Tables as corpora. DuckDB reads the rows; these modules tell it how, and check what it gives.

`files.py` makes a `Table` of a file, and `query.py` one of `--sql` over all the files. `reader.py`
chooses between them. `texts.py` and `events.py` turn the rows into sentences.
"""
