import gc
import pickle
import re
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from tests.vectors.samples import MATRIX, WORDS, binary_file, in_gensim, random_vectors
from tests.vectors.test_subwords import trained_model
from w2vcli.errors import UsageError, W2VError
from w2vcli.training.kernels._kernels import available_kernels
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.matching import WordFinder
from w2vcli.vectors.queries import Lookup, Question, UnknownWordError
from w2vcli.vectors.search import product_threads
from w2vcli.words import pack_words
from w2vcli.words.index import WordIndex


def assert_same_answers(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    np.testing.assert_allclose([s for _, s in ours], [s for _, s in theirs], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("dim", [7, 16, 33, 300])
@pytest.mark.parametrize("mapped", [False, True])
def test_answers_are_gensims(dim, mapped, monkeypatch):
    monkeypatch.setattr("w2vcli.vectors.rows.SPAN_VALUES", 1000)
    words, matrix = random_vectors(701, dim)
    Path("v").write_bytes(binary_file(words, matrix))
    ours = load_vectors("v") if mapped else Vectors(words, matrix)
    theirs = in_gensim(words, matrix)
    plus, minus = ["w1", "w3"], ["w2"]
    assert_same_answers(ours.neighbours("w5"), theirs.most_similar("w5"))
    assert_same_answers(ours.neighbours(*plus, minus="w2"), theirs.most_similar(plus, minus))
    assert_same_answers(ours.analogy("w1", "w2", "w3"), theirs.most_similar(plus, minus))
    assert_same_answers(
        ours.analogy("w1", "w2", "w3", method="mul"), theirs.most_similar_cosmul(plus, minus)
    )
    assert_same_answers(
        ours.neighbours("w600", top=99, restrict=70),
        theirs.most_similar("w600", topn=99, restrict_vocab=70),
    )
    assert ours.similarity("w1", "w2") == pytest.approx(theirs.similarity("w1", "w2"), abs=1e-6)
    ((odd, _),) = Lookup(ours).outliers([range(9)])
    assert words[odd] == theirs.doesnt_match(words[:9])


@pytest.mark.parametrize("method", ["add", "mul"])
@pytest.mark.parametrize("threads", [1, 5])
def test_a_batch_gives_the_answers_of_single_queries(method, threads, monkeypatch):
    for module in ("ranking", "search"):
        monkeypatch.setattr(f"w2vcli.vectors.{module}.product_threads", lambda *_: threads)
    words, matrix = random_vectors(1100, 24)
    vectors = Vectors(words, matrix)
    lookup = Lookup(vectors)
    asked = [(words[at], words[at - 1], words[at - 2]) for at in range(1100)]
    questions = [lookup.question([a, c], [b]) for a, b, c in asked]
    answers = list(lookup.neighbours(questions, 3, method))
    for at in range(0, 1100, 43):
        assert_same_answers(answers[at], vectors.analogy(*asked[at], top=3, method=method))


@pytest.mark.parametrize("simd", available_kernels())
@pytest.mark.parametrize("blas_threads", [1, 2])  # with one, the kernels do the product
@pytest.mark.parametrize(("count", "dim", "top"), [(64, 1, 70), (131, 5, 3), (1501, 100, 10)])
@pytest.mark.parametrize("scale", [1, 2.0**120])
def test_a_batch_ranks_as_brute_force_does(simd, blas_threads, count, dim, top, scale, monkeypatch):
    monkeypatch.setenv("W2V_SIMD", simd)
    words, matrix = random_vectors(count, dim)
    matrix[7], matrix[20:30] = 0, matrix[3]
    lookup = Lookup(Vectors(words, matrix * np.float32(scale)))
    units = matrix / np.linalg.norm(matrix.astype(float), axis=1, keepdims=True).clip(1e-9)
    questions = [lookup.question([word]) for word in words]
    with threadpool_limits(blas_threads, "blas"):
        answers = list(lookup.neighbours(questions, top, include_inputs=True))
    for found, cosines in zip(answers, units @ units.T, strict=True):
        rows, scores = [int(word[1:]) for word, _ in found], [score for _, score in found]
        np.testing.assert_allclose(
            [scores, cosines[rows]], [np.sort(cosines)[::-1][:top]] * 2, 0, 1e-6
        )
        assert len(set(rows)) == len(rows)
    assert [word for word, _ in answers[7]] == words[:top]  # all tie at 0


def test_every_build_of_the_kernels_gives_the_same_scores(monkeypatch):
    vectors = Vectors(*random_vectors(700, 53))
    answers = []
    for simd in available_kernels():
        monkeypatch.setenv("W2V_SIMD", simd)
        answers.append([vectors.analogy("w1", "w2", "w3", method=way) for way in ("add", "mul")])
    assert answers == [answers[0]] * len(answers)
    monkeypatch.setenv("W2V_SIMD", "mmx")
    with pytest.raises(UsageError, match="W2V_SIMD is mmx"):
        vectors.neighbours("w1")


@pytest.mark.parametrize(("blas_threads", "own_threads"), [(1, 6), (2, 1)])
def test_products_run_side_by_side_unless_blas_has_threads(blas_threads, own_threads, monkeypatch):
    monkeypatch.setattr("w2vcli.vectors.search.usable_cpus", lambda: 6)
    with threadpool_limits(blas_threads, "blas") as limits:
        if limits.get_original_num_threads()["blas"] is None:
            pytest.skip("threadpoolctl cannot set the threads of this BLAS")
        assert product_threads() == own_threads
        assert product_threads(by_blas=False) > 1


def test_a_long_question_does_not_swell_the_search_of_short_ones():
    words, matrix = random_vectors(3000, 4)
    lookup = Lookup(Vectors(words, matrix))
    short, long = Question([0]), Question([0], barred=range(2998))
    tracemalloc.start()
    answers = list(lookup.neighbours([*[short] * 500, long, short]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20
    assert {word for word, _ in answers[500]} == set(words[2998:])
    assert [word for word, _ in answers[501]] == [word for word, _ in answers[0]]


def test_groups_in_a_batch_do_not_mix():
    words, matrix = random_vectors(50, 9)
    lookup, theirs = Lookup(Vectors(words, matrix)), in_gensim(words, matrix)
    random = np.random.default_rng(0)
    groups = [random.permutation(50)[: random.integers(3, 9)].tolist() for _ in range(600)]
    cosines = lookup.similarities([group[:2] for group in groups])
    answers = zip(groups, cosines, lookup.outliers(groups), strict=True)
    for group, cosine, (odd, _) in answers:
        named = [words[row] for row in group]
        assert cosine == pytest.approx(theirs.similarity(*named[:2]), abs=1e-6)
        assert named[odd] == theirs.doesnt_match(named)


def test_ties_go_to_the_more_frequent_word(monkeypatch):
    monkeypatch.setattr("w2vcli.vectors.rows.SPAN_VALUES", 100)
    words = [f"w{row}" for row in range(300)]
    found = Vectors(words, np.ones((300, 2))).neighbours("w1", top=4)
    assert [word for word, _ in found] == ["w0", "w2", "w3", "w4"]


@pytest.mark.parametrize("scale", [1e-38, 1e-22, 1e25, 1e38])
def test_scale_does_not_matter(scale):
    expected = Vectors(WORDS, MATRIX).neighbours("king")
    assert_same_answers(Vectors(WORDS, MATRIX * scale).neighbours("king"), expected)


def test_inputs_may_be_answers():
    found = Vectors(WORDS, MATRIX).analogy("king", "man", "man", include_inputs=True)
    assert found[0] == ("king", pytest.approx(1))


@pytest.mark.parametrize(
    ("typed", "meant"), [("kign", "king"), ("Qeen", "queen"), ("cafe", "café"), ("wommen", "woman")]
)
def test_an_unknown_word_gets_near_spellings(typed, meant):
    with pytest.raises(UnknownWordError, match=f"did you mean '{meant}'"):
        Vectors(WORDS, MATRIX).neighbours(typed)


@given(st.lists(st.text("abé\0", max_size=10), max_size=40), st.text("abé\0", max_size=2))
def test_the_index_agrees_with_a_list(words, other):
    index = WordIndex(pack_words(words))
    assert [index[row] for row in range(len(index))] == words
    assert index.first_rows.tolist() == [words.index(word) for word in words]
    for word in [*words, other]:
        assert index.find(word) == (words.index(word) if word in words else None)


def test_bad_vectors_are_refused():
    with pytest.raises(UsageError, match="2 words"):
        Vectors(["a", "b"], MATRIX)
    with pytest.raises(W2VError, match="newline"):
        Vectors(["a\nb"], MATRIX[:1])
    with pytest.raises(W2VError, match=r"row 2 .* NaN"):
        Vectors(["a", "b"], np.array([[1], [np.nan]])).neighbours("a")


@pytest.mark.parametrize("path", ["v.bin", "v.safetensors"])
def test_a_query_does_not_copy_the_matrix(path):
    words, matrix = random_vectors(5000, 1000)
    Vectors(words, matrix).save(path)
    tracemalloc.start()
    assert len(load_vectors(path).neighbours("w1")) == 10
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 10


def test_every_error_suggests_but_only_when_it_is_read(monkeypatch):
    vectors, passes, real = Vectors(["King", "queen"], np.eye(2)), [], WordFinder.near_spellings
    monkeypatch.setattr(WordFinder, "near_spellings", lambda *a: passes.append(1) or real(*a))
    for _ in range(50):
        with pytest.raises(LookupError) as caught:
            vectors.similarity("king", "queen")
    assert not passes
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert str(error).endswith("did you mean 'King'? ignore_case=True matches any case")


@pytest.mark.parametrize("tagged", ["депутат_NOUN", "депутат|NOUN", "Депутат#1"])
def test_a_word_with_a_tag_is_suggested(tagged):
    vectors = Vectors(["год_NOUN", "депутатский_ADJ", tagged], np.eye(3))
    with pytest.raises(LookupError, match=re.escape(f"did you mean '{tagged}'?")):
        vectors["депутат"]


def test_memory_does_not_grow_with_the_unseen_words_looked_up(monkeypatch):
    monkeypatch.setattr("w2vcli.vectors.queries._NOTES_REMEMBERED", 10)
    monkeypatch.setattr("w2vcli.vectors.queries._WORDS_REMEMBERED", 10)
    model = trained_model()

    def blocks_after(numbers):
        for number in numbers:
            model[f"night{number}"]
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(range(100))
    assert blocks_after(range(100, 2100)) - before < 500
