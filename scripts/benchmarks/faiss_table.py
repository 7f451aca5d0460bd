"""Every word's nearest neighbours by FAISS's flat index, as `w2v distance --all`: FILE TOP."""

import sys

import faiss

import w2vcli

vectors, top = w2vcli.load(sys.argv[1]), int(sys.argv[2])
matrix, words = vectors.matrix.copy(), vectors.words
faiss.normalize_L2(matrix)
index = faiss.IndexFlatIP(vectors.dim)
index.add(matrix)
all_scores, all_rows = index.search(matrix, top + 1)  # the first is the word itself
for word, rows, scores in zip(words, all_rows[:, 1:], all_scores[:, 1:], strict=True):
    pairs = zip(rows.tolist(), scores.tolist(), strict=True)
    sys.stdout.write("".join([f"{word}\t{words[row]}\t{score:.6f}\n" for row, score in pairs]))
