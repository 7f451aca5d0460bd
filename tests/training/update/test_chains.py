"""Many small updates, beside one training on all the text."""

import numpy as np
import pytest

import w2vcli
from tests.support import topic_purity, topic_sentences
from w2vcli.vectors import Vectors

TOPICS, WORDS, NIGHTS = 20, 25, 12


def noisy_lines(count, seed):
    """Two fifths of a line's words are of its topic, so that learning takes much text."""
    rng = np.random.default_rng(seed)
    own, other = rng.integers(TOPICS, size=(count, 1)), rng.integers(TOPICS, size=(count, 8))
    topics = np.where(rng.random((count, 8)) < 0.4, own, other)
    return [[f"t{topic}w{rng.integers(WORDS)}" for topic in line] for line in topics]


def precision(vectors):
    """The share of each word's 24 nearest neighbours that are the rest of its topic."""
    return topic_purity(vectors, neighbours=WORDS - 1)


@pytest.mark.parametrize(("model", "share"), [("cbow", 0.5), ("sg", 0.5), ("glove", 0.1)])
def test_a_chain_gains_its_share_of_what_retraining_does(model, share):
    options = {"model": model, "dim": 16, "threads": 1}
    old, nights = noisy_lines(3_000, 0), [noisy_lines(500, night + 1) for night in range(NIGHTS)]
    chained = first = w2vcli.train(old, **options)
    for lines in nights:
        chained = w2vcli.train(lines, init_from=chained, threads=1)
    retrained = w2vcli.train([line for lines in (old, *nights) for line in lines], **options)
    gain = precision(retrained) - precision(first)
    assert gain > 0.1
    assert precision(chained) - precision(first) > share * gain


@pytest.mark.parametrize("model", ["cbow", "sg", "glove"])
def test_an_update_that_learns_nothing_leaves_plain_vectors_as_they_were(model):
    trained = w2vcli.train(noisy_lines(3_000, 0), model=model, dim=16, threads=1)
    parent = Vectors(trained.words, trained.matrix)
    updated = w2vcli.train(noisy_lines(50, 1), model=model, init_from=parent, alpha=1e-9)
    np.testing.assert_allclose(updated.matrix, parent.matrix, atol=1e-4)


@pytest.mark.parametrize("model", ["cbow", "sg", "glove"])
def test_a_chain_from_one_distribution_does_not_decay(model):
    vectors = w2vcli.train(topic_sentences(3000, TOPICS), model=model, dim=16, threads=1)
    for night in range(30):
        lines = topic_sentences(40, TOPICS, seed=night + 1)
        vectors = w2vcli.train(lines, init_from=vectors, threads=1)
    assert topic_purity(vectors, neighbours=9) > 0.99
