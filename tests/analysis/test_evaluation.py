from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from tests.vectors.samples import MATRIX, WORDS, in_gensim
from w2vcli.analysis.evaluation import Tally, score_analogies, score_similarity, spearman
from w2vcli.analysis.evaluation_sets import AnalogySet, SimilaritySet, load_set, parse_set
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors

pytestmark = pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")

PAIRS = [("King", "queen", 8.5), ("man", "woman", 7.0), ("king", "café", 0.25)]
QUESTIONS = [["Man", "king", "woman", "queen"], ["king", "man", "queen", "woman"]]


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
    return Vectors(words, matrix), in_gensim(words, matrix)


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
    spelt = [[w.lower() for w in q] for section in analogies.sections.values() for q in section]
    right = [
        theirs.most_similar_cosmul([b, c], [a], topn=1)[0][0] == d
        for a, b, c, d in spelt
        if all(word in theirs for word in (a, b, c, d))
    ]
    assert score_analogies(ours, analogies, method="mul").score == np.mean(right)


def test_an_input_is_an_answer_only_if_included():
    analogies = AnalogySet("s", {"": [["man", "king", "man", "king"]]})
    vectors = Vectors(WORDS, MATRIX)
    assert score_analogies(vectors, analogies).score == 0
    assert score_analogies(vectors, analogies, include_inputs=True).score == 1


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
def test_similarity_scores_are_gensims(name):
    ratings = load_set(datapath(name))
    words = sorted({word for pair in ratings.pairs[:-30] for word in pair[:2]})
    words = list(dict.fromkeys([word.title() for word in words[::3]] + words))
    matrix = np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)
    score = score_similarity(Vectors(words, matrix), ratings)
    _, (rho, _), unknown = in_gensim(words, matrix).evaluate_word_pairs(datapath(name))
    assert score.score == pytest.approx(rho, abs=1e-6)
    assert 100 * (1 - score.covered / score.total) == pytest.approx(unknown)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=30))
def test_spearman_shares_tied_ranks(pairs):
    first, second = zip((0, 1), (1, 0), *pairs, strict=True)
    assert spearman(first, second) == pytest.approx(spearmanr(first, second)[0])


def test_nothing_to_score_is_an_error():
    vectors = Vectors(WORDS, MATRIX)
    with pytest.raises(W2VError, match=r"none of its 2 questions .* first 3 .*--restrict 0"):
        score_analogies(vectors, AnalogySet("s", {"": QUESTIONS}), restrict=3)
    with pytest.raises(W2VError, match="0 of its 1 pairs"):
        score_similarity(vectors, SimilaritySet("s", [("king", "x", 1)]))
    with pytest.raises(W2VError, match="the same score"):
        score_similarity(vectors, SimilaritySet("s", [(a, b, 1) for a, b, _ in PAIRS]))


@pytest.mark.parametrize("gap", ["\t", " ", "   ", ",", ", ", ";"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff", "# a comment, with; much in it\n\n", "Title\n"])
@pytest.mark.parametrize("has_header", [False, True])
def test_sets_as_people_save_them(gap, end, start, has_header):
    def saved(header, rows):
        lines = [gap.join(map(str, row)) + end for row in [header] * has_header + rows]
        Path("set").write_bytes((start + "".join(lines)).encode())
        return load_set("set")

    assert saved(["Word 1", "Word 2", "Human (mean)"], PAIRS).pairs == PAIRS
    assert saved(["word1", "word2", "word3", "target"], QUESTIONS).sections == {"": QUESTIONS}


def test_a_header_may_say_where_the_columns_are():
    text = "id\tword1\tword2\tPOS\tSimLex999\tconc(w1)\n\told\tnew\tA\t1.58\t2.72\n"
    assert parse_set("s", text).pairs == [("old", "new", 1.58)]


def test_spreadsheet_habits():
    text = '"ice cream";"a;b";8,5;;\n;;;;\nx;y;7;;\n'
    assert parse_set("s", text).pairs == [("ice cream", "a;b", 8.5), ("x", "y", 7)]
    text = '": family",,,\nNew York,a,b,c\n:gram,,,\nd,e,f,g\n'
    assert parse_set("s", text).sections == {
        "family": [["New York", "a", "b", "c"]],
        "gram": [["d", "e", "f", "g"]],
    }


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a b 1\nc d\ne f 2\n", r"line 2 \('c d'\) is not two words and a score"),
        (b"a b 1\nc d nan\n", "line 2"),
        (b": s\na b c d\na b c\n", "line 3 .* is not four words"),
        (b"first,second,how alike\na,b,n/a\nc,d,1\n", "line 2"),
        (b"word1,word2,score\na,b,7,5\n", "line 2"),
        (b": s\na b c\na b c d\n", "line 2"),
        (b"", "not an evaluation set"),
        (b"caf\xe9 b 1\n", "not UTF-8"),
    ],
)
def test_bad_sets_name_the_cause(data, message):
    Path("set").write_bytes(data)
    with pytest.raises(W2VError, match=message):
        load_set("set")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(W2VError, match="google, phrases, wordsim353, simlex999, men"):
        load_set("gogle")
