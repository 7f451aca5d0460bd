"""gensim's way of doing the jobs of the `vectors` and `commands` suites."""

import sys

import numpy as np
from gensim.models import KeyedVectors

job, source, *rest = sys.argv[1:]
vectors = KeyedVectors.load_word2vec_format(source, binary=source.endswith(".bin"))
queries = [rest] if rest else map(str.split, sys.stdin)
if job in ("distance", "analogy"):
    for words in queries:
        for word, score in vectors.most_similar(words[::2], words[1::2]):
            print(*words, word, f"{score:.6f}")
elif job == "similarity":
    for words in queries:
        print(*words, f"{vectors.similarity(*words):.6f}")
elif job == "outlier":
    for words in queries:
        print(*words, vectors.doesnt_match(words))
elif job == "embed":
    for words in queries:
        print(*words, " ".join(map(str, vectors.get_mean_vector(words, pre_normalize=False))))
elif job == "embed-npy":
    with open(rest[0]) as lines:
        means = [vectors.get_mean_vector(line.split(), pre_normalize=False) for line in lines]
    np.save("out.npy", means)
elif job == "evaluate":
    from gensim.test.utils import datapath

    questions = datapath("questions-words.txt")  # the same file as our set `google`
    print(vectors.evaluate_word_analogies(questions, restrict_vocab=30_000)[0])
elif job == "cluster":
    from sklearn.cluster import KMeans

    classes = KMeans(100, max_iter=50, random_state=0).fit_predict(vectors.get_normed_vectors())
    sys.stdout.writelines(map("{}\t{}\n".format, vectors.index_to_key, classes))
elif job == "convert":
    vectors.save_word2vec_format(rest[0], binary=rest[0].endswith(".bin"))
else:
    sys.exit(f"no such job: {job}")
