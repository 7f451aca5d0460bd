"""`Vectors` as a Python object: copies of it, and changes to it."""

import copy
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.vectors.samples import in_gensim, random_vectors
from tests.vectors.test_subwords import WORDS, trained_model

all_files = pytest.mark.parametrize(
    ("name", "format"),
    [("v.gz", "binary"), *(("v", f) for f in ("binary", "text", "safetensors", "fasttext"))],
)


@all_files
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v, 5))])
def test_a_copy_answers_alike_without_the_file(name, format, clone):
    trained_model().save(name, format)
    vectors = w2vcli.load(name)
    answers, saved = vectors.neighbours("night"), Path(name).read_bytes()
    cloned = clone(vectors)
    os.truncate(name, 0)
    assert cloned.neighbours("night") == answers
    cloned.save("again", format)
    assert name == "v.gz" or Path("again").read_bytes() == saved


def test_a_pool_takes_and_returns_subword_models():
    (model := trained_model()).save("v.bin")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for returned in (pool.submit(w2vcli.load, "v.bin"), pool.submit(copy.copy, model)):
            assert returned.result().words == WORDS
            assert returned.result()["nightly"].tolist() == model["nightly"].tolist()


@all_files
def test_the_matrix_is_read_only_and_a_copy_of_it_can_be_saved(name, format):
    trained_model().save(name, format)
    vectors = w2vcli.load(name)
    with pytest.raises(ValueError, match="read-only"):
        vectors.matrix[0] = 0
    for attribute in ("matrix", "words"):
        with pytest.raises(AttributeError):
            setattr(vectors, attribute, None)
    w2vcli.Vectors(vectors.words, 2 * vectors.matrix).save("new.bin")
    np.testing.assert_array_equal(w2vcli.load("new.bin")["night"], 2 * vectors["night"])


def test_the_callers_own_array_stays_writable_and_in_use():
    matrix = np.eye(2, dtype=np.float32)
    vectors = w2vcli.Vectors(["a", "b"], matrix)
    assert vectors.matrix[1, 0] == vectors.similarity("a", "b") == 0
    matrix[1] = matrix[0]
    assert vectors.matrix[1, 0] == vectors.similarity("a", "b") == 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda vectors, word, **case: vectors.neighbours(word, **case),
        lambda vectors, word, **case: vectors.analogy("b", word, "c", **case),
        lambda vectors, word, **case: vectors.similarity("b", word, **case),
    ],
)
def test_an_id_matches_in_another_case_only_on_request(ask):
    vectors = w2vcli.Vectors(["aB3x", "b", "c", "d"], np.arange(8).reshape(4, 2))
    assert ask(vectors, "AB3X", ignore_case=True) == ask(vectors, "aB3x")
    with pytest.raises(w2vcli.UnknownWordError, match="aB3x"):
        ask(vectors, "AB3X")


def test_search_takes_many_words_or_vectors():
    words, matrix = random_vectors(40, 6)
    ours, theirs = w2vcli.Vectors(words, matrix), in_gensim(words, matrix)
    by_vector = [theirs.similar_by_vector(row, 3) for row in matrix[:9] + 1]
    by_word = [theirs.most_similar(word, topn=3) for word in words[:9]]
    for queries, expected in ((matrix[:9] + 1, by_vector), (words[:9], by_word)):
        for found, own in zip(ours.search(queries, top=3), expected, strict=True):
            assert dict(found) == pytest.approx(dict(own), abs=1e-6)
    assert ours.search(np.zeros(6)) == [[]]
    with pytest.raises(w2vcli.W2VError, match="6 finite numbers"):
        ours.search([[1, 2]])
