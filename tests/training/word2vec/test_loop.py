"""The native loops against a slow loop over the same examples."""

from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support import encode
from tests.training.kernels.test_kernels import DIMS, log_loss, reference_step
from w2vcli.corpus.vocabulary import Vocabulary
from w2vcli.reporting import SILENT
from w2vcli.training.backends.cpu import CpuBackend
from w2vcli.training.kernels._kernels import MEANS_TARGETS, available_kernels
from w2vcli.training.settings import make_settings
from w2vcli.training.word2vec import hot_rows
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.training.word2vec.subwords import SubwordParts

WORDS = [f"{a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in ("m", "n", "st", "rk")]
Window = namedtuple("Window", "words centre targets labels rate")  # each word is a list of rows


def model_and_reference(threads=1, dim=21, cbow_targets=None, seed=0, **options):
    """An untrained model, its one chunk, and the tables and loss that training it should give."""
    rng = np.random.default_rng(seed)
    lines = [rng.permutation(WORDS)[:size].tolist() for size in (90, 2, 1, 40, 7)]
    lines[-1] += lines[-1][-1:] * 3
    sample = 4e-3 if options["model"] == "sg" else 0  # CBOW's steps depend on the words' places
    chosen = make_settings(dim=dim, epochs=1, alpha=0.05, sample=sample, seed=seed, **options)
    model = Word2Vec(encode(lines), chosen, threads, SILENT)
    model.cbow_targets = cbow_targets or model.cbow_targets
    inputs, targets = model.weights.tables.values()
    targets[:, :dim] = rng.normal(0, dim**-0.5, (len(targets), dim))
    table = np.concatenate([inputs, targets]).astype(float)
    chunks = model.schedule.epoch(0)
    ((start, stop, seed, first_rate, last_rate),) = chunks.tolist()

    def parts(word):
        if not chosen.subwords:
            return [word]
        return model.parts.rows[slice(*model.parts.starts[word : word + 2])]

    examples = model.sampler.examples(start, stop, seed)
    rates = np.linspace(first_rate, last_rate, len(examples), endpoint=False)
    windows = [
        Window([*map(parts, context)], centre, [len(inputs) + r for r in rows], labels, rate)
        for (context, centre, rows, labels), rate in zip(examples, rates, strict=True)
    ]
    if chosen.model == "sg":
        loss = sum(skip_gram_step(table, window) for window in windows)
    else:
        steps = cbow_steps(windows, model.cbow_targets, after_lone_word=92)
        loss = sum(cbow_step(table, step) for step in steps)
    return model, chunks, table, loss


def skip_gram_step(table, window):
    means = np.array([table[rows].mean(axis=0) for rows in window.words])
    work = np.concatenate([table, means])
    places = list(range(len(table), len(work)))
    loss = reference_step(work, places, window.targets, window.labels, window.rate)
    table[:] = work[: len(table)]
    for rows, change in zip(window.words, work[places] - means, strict=True):
        np.add.at(table, rows, change)
    return loss


def cbow_steps(windows, limit, after_lone_word):
    """Unlike neighbours share a step if their targets fit; a window of too many takes several."""
    pieces = [
        (index, window._replace(targets=window.targets[part], labels=window.labels[part]))
        for index, window in enumerate(windows)
        for part in (slice(at, at + limit) for at in range(0, len(window.targets), limit))
    ]
    while pieces:
        step = [pieces.pop(0)[1]]
        if pieces:
            index = pieces[0][0]
            together = len(step[0].targets) + len(windows[index].targets)
            is_other_word = windows[index].centre != step[0].centre
            if together <= limit and index != after_lone_word and is_other_word:
                step.append(pieces.pop(0)[1])
        yield step


def cbow_step(table, windows):
    before, loss = table.copy(), 0
    for window in windows:
        mean = np.mean([before[rows].mean(axis=0) for rows in window.words], axis=0)
        loss += log_loss(mean, before[window.targets], window.labels)
        errors = window.labels - 1 / (1 + np.exp(-before[window.targets] @ mean))
        change = 0
        for target, gradient in zip(window.targets, windows[0].rate * errors, strict=True):
            change += gradient * table[target]
            table[target] += gradient * mean
        np.add.at(table, np.concatenate(window.words), change)
    return loss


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


@pytest.mark.parametrize("simd", available_kernels())
@settings(max_examples=25)
@given(
    dim=st.sampled_from(DIMS),
    cbow_targets=st.integers(1, MEANS_TARGETS) | st.just(MEANS_TARGETS),
    window=st.integers(1, 9),
    negative=st.integers(1, 40),
    hs=st.booleans(),
    seed=st.integers(0, 99),
)
def test_cbow_matches_the_reference_at_any_shape(
    simd, dim, cbow_targets, window, negative, hs, seed
):
    options = {"window": window, "negative": negative, "hs": hs}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("W2V_SIMD", simd)
        model, chunks, expected, expected_loss = model_and_reference(
            1, dim, cbow_targets, seed, model="cbow", **options
        )
        tables, loss = trained(model, chunks)
    assert_allclose(tables, expected, rtol=1e-3, atol=1e-3)
    assert loss == pytest.approx(expected_loss, rel=1e-3)


@pytest.mark.parametrize(("model", "cbow_targets"), [("sg", 0), ("cbow", 6), ("cbow", 32)])
def test_subwords_get_their_words_changes(model, cbow_targets):
    model, chunks, expected, expected_loss = model_and_reference(
        model=model, subwords=True, cbow_targets=cbow_targets
    )
    before = np.concatenate(list(model.weights.tables.values()))
    tables, loss = trained(model, chunks)
    # The loop passes a word's change on when the word leaves the window, the reference at once.
    assert np.linalg.norm(tables - expected) < 0.1 * np.linalg.norm(expected - before)
    assert loss == pytest.approx(expected_loss, rel=0.01)


def test_a_thread_with_hot_rows_that_runs_alone_trains_as_one_without(monkeypatch):
    monkeypatch.setattr(hot_rows, "FEWEST_EXCHANGES", 1e-3)
    model, chunks, alone, _ = model_and_reference(threads=4, model="sg")
    assert_allclose(trained(model, chunks)[0], alone, atol=1e-4)


@pytest.mark.parametrize("word", ["banana", "=" * 1400, "ab" * 40, "".join(WORDS)])
def test_no_word_moves_further_than_its_change_or_spreads_it_over_many_rows(word):
    parts = SubwordParts(Vocabulary(word.encode() + b"\n", np.array([5])), make_settings())
    moved = np.zeros(parts.rows.max() + 1)
    np.add.at(moved, parts.rows, parts.shares[0])
    assert moved[parts.rows].mean() <= 1 + 1e-6
    assert moved.sum() <= 64
    if len(word) < 16:
        assert moved[parts.rows].mean() == pytest.approx(1)
