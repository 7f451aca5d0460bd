"""Each model learns known structure, on every back end that is present."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support import Recorder, topic_purity, topic_sentences, write_lines
from tests.training.backends.cuda.emulator import GPUS, emulate_gpu
from tests.training.backends.mpi.ranks import needs_mpi, served_jobs
from w2vcli.errors import W2VError
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job
from w2vcli.training.recipe import CBOW, CLASSIC_CBOW, CLASSIC_SKIP_GRAM, SKIP_GRAM, SUBWORD_CBOW
from w2vcli.vectors import load_vectors

MODELS = [
    *(
        {"model": model, **objective}
        for model in ("sg", "cbow")
        for objective in ({}, {"hs": True}, {"hs": True, "negative": 5})
    ),
    {"model": "sg", "recipe": CLASSIC_SKIP_GRAM},
    {"model": "cbow", "positions": False, "recipe": CLASSIC_CBOW},
    {"model": "glove", "epochs": 30},
    {"model": "sg", "recipe": replace(SKIP_GRAM, float16_numbers=0)},
    {"model": "cbow", "recipe": replace(CBOW, float16_numbers=0)},
]
SUBWORD_MODELS = [
    *({"model": model, "subwords": True} for model in ("sg", "cbow")),
    {"model": "cbow", "subwords": True, "recipe": replace(SUBWORD_CBOW, float16_numbers=0)},
]


def name_of(options):
    if recipe := options.get("recipe"):
        return str(options | {"recipe": "classic" if recipe.float16_numbers else "float16"})
    return str(options)


@pytest.fixture(scope="module")
def on_two_ranks():
    with served_jobs(2) as run:
        yield run


@pytest.fixture(params=["cpu", pytest.param("mpi", marks=needs_mpi), *GPUS])
def backend(request):
    return request.param


@pytest.fixture
def train(backend, request, monkeypatch):
    def train(sentences, threads=1, reporter=None, **options):
        if backend != "cpu":  # the slower back ends make do with fewer epochs than the default
            options = {"epochs": 5} | options
        corpus = sentences if sentences == "sample" else write_lines("text", sentences)
        recipe = options.pop("recipe", None)
        job = Job([corpus], Choices(**options), threads=threads, recipe=recipe)
        reporter = reporter or Recorder()
        if backend == "cpu":
            return run_job(job, reporter)
        if options.get("model") == "glove":
            pytest.skip("only the CPU trains GloVe")
        if backend == "mpi":
            if options.get("subwords"):  # the file holds every bucket
                job = replace(job, choices=Choices(**options | {"buckets": 20_000}))
            request.getfixturevalue("on_two_ranks")(replace(job, output="v.bin"), reporter)
            return load_vectors("v.bin")
        if options.get("hs") or options.get("subwords"):
            pytest.skip("the GPU trains words by negative sampling only")
        if backend == "emulated cuda":
            emulate_gpu(monkeypatch, lanes=1)
        return run_job(replace(job, device="cuda"), reporter)

    return train


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("options", MODELS, ids=name_of)
def test_words_of_one_topic_end_up_together(train, options, threads):
    reporter = Recorder()
    assert topic_purity(train(topic_sentences(), threads, reporter, **options)) > 0.98
    assert reporter.epochs[-1].loss < reporter.epochs[0].loss


@pytest.mark.parametrize("options", SUBWORD_MODELS, ids=name_of)
def test_subwords_learn_from_context_and_place_unseen_words(train, options):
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
def test_the_sample_teaches_its_analogies(train, model):
    vectors = train("sample", model=model)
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
def test_small_corpora_train_on_the_defaults(train, model, hs, shape):
    assert topic_purity(train(topic_sentences(**shape), 2, model=model, hs=hs)) > 0.98


@pytest.mark.parametrize("options", MODELS + SUBWORD_MODELS, ids=name_of)
def test_one_thread_and_one_seed_give_the_same_bytes(train, backend, options):
    if "cuda" in backend:
        pytest.skip("warps race")
    sentences = topic_sentences(400)
    first, again, other = (train(sentences, seed=s, dim=9, **options).matrix for s in (3, 3, 4))
    assert first.tobytes() == again.tobytes() != other.tobytes()


@pytest.mark.parametrize("options", MODELS + SUBWORD_MODELS, ids=name_of)
def test_divergence_is_an_error(train, options):
    with pytest.raises(W2VError, match=r"diverged in epoch \d+: .*lower --alpha from 100"):
        train(topic_sentences(), alpha=100, **options)


def test_subsampling_everything_away_is_an_error(train):
    with pytest.raises(W2VError, match="nothing was learned"):
        train(topic_sentences(200), sample=1e-15)


def test_a_model_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("w2vcli.system.machine.usable_memory", lambda: 5_000_000)
    reporter = Recorder()
    with pytest.raises(W2VError, match=r"a model of 160 rows needs .* lower --dim"):
        run_job(Job([write_lines("text", topic_sentences())], Choices(dim=10_000)), reporter)
    assert not reporter.epochs
