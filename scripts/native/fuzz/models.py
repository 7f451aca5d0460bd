"""Fuzzers of the kernels. The bytes choose a build, odd sizes and settings, and a random seed."""

import os
from typing import Any

import numpy as np
from atheris import FuzzedDataProvider

import w2vcli
from native.fuzz import Fuzzer
from w2vcli.training import planning
from w2vcli.training.backends import repeatable
from w2vcli.training.kernels._kernels import available_kernels
from w2vcli.vectors import Vectors
from w2vcli.words import pack_words
from w2vcli.words.index import WordIndex

BUILDS = list(available_kernels())
_MOST_WORK = 200_000  # tokens x dim x window; instrumented kernels are very slow
# So that --repeatable divides even these tiny runs among threads.
repeatable.LEAST_SHARD_WORDS, repeatable.FEWEST_BATCHES = 4, 1
_table_type = planning.table_type


def search(data: bytes) -> None:
    choices, random = _choices(data)
    rows, dim, queries, top = (choices.ConsumeIntInRange(1, most) for most in (300, 70, 70, 40))
    matrix = random.normal(size=(rows, dim)).astype(np.float32)
    words = [f"w{row}" for row in range(rows)]
    vectors = Vectors(WordIndex(pack_words(words)), matrix)
    asked = random.normal(size=(queries, dim))
    cosines = _unit(asked) @ _unit(matrix).T
    for found, expected in zip(vectors.search(asked, top=top), cosines, strict=True):
        best = np.sort(expected)[::-1][:top]
        np.testing.assert_allclose([score for _, score in found], best, atol=1e-5)
    vectors.analogy(*random.choice(words, 3), top=top, method="mul")
    w2vcli.embed(vectors, [" ".join(random.choice(words, top)), ""], skip_unknown=True)


def training(data: bytes) -> None:
    choices, random = _choices(data)
    settings = _settings(choices)
    scale = choices.PickValueInList([1, 10**9])  # so that a tiny model may get float16 tables
    planning.table_type = lambda settings, words: _table_type(settings, words * scale)
    tokens = choices.PickValueInList([2, 3, 10, 30, 100, 300, 1_030, 2_100, 4_200])
    tokens = min(tokens, _MOST_WORK // (settings["dim"] * settings["window"]) + 2)
    words = choices.PickValueInList([2, 3, 17, 300, 5_000])
    line = choices.PickValueInList([2, 3, 20, tokens])
    drawn = [f"w{word}" for word in (words * random.random(tokens) ** 2).astype(int)]
    corpus = [drawn[start : start + line] for start in range(0, tokens, line)]
    vectors = w2vcli.train(corpus, threads=choices.ConsumeIntInRange(1, 3), **settings)
    assert np.isfinite(vectors.matrix).all()
    if settings["repeatable"]:
        assert np.array_equal(vectors.matrix, w2vcli.train(corpus, threads=1, **settings).matrix)
    elif choices.ConsumeBool():
        w2vcli.train([*corpus[::2], ["new", "w0"] * 3], init_from=vectors, epochs=1, threads=1)


def contexts(data: bytes) -> None:
    """The kernels that count or average what is near a word: those of `compare` and `embed`."""
    choices, random = _choices(data)
    rows, dim, longest = (choices.ConsumeIntInRange(2, most) for most in (30, 70, 40))
    words = [f"w{row}" for row in range(rows)] + ["w0_w1", "w1_w0_w0"]
    vectors = Vectors(words, random.normal(size=(len(words), dim)).astype(np.float32))
    lengths = random.integers(0, longest, choices.ConsumeIntInRange(2, 60))
    texts = [" ".join(random.choice([*words[:rows], "unknown"], length)) for length in lengths]
    assert np.isfinite(w2vcli.embed(vectors, texts, skip_unknown=True)).all()
    for change in w2vcli.compare(vectors, {"a": texts[::2], "b": texts[1::2]}, words[:2]):
        assert 0 < change["p"] <= 1


def _settings(choices: FuzzedDataProvider) -> dict[str, Any]:
    settings = {
        "model": choices.PickValueInList(["cbow", "cbow", "sg", "glove"]),
        "dim": choices.ConsumeIntInRange(1, 70) * choices.PickValueInList([1, 1, 1, 5]),
        "window": choices.PickValueInList([*range(1, 20), 33, 100, 1_100]),
        "epochs": choices.ConsumeIntInRange(1, 3),
        "min_count": 1,
        "repeatable": choices.ConsumeBool(),
    }
    if settings["model"] == "glove":
        return settings
    settings["hs"] = choices.ConsumeIntInRange(0, 3) == 3
    settings["negative"] = choices.ConsumeIntInRange(0 if settings["hs"] else 1, 40)
    settings["sample"] = choices.PickValueInList([0, None, 1e-5])
    if settings["model"] == "cbow":
        settings["positions"] = choices.ConsumeBool()
    if choices.ConsumeBool():
        settings["subwords"] = True
        settings["min_n"] = choices.ConsumeIntInRange(1, 6)
        settings["buckets"] = choices.ConsumeIntInRange(1, 200)
    return settings


def _choices(data: bytes) -> tuple[FuzzedDataProvider, np.random.Generator]:
    choices = FuzzedDataProvider(data)
    os.environ["W2V_SIMD"] = choices.PickValueInList(BUILDS)
    return choices, np.random.default_rng(choices.ConsumeUInt(1))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _random_seeds() -> list[bytes]:
    return [np.random.default_rng(seed).bytes(32) for seed in range(4)]


FUZZERS = {check.__name__: Fuzzer(check, _random_seeds) for check in (search, contexts, training)}
