import numpy as np
import pytest

from tests.vectors.test_subwords import trained_model
from w2vcli.vectors import Vectors
from w2vcli.vectors.queries import Lookup, UnknownWordError


def found(words, typed, **options):
    row = Lookup(Vectors(words, np.eye(len(words))), **options).row(typed)
    return None if row is None else words[row]


@pytest.mark.parametrize(
    ("words", "typed", "meant"),
    [
        (["aB3x", "Ab3X"], "Ab3X", "Ab3X"),
        (["aB3x", "tent"], "AB3X", None),
        (["ab3x", "Other"], "AB3X", None),
        (["paris", "Ärger"], "Paris", None),
        (["AB3X"], "ab3x", None),
        (["paris"], "PARIS", "paris"),
        (["istanbul"], "İstanbul", "istanbul"),
        (["masse", "maße"], "Maße", "maße"),
        (["masse"], "maße", None),
        (["οδος"], "ΟΔΟΣ", "οδος"),
        (["Café"], "Cafe\u0301", "Café"),
        (["cafe\u0301"], "CAFÉ", "cafe\u0301"),
        (["café", "cafe\u0301"], "cafe\u0301", "cafe\u0301"),
        (["cafe"], "café", None),
        (["x2"], "x²", None),
        (["don't"], "Don’t", "don't"),
        (["cooperate"], "co\u00adoperate", "cooperate"),
        (["c", "é"], "c++", None),
        (["é", "é_1"], "é-1", None),
        (["new_york"], "New York", "new_york"),
        (["new_york", "new york"], "New York", "new york"),
        (["caf\udce9"], "CAF\udce9", "caf\udce9"),
    ],
)
def test_what_a_word_is_taken_for(words, typed, meant):
    assert found(words, typed) == meant


def test_ignoring_case_takes_the_exact_word_then_the_most_frequent():
    words = ["Paris", "paris", "Masse", "Maße"]
    answers = [found(words, word, ignore_case=True) for word in ("paris", "PARIS", "maße")]
    assert answers == ["paris", "Paris", "Maße"]


def test_an_id_in_another_case_is_only_suggested():
    vectors = Vectors(["aB3y", "aB3x", "Ab3X"], np.eye(3))
    with pytest.raises(UnknownWordError, match=r"did you mean 'aB3x', 'Ab3X'\? ignore_case=True"):
        vectors.neighbours("AB3X")


def test_subwords_come_from_the_word_as_training_would_spell_it():
    model = trained_model(buckets=100_000)
    for typed, meant in (("NIGHT", "night"), ("NIGHTLY", "nightly"), ("nai\u0308ves", "naïves")):
        assert model[meant].any()
        np.testing.assert_array_equal(model[typed], model[meant])


def test_a_word_with_no_trained_subword_is_unknown_rather_than_zeros():
    model = trained_model(buckets=100_000)
    with pytest.raises(UnknownWordError, match="'qqqq' is not"):
        model["qqqq"]
    assert Lookup(model).known(["qqqq", "the", "nightly"]) == ["the", "nightly"]
