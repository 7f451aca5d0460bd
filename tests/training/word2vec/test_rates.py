"""Data on which a fixed rate diverges or learns noise, trained at the default rate."""

import numpy as np
import pytest

import w2vcli
from tests.gensim_bridge import datapath
from tests.support import topic_purity


@pytest.mark.parametrize(
    "options",
    [
        {"model": "sg"},
        {"model": "sg", "window": 15},
        {"model": "sg", "negative": 25},
        {"model": "cbow", "window": 50},
        {"model": "cbow", "negative": 25},
    ],
    ids=str,
)
def test_an_event_log_trains_on_the_default_rate(options):
    rng = np.random.default_rng(0)
    log = [[f"t{t}w{z % 5}" for z in rng.zipf(1.5, 100)] for t in rng.integers(3, size=500)]
    assert topic_purity(w2vcli.train(log, dim=48, threads=1, **options)) == 1


def test_four_events_train_against_many_negatives():
    rng = np.random.default_rng(0)
    runs = [[f"t{topic}w{word}" for word in rng.integers(2, size=30)] for topic in [0, 1] * 500]
    assert topic_purity(w2vcli.train(runs, negative=100, threads=1), neighbours=1) == 1


def test_a_very_wide_window_of_few_events_trains():
    rng = np.random.default_rng(0)
    log = [[f"t{topic}w{word}" for word in rng.integers(4, size=2000)] for topic in [0, 1, 2] * 3]
    options = {"model": "cbow", "window": 2_000, "sample": 0, "dim": 16, "threads": 1}
    assert topic_purity(w2vcli.train(log, **options)) == 1


@pytest.mark.parametrize("model", ["sg", "cbow"])
def test_ids_that_share_most_of_their_subwords_train(model):
    rng = np.random.default_rng(0)
    orders = [
        [f"SKU-00000000{t:02}w{z}" for z in rng.integers(10, size=8)]
        for t in rng.integers(50, size=3000)
    ]
    assert topic_purity(w2vcli.train(orders, model=model, subwords=True, dim=48)) > 0.95


@pytest.mark.parametrize("options", [{"negative": 50}, {"sample": 0}, {"window": 60}], ids=str)
def test_cbow_trains_real_text_far_from_its_usual_settings(options):
    losses = []
    w2vcli.train(
        datapath("head500.noblanks.cor"), dim=32, epochs=3, on_epoch=losses.append, **options
    )
    assert losses[2].loss < losses[1].loss < losses[0].loss < 0.5
