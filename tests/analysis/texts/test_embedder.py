import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vcli
from tests.vectors.samples import in_gensim, random_vectors
from tests.vectors.test_subwords import trained_model
from w2vcli.analysis.texts.embedder import Embedder
from w2vcli.errors import UsageError
from w2vcli.vectors import Vectors
from w2vcli.vectors.queries import Lookup
from w2vcli.vectors.record import Record


def words_used(vocabulary, text, record=None, ignore_case=False, **options):
    """With a dimension for each word, a mean shows which words went into it."""
    words = vocabulary.split("|")
    vectors = Vectors(words, np.eye(len(words)), record=record)
    (mean,), (known,) = Embedder(Lookup(vectors, ignore_case=ignore_case), **options).matrix([text])
    return "|".join(np.repeat(words, np.rint(mean * known).astype(int)))


def test_means_are_gensims_across_batches(monkeypatch):
    monkeypatch.setattr("w2vcli.analysis.texts.embedder._VALUES_AT_ONCE", 700)
    monkeypatch.setattr("w2vcli.analysis.texts.tokens.TOKENS_REMEMBERED", 9)
    words, matrix = random_vectors(50, 7)
    random = np.random.default_rng(0)
    lines = [random.choice([*words, "xyz"], random.integers(1, 9)).tolist() for _ in range(500)]
    embedder, theirs = Embedder(Lookup(Vectors(words, matrix))), in_gensim(words, matrix)
    expected = [theirs.get_mean_vector(line, pre_normalize=False) for line in lines]
    np.testing.assert_allclose(embedder.matrix(map(" ".join, lines))[0], expected, atol=1e-6)
    assert embedder.words == sum(map(len, lines))
    assert embedder.unknown_words == sum(line.count("xyz") for line in lines)


@pytest.mark.parametrize(
    ("vocabulary", "text", "used"),
    [
        ("the|food|u.s.", "The “food”, xyz -- U.S.\r\nfood!", "the|food|food|u.s."),
        ("food|food.", "food.", "food."),
        ("a|b", "a\xa0b", "a|b"),
        ("a|b|a\xa0b", "a\xa0b", "a\xa0b"),
        ("Food|the", "food The", ""),
        ("5|42|1990", "-5 #42 (1990).", "1990"),
        ("हिंदी|हिंद", "हिंदी।", "हिंदी"),
        ("new|york|new_york", "In New York.", "new_york"),
        ("new|york|new_york", "new, york", "new|york"),
        ("new york|St._Louis", "new york, St. Louis", "new york|St._Louis"),
        ("a|b|_a_b|a__b|a_b_", "a b", "a|b"),
        ("l'|homme|aime|eau|l", "L'homme aime l’eau.", "l'|l'|homme|aime|eau"),
        ("'s|king|s|king'", "king's", "'s|king"),
        ("well|known|well-known|and|or", "(and/or) well-known--", "well-known|and|or"),
        ("free|हिंदी|द", "gout-free हिंदी-उर्दू", "free|हिंदी"),
        ("a|b|1", "a_b a-1", ""),
    ],
)
def test_raw_text(vocabulary, text, used):
    assert words_used(vocabulary, text) == used


def test_text_is_read_as_told_or_as_the_models_was():
    vocabulary, text = "well|Well|made|well_made", "Well-made well."
    assert words_used(vocabulary, text) == "well|Well|made"
    assert words_used(vocabulary, text, tokenize="whitespace") == ""
    assert words_used(vocabulary, text, tokenize="words") == "well|Well|made"
    assert words_used(vocabulary, text, Record(True, "words")) == "well|well_made"
    assert words_used(vocabulary, "well made made.", Record(events=True)) == "well|made"
    assert words_used("New_York|a", "NEW york", ignore_case=True) == "New_York"


phrases = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map("_".join)


@given(st.lists(phrases, min_size=1, unique=True), st.lists(st.lists(st.sampled_from("abcd"))))
def test_the_longest_phrases_are_taken_from_the_left(words, lines):
    embedder = Embedder(Lookup(Vectors(words, np.eye(len(words)))))
    means, known = embedder.matrix(map(" ".join, lines))
    unknown = 0
    for line, counts in zip(lines, means * known[:, None], strict=True):
        expected = np.zeros(len(words))
        while line:
            length = max((n for n in range(1, 5) if "_".join(line[:n]) in words), default=0)
            if length:
                expected[words.index("_".join(line[:length]))] += 1
            unknown += not length
            line = line[length or 1 :]
        np.testing.assert_allclose(counts, expected, atol=1e-4)
    assert embedder.unknown_words == unknown


@pytest.mark.parametrize(
    ("counts", "frequencies"), [(None, [2 / 3, 1 / 3]), (np.array([999, 1]), [0.999, 0.001])]
)
def test_sif_weights_come_from_counts_or_ranks(counts, frequencies):
    vectors = Vectors(["a", "b"], np.eye(2), record=Record(counts=counts))
    (mean,), _ = Embedder(Lookup(vectors), "sif").matrix(["a b"])
    np.testing.assert_allclose(mean, 0.001 / (0.001 + np.array(frequencies)) / 2, rtol=1e-6)


def test_unseen_words_come_from_subwords():
    model = trained_model(buckets=100_000)
    (mean,), known = Embedder(Lookup(model)).matrix(["The qqqq Nightly!"])
    np.testing.assert_allclose(mean, (model["the"] + model["nightly"]) / 2, atol=1e-6)
    assert known == [2]


def test_a_subword_model_gives_a_name_with_symbols_its_own_vector():
    model = w2vcli.train([["c", "c++x", "c#x"] * 20], subwords=True, dim=8, min_count=1, threads=1)
    means, _ = Embedder(Lookup(model)).matrix(["c++", "“c++”,", "c#", "(c)."])
    np.testing.assert_allclose(means, [model[w] for w in ("c++", "c++", "c#", "c")], atol=1e-6)
    assert not np.allclose(means[0], model["c"])


def test_the_words_that_are_left_out_are_named():
    embedder = Embedder(Lookup(Vectors(["the", "of", "free", "new_york"], np.eye(4))))
    embedder.matrix(["The cure of gout.", "-- New York, salt-free cure"])
    assert embedder.coverage() == (
        "4 of 8 words (50.0%) in 2 texts have a vector, but not 'cure', 'gout', 'salt'"
    )
    embedder.matrix([" ".join(f"x{number}" for number in range(100))])
    assert embedder.coverage().endswith("'x6' and others")


def test_a_long_text_loses_no_precision():
    vectors = Vectors(["a", "b"], np.array([[0.1], [0.7]]))
    (mean,), (known,) = Embedder(Lookup(vectors)).matrix(["a b xyz " * 200_001])
    assert (mean[0], known) == (pytest.approx(0.4, rel=1e-6), 400_002)


def test_half_an_emoji_is_only_a_symbol():
    assert words_used("a|b|\udce9", "a\ud83d \ude00 b \udce9") == "a|b|\udce9"


def test_a_table_is_not_taken_for_its_column_names():
    with pytest.raises(UsageError, match="give one column"):
        Embedder(Lookup(Vectors(["a"], np.eye(1)))).matrix(np.array([["a", "a"]]))
