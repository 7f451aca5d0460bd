"""Skip-gram's native loop against a slow loop over the same examples."""

from collections import namedtuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import encode, plan_for
from tests.training.kernels.test_kernels import reference_step
from w2vcli.reporting import SILENT
from w2vcli.training.backends.cpu import CpuBackend
from w2vcli.training.kernels._kernels import available_kernels
from w2vcli.training.word2vec import hot_rows
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.training.word2vec.subwords import SubwordParts

WORDS = [f"{a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in ("m", "n", "st", "rk")]
Window = namedtuple("Window", "words targets labels rate")  # each word is a list of rows


def model_and_reference(dim=21, **options):
    """An untrained model, its one chunk, and the tables and loss that training it should give."""
    rng = np.random.default_rng(0)
    lines = [rng.permutation(WORDS)[:size].tolist() for size in (90, 2, 1, 40, 7)]
    lines[-1] += lines[-1][-1:] * 3
    corpus = encode(lines)
    plan = plan_for(corpus, model="sg", dim=dim, epochs=1, alpha=0.05, sample=4e-3, **options)
    model = Word2Vec(corpus, plan, 1, SILENT)
    inputs, targets = model.weights.tables.values()
    targets[:, :dim] = rng.normal(0, dim**-0.5, (len(targets), dim))
    table = np.concatenate([inputs, targets]).astype(float)
    chunks = model.schedule.epoch(0)
    ((start, stop, seed, first_rate, last_rate),) = chunks.tolist()

    def parts(word):
        if not plan.subwords:
            return [word]
        return model.parts.rows[slice(*model.parts.starts[word : word + 2])]

    examples = model.sampler.examples(start, stop, seed)
    rates = np.linspace(first_rate, last_rate, len(examples), endpoint=False)
    windows = [
        Window([*map(parts, context)], [len(inputs) + r for r in rows], labels, rate)
        for (context, _, rows, labels), rate in zip(examples, rates, strict=True)
    ]
    loss = sum(skip_gram_step(table, window) for window in windows)
    return model, chunks, table, loss


def skip_gram_step(table, window):
    if all(len(rows) == 1 for rows in window.words):
        return reference_step(table, np.ravel(window.words), *window[1:])
    means = np.array([table[rows].mean(axis=0) for rows in window.words])
    work = np.concatenate([table, means])
    places = list(range(len(table), len(work)))
    loss = reference_step(work, places, window.targets, window.labels, window.rate)
    table[:] = work[: len(table)]
    for rows, change in zip(window.words, work[places] - means, strict=True):
        np.add.at(table, rows, change)
    return loss


def trained(model, chunks, threads=1):
    with CpuBackend(model.loop(threads), 1) as backend:
        loss = backend.train(chunks).total
    return np.concatenate(list(model.weights.tables.values())), loss


@pytest.mark.parametrize("simd", available_kernels())
@pytest.mark.parametrize(
    "options",
    [{}, {"hs": True}, {"hs": True, "negative": 3}, {"window": 9, "negative": 14}],
    ids=str,
)
def test_training_matches_the_reference(monkeypatch, simd, options):
    monkeypatch.setenv("W2V_SIMD", simd)
    model, chunks, expected, expected_loss = model_and_reference(**options)
    tables, loss = trained(model, chunks)
    assert_allclose(tables, expected, atol=1e-4)
    assert loss == pytest.approx(expected_loss, rel=1e-3)


def test_subwords_get_their_words_changes():
    model, chunks, expected, expected_loss = model_and_reference(subwords=True)
    before = np.concatenate(list(model.weights.tables.values()))
    tables, loss = trained(model, chunks)
    # The loop passes a word's change on when the word leaves the window, the reference at once.
    assert np.linalg.norm(tables - expected) < 0.1 * np.linalg.norm(expected - before)
    assert loss == pytest.approx(expected_loss, rel=0.01)


def test_a_thread_with_hot_rows_that_runs_alone_trains_as_one_without(monkeypatch):
    monkeypatch.setattr(hot_rows, "FEWEST_EXCHANGES", 1e-3)
    model, chunks, alone, _ = model_and_reference()
    assert_allclose(trained(model, chunks, threads=4)[0], alone, atol=1e-4)


@pytest.mark.parametrize("word", ["banana", "=" * 1400, "ab" * 40, "".join(WORDS)])
def test_no_word_moves_further_than_its_change_or_spreads_it_over_many_rows(word):
    corpus = encode([[word] * 5])
    parts = SubwordParts(corpus.vocabulary, plan_for(corpus, subwords=True, buckets=2_000_000))
    moved = np.zeros(parts.rows.max() + 1)
    np.add.at(moved, parts.rows, parts.shares[0])
    assert moved[parts.rows].mean() <= 1 + 1e-6
    assert moved.sum() <= 64
    if len(word) < 16:
        assert moved[parts.rows].mean() == pytest.approx(1)
