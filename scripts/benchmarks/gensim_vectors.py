"""gensim's way of doing the jobs of the `vectors` suite."""

import sys

from gensim.models import KeyedVectors

job, source, *rest = sys.argv[1:]
vectors = KeyedVectors.load_word2vec_format(source, binary=source.endswith(".bin"))
if job == "distance":
    for query in rest or map(str.strip, sys.stdin):
        for word, score in vectors.most_similar(query):
            print(f"{query}\t{word}\t{score:.6f}")
elif job == "evaluate":
    from w2vcli.files.datasets import fetch_dataset

    print(vectors.evaluate_word_analogies(fetch_dataset("google"), restrict_vocab=30_000)[0])
elif job == "convert":
    vectors.save_word2vec_format(rest[0], binary=rest[0].endswith(".bin"))
else:
    sys.exit(f"no such job: {job}")
