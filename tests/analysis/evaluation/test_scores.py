from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from tests.analysis.evaluation.test_sets import contents
from tests.gensim_bridge import datapath
from tests.vectors.samples import MATRIX, WORDS, in_gensim
from w2vcli.analysis.evaluation.matching import find_rows
from w2vcli.analysis.evaluation.scores import Tally, score_analogies, score_similarity, spearman
from w2vcli.analysis.evaluation.sets import load_set, parse_set
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors
from w2vcli.vectors.queries import Lookup
from w2vcli.words import unpack_words


def typed(text):
    return parse_set("s", text.encode())


@pytest.fixture(params=[1, 2, 8], ids="{}-spellings".format)
def grid(request):
    """Noisy vectors for the cells of a table, each word in several cases, and a set about them."""
    random = np.random.default_rng(request.param)
    rows, columns = random.normal(size=(2, 8, 12))
    spellings = ["abc", "Abc", "ABC", "aBc", "abC", "ABc", "aBC", "AbC"][: request.param]
    cells = [(s, r, c) for s in spellings for r in range(8) for c in range(8)]
    cells = [cells[at] for at in random.permutation(len(cells))]
    words = [f"{s}{r}{c}" for s, r, c in cells]
    matrix = np.array([rows[r] + columns[c] for _, r, c in cells])
    matrix = (matrix + random.normal(0, 0.5, matrix.shape)).astype(np.float32)
    lines = []
    for section in ("things", "gram-things"):
        lines.append(f": {section}")
        for r, s, c, d in random.integers(0, 9, (150, 4)):
            lines.append(f"abc{r}{c} ABC{r}{d} Abc{s}{c} abc{s}{d}")
    Path("questions").write_text("\n".join(lines))
    return Lookup(Vectors(words, matrix), ignore_case=True), in_gensim(words, matrix)


@pytest.mark.parametrize("restrict", [55, 1000])
def test_analogy_scores_are_gensims(grid, restrict):
    ours, theirs = grid
    score = score_analogies(ours, load_set("questions"), restrict)
    expected, sections = theirs.evaluate_word_analogies("questions", restrict_vocab=restrict)
    assert score.score == expected
    assert 0 < expected < 1
    for tally, section in zip((score.semantic, score.syntactic), sections, strict=False):
        right, wrong = len(section["correct"]), len(section["incorrect"])
        assert tally == score.sections[section["section"]] == Tally(right, right + wrong, 150)


@pytest.mark.parametrize("grid", [1], indirect=True)
def test_multiplied_scores_are_gensims(grid):
    ours, theirs = grid
    analogies = load_set("questions")
    spelt = [[w.lower() for w in q] for section in contents(analogies).values() for q in section]
    right = [
        theirs.most_similar_cosmul([b, c], [a], topn=1)[0][0] == d
        for a, b, c, d in spelt
        if all(word in theirs for word in (a, b, c, d))
    ]
    assert score_analogies(ours, analogies, method="mul").score == np.mean(right)


def test_an_input_is_an_answer_only_if_included():
    analogies = typed("man king man king")
    vectors = Lookup(Vectors(WORDS, MATRIX))
    assert score_analogies(vectors, analogies).score == 0
    assert score_analogies(vectors, analogies, include_inputs=True).score == 1


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
def test_similarity_scores_are_gensims(name):
    ratings = load_set(datapath(name))
    words = sorted(set(unpack_words(ratings.words)[:-60]))
    words = list(dict.fromkeys([word.title() for word in words[::3]] + words))
    matrix = np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)
    score = score_similarity(Lookup(Vectors(words, matrix), ignore_case=True), ratings)
    _, (rho, _), unknown = in_gensim(words, matrix).evaluate_word_pairs(datapath(name))
    assert score.score == pytest.approx(rho, abs=1e-6)
    assert 100 * (1 - score.covered / score.total) == pytest.approx(unknown)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=30))
def test_spearman_shares_tied_ranks(pairs):
    first, second = zip((0, 1), (1, 0), *pairs, strict=True)
    assert spearman(first, second) == pytest.approx(spearmanr(first, second)[0])


def test_nothing_to_score_is_an_error():
    vectors = Lookup(Vectors(WORDS, MATRIX))
    with pytest.raises(W2VError, match=r"none of its 2 questions .* first 3 .*--restrict 0"):
        score_analogies(vectors, typed("Man king woman queen\n" * 2), restrict=3)
    with pytest.raises(W2VError, match="0 of its 1 pairs"):
        score_similarity(vectors, typed("king x 1"))
    with pytest.raises(W2VError, match="the same score"):
        score_similarity(vectors, typed("king man 1\nman woman 1"))


@pytest.mark.parametrize(
    ("words", "listed"),
    [
        (["Masse", "Maße"], ["Masse", "maße"]),
        (["aB3x", "Ab3X"], ["aB3x", "Ab3X"]),
        (["essen", "Essen"], ["essen", "Essen"]),
        (["café", "Promised_Land"], ["cafe\u0301", "promised land"]),
        (["new_york", "Paris"], ["New York", "paris"]),
    ],
)
def test_each_listed_word_is_scored_as_itself(words, listed):
    lookup = Lookup(Vectors([*words, "near"], np.array([[1, 0], [0, 1], [1, 0.1]])))
    score = score_similarity(
        lookup, typed("{}\tnear\t9\n{}\tnear\t1\nAB3X\tnear\t5".format(*listed))
    )
    assert (score.score, score.covered) == (pytest.approx(1), 2)


def test_parts_of_speech_are_dropped_only_if_every_word_has_one():
    lookup, text = Lookup(Vectors(WORDS, MATRIX)), "king-n man-n 2\nking-n queen-v 1\n"
    assert score_similarity(lookup, typed(text)).score == pytest.approx(1)
    with pytest.raises(W2VError, match="1 of its 3"):
        score_similarity(lookup, typed(text + "man woman 3"))


def test_an_answer_in_another_case_is_right_only_when_case_is_ignored():
    matrix = np.vstack([MATRIX[:4], -MATRIX[1]])
    vectors = Vectors(["king", "qUeen", "man", "woman", "queen"], matrix)
    for ignore_case in (False, True):
        lookup = Lookup(vectors, ignore_case=ignore_case)
        assert score_analogies(lookup, typed("man king woman queen")).score == ignore_case


def test_an_id_without_digits_is_not_taken_for_another():
    words = ["aBcX", "Paris", "Rome", "ROME", "Oslo"]
    lookup = Lookup(Vectors(words, np.eye(5)))
    rows = find_rows(lookup, b"ABCX\npARis\nrome\nPARIS\noslo\n")
    assert rows.tolist() == [-1, -1, -1, 1, 4]


def test_a_set_of_phrases_uses_every_word_by_default(monkeypatch):
    monkeypatch.setattr("w2vcli.analysis.evaluation.scores.ANALOGY_WORDS", 5)
    lookup = Lookup(Vectors(["a", "b", "c", "d", "a_b", "c_d"], np.eye(6)))
    phrases = typed("a b c a_b\na a_b c c_d\n")
    assert score_analogies(lookup, phrases).overall.covered == 2
    assert score_analogies(lookup, phrases, restrict=5).overall.covered == 1
    assert score_analogies(lookup, typed("b a c d\n" * 3 + "a b c c_d\n")).restrict == 5
