"""An event log to vectors with pandas and gensim's fastest mode: LOG OUTPUT KEYWORDS-AS-JSON."""

import json
import sys

import pandas as pd
from gensim.models import Word2Vec

log, output, keywords = sys.argv[1:]
events = pd.read_csv(log, dtype={"session": str, "item": str}, parse_dates=["time"])
sessions = events.sort_values("time", kind="stable").groupby("session")["item"].agg(" ".join)
with open(f"{output}.txt", "w") as file:
    file.writelines(f"{session}\n" for session in sessions)
del events, sessions
model = Word2Vec(corpus_file=f"{output}.txt", **json.loads(keywords))
model.wv.save_word2vec_format(output, binary=True)
