"""Text and settings that make a step stiff leave the other words as they would have been."""

from functools import cache

import numpy as np
import pytest

import w2vcli
from tests.support import topic_purity, topic_sentences
from tests.training.test_quality import WIKIPEDIA, wordsim
from w2vcli.training.kernels._kernels import available_kernels

RUNS = {
    "one token": [["0"] * 20_000],
    "lines of it": [["0"] * 784] * 10,
    "a pattern": [["0", "1", "NA"] * 5_000],
}
MODELS = [
    {},
    {"threads": 4},
    {"threads": 2, "repeatable": True},
    {"positions": False},
    {"subwords": True, "min_n": 5},
    {"model": "sg"},
    {"model": "sg", "threads": 4},
    {"model": "sg", "subwords": True, "min_n": 5},
    # Their default rates are far lower, and at 0.3 noise alone blurs CBOW's topics.
    {"hs": True, "alpha": 0.15},
    {"model": "sg", "hs": True, "alpha": 0.15},
]


@cache
def topics():
    return topic_sentences(8000, topics=60, words=10)


def purity_beside(run, **options):
    """At a rate past any default, so that no rule for the default can hide an unstable step."""
    options = {"dim": 32, "epochs": 2, "alpha": 0.3, "sample": 0, "threads": 1, **options}
    vectors = w2vcli.train(topics() + run, **options)
    words = [word for word in vectors.words if word.startswith("t")]
    return topic_purity(w2vcli.Vectors(words, np.array([vectors[word] for word in words])))


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("options", MODELS, ids=str)
def test_a_run_of_repeats_leaves_the_other_words_alone(run, options):
    assert purity_beside(RUNS[run], **options) > 0.99


@pytest.mark.parametrize("simd", available_kernels())
@pytest.mark.parametrize("model", ["cbow", "sg"])
def test_every_build_bears_a_run(monkeypatch, simd, model):
    monkeypatch.setenv("W2V_SIMD", simd)
    assert purity_beside(RUNS["one token"], model=model) > 0.99


def test_ids_that_share_their_subwords_train_in_batches():
    orders = [[f"item_{word}" for word in line] for line in topic_sentences(20_000, 40, 25)]
    vectors = w2vcli.train(orders, subwords=True, repeatable=True, alpha=0.12, dim=32, epochs=10)
    assert topic_purity(vectors) > 0.99


@pytest.mark.parametrize("options", [{}, {"positions": False}], ids=str)
def test_more_negatives_do_no_harm(options):
    options = {"dim": 32, "epochs": 2, "alpha": 0.15, "threads": 1, **options}
    few, many = (wordsim(w2vcli.train(WIKIPEDIA, negative=n, **options)) for n in (5, 200))
    assert many > few - 0.02
