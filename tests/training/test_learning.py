"""Each model learns known structure."""

import numpy as np
import pytest

from tests.support import Recorder, topic_purity, topic_sentences, write_lines
from w2vcli.corpus.sources import Sentences
from w2vcli.errors import W2VError
from w2vcli.training.job import Job, run_job

MODELS = [
    *(
        {"model": model, **objective}
        for model in ("sg", "cbow")
        for objective in ({}, {"hs": True}, {"hs": True, "negative": 5}, {"classic": True})
    ),
    {"model": "glove", "epochs": 30},
]
SUBWORD_MODELS = [{"model": model, "subwords": True} for model in ("sg", "cbow")]


def train(sentences, threads=1, reporter=None, **options):
    job = Job(Sentences("test", sentences), options, threads=threads)
    return run_job(job, reporter or Recorder())


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("options", MODELS, ids=str)
def test_words_of_one_topic_end_up_together(options, threads):
    reporter = Recorder()
    assert topic_purity(train(topic_sentences(), threads, reporter, **options)) > 0.98
    assert reporter.epochs[-1].loss < reporter.epochs[0].loss


@pytest.mark.parametrize("options", SUBWORD_MODELS, ids=str)
def test_subwords_learn_from_context_and_place_unseen_words(options):
    rng = np.random.default_rng(0)
    spelling = {}  # random letters, so that only the context tells a word's topic
    for word in sorted({word for sentence in topic_sentences() for word in sentence}):
        spelling[word] = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 9))
    vectors = train([[spelling[w] for w in s] for s in topic_sentences()], 2, **options)
    topic = {spelt: word[:2] for word, spelt in spelling.items()}
    for word in spelling.values():
        assert {topic[found] for found, _ in vectors.neighbours(word, top=3)} == {topic[word]}
        assert topic[vectors.neighbours(word + "s", top=1)[0][0]] == topic[word]


@pytest.mark.parametrize("model", ["sg", "cbow"])
def test_the_sample_teaches_its_analogies(model):
    vectors = run_job(Job(["sample"], {"model": model}, threads=1))
    assert vectors.analogy("king", "man", "woman")[0][0] == "queen"
    assert vectors.analogy("paris", "france", "germany")[0][0] == "berlin"


@pytest.mark.parametrize("model", ["sg", "cbow"])
@pytest.mark.parametrize("hs", [False, True])
@pytest.mark.parametrize(
    "shape",
    [
        {"count": 40, "topics": 3, "words": 6},  # 400 tokens
        {"count": 5000, "topics": 30, "words": 10, "lengths": (2, 10)},  # shopping sessions
        {"count": 2000, "topics": 2, "words": 4, "lengths": (50, 60)},  # every window repeats words
    ],
    ids=["tiny", "sessions", "repetitive"],
)
def test_small_corpora_train_on_the_defaults(model, hs, shape):
    assert topic_purity(train(topic_sentences(**shape), 2, model=model, hs=hs)) > 0.98


@pytest.mark.parametrize("options", MODELS + SUBWORD_MODELS, ids=str)
def test_one_thread_and_one_seed_give_the_same_bytes(options):
    sentences = topic_sentences(400)
    first, again, other = (train(sentences, seed=s, dim=9, **options).matrix for s in (3, 3, 4))
    assert first.tobytes() == again.tobytes() != other.tobytes()


@pytest.mark.parametrize("options", MODELS + SUBWORD_MODELS, ids=str)
def test_divergence_is_an_error(options):
    with pytest.raises(W2VError, match=r"diverged in epoch \d+: .*lower --alpha from 50"):
        train(topic_sentences(), alpha=50, **options)


def test_subsampling_everything_away_is_an_error():
    with pytest.raises(W2VError, match="nothing was learned"):
        train(topic_sentences(200), sample=1e-15)


def test_a_model_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("w2vcli.machine.usable_memory", lambda: 5_000_000)
    reporter = Recorder()
    with pytest.raises(W2VError, match=r"a model of 160 rows needs .* lower --dim"):
        run_job(Job([write_lines("text", topic_sentences())], {"dim": 10_000}), reporter)
    assert not reporter.epochs
