"""The native loops against a slow loop over the same examples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import encode
from tests.training.test_kernels import reference_step
from w2vcli.reporting import SILENT
from w2vcli.training import hot_rows
from w2vcli.training._kernels import available_kernels
from w2vcli.training.cpu import CpuBackend
from w2vcli.training.settings import make_settings
from w2vcli.training.word2vec import Word2Vec

WORDS = [f"{a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in ("m", "n", "st", "rk")]


def model_and_reference(threads=1, **options):
    """An untrained model, its one chunk, and the tables and loss that training it should give."""
    rng = np.random.default_rng(0)
    corpus = encode([rng.permutation(WORDS)[:size].tolist() for size in (90, 2, 1, 40, 7)])
    settings = make_settings(dim=21, epochs=1, alpha=0.05, sample=4e-3, **options)
    model = Word2Vec(corpus, settings, threads, SILENT)
    inputs, targets = model.weights.tables.values()
    targets[:, :21] = rng.normal(0, 0.2, (len(targets), 21))
    table = np.concatenate([inputs, targets, inputs[:1]]).astype(float)  # the last row is spare
    chunks = model.schedule.epoch(0)
    ((start, stop, seed, first_rate, last_rate),) = chunks.tolist()
    examples, loss = model.sampler.examples(start, stop, seed), 0
    for index, (context, _, rows, labels) in enumerate(examples):
        rate = first_rate + (last_rate - first_rate) * index / len(examples)
        rows = [len(inputs) + row for row in rows]
        if settings.subwords:
            parts = [model.parts.rows[slice(*model.parts.starts[w : w + 2])] for w in context]
        else:
            parts = [[word] for word in context]
        means = np.array([table[part].mean(axis=0) for part in parts])
        if settings.model == "cbow":
            means = means.mean(axis=0, keepdims=True)
        work = np.concatenate([table, means])
        loss += reference_step(work, list(range(len(table), len(work))), rows, labels, rate)
        table, changes = work[: len(table)], work[len(table) :] - means
        for part, change in zip(parts, np.broadcast_to(changes, (len(parts), 32)), strict=True):
            np.add.at(table, part, change)
    return model, chunks, table[:-1], loss


def trained(model, chunks):
    with CpuBackend(model, 1) as backend:
        loss = backend.train(chunks).total
    return np.concatenate(list(model.weights.tables.values())), loss


@pytest.mark.parametrize("simd", available_kernels())
@pytest.mark.parametrize("model", ["sg", "cbow"])
@pytest.mark.parametrize(
    "options",
    [{}, {"hs": True}, {"hs": True, "negative": 3}, {"window": 9, "negative": 14}],
    ids=str,
)
def test_training_matches_the_reference(monkeypatch, simd, model, options):
    monkeypatch.setenv("W2V_SIMD", simd)
    model, chunks, expected, expected_loss = model_and_reference(model=model, **options)
    tables, loss = trained(model, chunks)
    assert_allclose(tables, expected, atol=1e-4)
    assert loss == pytest.approx(expected_loss, rel=1e-3)


@pytest.mark.parametrize("model", ["sg", "cbow"])
def test_subwords_get_their_words_changes(model):
    model, chunks, expected, expected_loss = model_and_reference(model=model, subwords=True)
    before = np.concatenate(list(model.weights.tables.values()))
    tables, loss = trained(model, chunks)
    # The loop passes a word's change on when the word leaves the window, the reference at once.
    assert np.linalg.norm(tables - expected) < 0.1 * np.linalg.norm(expected - before)
    assert loss == pytest.approx(expected_loss, rel=0.01)


def test_a_thread_passes_on_its_share_of_a_hot_rows_change(monkeypatch):
    monkeypatch.setattr(hot_rows, "MIN_WINDOWS_A_THREAD", 0)
    model, chunks, alone, _ = model_and_reference(threads=4, model="sg")
    before = np.concatenate(list(model.weights.tables.values()))
    assert_allclose(trained(model, chunks)[0], before + (alone - before) / 4, atol=1e-4)
