"""Floors on the quality of the vectors, which the loss does not show."""

import base64
import random
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

import w2vcli
from tests.gensim_bridge import PorterStemmer, datapath
from tests.support import encode, plan_for, topic_purity
from w2vcli.reporting import SILENT
from w2vcli.training.word2vec.model import Word2Vec

WIKIPEDIA = datapath("head500.noblanks.cor")  # 250 articles, stemmed


@pytest.fixture(scope="module")
def noisy_sessions(tmp_path_factory):
    """200 items in groups of 5. Only a tenth of a session is from its own group."""
    rng, shape = np.random.default_rng(0), (80_000, 10)

    def skewed(count, shape):
        weights = np.arange(1, count + 1) ** -0.5
        return rng.choice(count, shape, p=weights / weights.sum())

    groups = np.where(rng.random(shape) < 0.1, skewed(40, (shape[0], 1)), skewed(40, shape))
    names = np.array([f"t{group}w{item}" for group in range(40) for item in range(5)])
    path = tmp_path_factory.mktemp("sessions") / "noisy.txt"
    np.savetxt(path, names[5 * groups + skewed(5, shape)], fmt="%s")
    return str(path)


FLOORS = [
    ({"model": "cbow"}, 0.85),
    ({"model": "cbow", "positions": False}, 0.7),
    ({"model": "sg"}, 0.8),
    ({"model": "cbow", "hs": True}, 0.57),
    ({"model": "sg", "hs": True}, 0.62),
    ({"model": "sg", "subwords": True, "min_n": 5}, 0.75),
    ({"model": "glove"}, 0.4),
]


@pytest.mark.parametrize("threads", [1, 4, 16])
@pytest.mark.parametrize(("options", "floor"), FLOORS, ids=str)
def test_noisy_sessions_on_any_number_of_threads(noisy_sessions, options, floor, threads):
    epochs = None if options["model"] == "glove" else 5  # its default is part of the test
    vectors = w2vcli.train(noisy_sessions, dim=32, epochs=epochs, threads=threads, **options)
    assert topic_purity(vectors, neighbours=4) >= floor


@pytest.mark.parametrize(("options", "floor"), FLOORS[:5], ids=str)
def test_noisy_sessions_on_threads_that_all_run_at_once(noisy_sessions, options, floor):
    """On a few cores most threads wait. Taking turns, they are as stale as on a core each."""
    corpus = encode(noisy_sessions)
    model = Word2Vec(corpus, plan_for(corpus, dim=32, **options), 16, SILENT)
    loop = model.loop(threads=16)
    assert loop.windows_per_exchange  # or no row would be hot, and so none stale
    threads = [loop.start() for _ in range(16)]
    chunks = np.concatenate([model.schedule.epoch(epoch) for epoch in range(model.schedule.epochs)])
    for turn in range(len(chunks)):
        loop.train(threads[turn % 16], chunks[turn : turn + 1], np.zeros(1, np.int64))
    for thread in threads:
        loop.finish(thread)
    assert topic_purity(model.finish(model.weights), neighbours=4) >= floor


@cache
def word_pairs():
    stem = PorterStemmer().stem
    lines = Path(datapath("wordsim353.tsv")).read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return [(stem(first), stem(second), float(score)) for first, second, score in rows]


def wordsim(vectors):
    known = [pair for pair in word_pairs() if pair[0] in vectors and pair[1] in vectors]
    found = [vectors.similarity(first, second) for first, second, _ in known]
    return spearmanr(found, [score for *_, score in known]).statistic


@pytest.mark.parametrize("threads", [1, 16])
@pytest.mark.parametrize(("model", "floor"), [("cbow", 0.56), ("sg", 0.61)])
def test_real_text_agrees_with_peoples_judgements(model, floor, threads):
    assert wordsim(w2vcli.train(WIKIPEDIA, model=model, dim=48, epochs=5, threads=threads)) >= floor


RULERS = ["=" * 1400, "ab" * 300]
BLOBS = [base64.b64encode(random.Random(seed).randbytes(6000)).decode() for seed in range(10)]


@pytest.mark.parametrize("junk", [RULERS, BLOBS], ids=["rulers", "blobs"])
@pytest.mark.parametrize("model", ["cbow", "sg"])
def test_junk_tokens_leave_other_words_subwords_alone(model, junk):
    rng = random.Random(0)
    clean = [line.split() for line in Path(WIKIPEDIA).read_text("utf-8").splitlines()[:100]]
    scraped = [list(tokens) for tokens in clean]
    for tokens in scraped:
        tokens.insert(rng.randrange(len(tokens)), rng.choice(junk))
    options = {
        "model": model,
        "subwords": True,
        "dim": 32,
        "epochs": 5,
        "buckets": 50_000,
        "threads": 1,
    }
    first, second = (w2vcli.train(text, **options) for text in (clean, scraped))

    def cosines(vectors):
        rows = np.array([vectors[word] for word in first.words[:1000]])
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return (rows @ rows.T).ravel()

    assert np.corrcoef(cosines(first), cosines(second))[0, 1] > 0.8


@pytest.mark.parametrize("model", ["cbow", "sg"])
def test_a_new_word_of_a_narrow_update_joins_its_subject(model):
    articles = [line.split() for line in Path(WIKIPEDIA).read_text("utf-8").splitlines()]
    old = w2vcli.train(articles, model=model, dim=48, epochs=5, threads=1)
    old.save("old.bin")
    on_apollo = [tokens for tokens in articles if tokens.count("lunar") > 10]
    news = [["moonship" if word == "spacecraft" else word for word in text] for text in on_apollo]
    new = w2vcli.train(news, model=model, init_from="old.bin", threads=1)
    subject = ["apollo", "lunar", "moon", "astronaut", "crew", "mission", "orbit"]

    def nearness(vectors, words):
        return np.mean([vectors.similarity(a, b) for a in words for b in subject if a != b])

    assert nearness(new, subject) > 0.9 * nearness(old, subject)
    assert nearness(new, ["moonship"]) > 0.78 * nearness(old, ["spacecraft"])


def test_the_default_epochs_do_not_overfit_a_small_noisy_log():
    """Each of 1,000 items occurs about 96 times, and three in four of them by chance."""
    rng = np.random.default_rng(0)
    members = rng.integers(50, size=(8000, 12))
    groups = np.where(
        rng.random(members.shape) < 0.75,
        rng.integers(20, size=members.shape),
        rng.integers(20, size=(8000, 1)),
    )
    vectors = w2vcli.train(np.char.mod("%d", groups * 50 + members).tolist(), threads=1)
    cosines = vectors.matrix @ vectors.matrix.T / np.linalg.norm(vectors.matrix, axis=1)
    np.fill_diagonal(cosines, -np.inf)
    group = np.array(vectors.words, int) // 50
    assert np.mean(group[cosines.argmax(axis=1)] == group) > 0.82  # 0.6 with no weight decay


def test_rare_words_are_not_lost_in_the_mean_of_a_text():
    """Weight decay alone leaves them far shorter than the most frequent words."""
    lengths = np.linalg.norm(w2vcli.train(WIKIPEDIA, threads=1).matrix, axis=1)
    assert lengths[-1000:].mean() > 0.8 * lengths[:100].mean()
