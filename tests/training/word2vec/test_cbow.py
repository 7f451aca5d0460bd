"""CBOW's native loop against plain numpy, which is given the loop's random draws."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import w2vcli
from tests.support import encode, plan_for, topic_purity, topic_sentences
from tests.training.kernels.test_kernels import (
    DIMS,
    log_loss,
    neighbour_halves,
    slopes,
    stable_rate,
    window_matrices,
)
from tests.training.word2vec.test_loop import WORDS
from w2vcli.errors import W2VError
from w2vcli.reporting import SILENT
from w2vcli.system import machine
from w2vcli.training import schedule
from w2vcli.training.kernels._kernels import GROUP, TILE_TARGETS, available_kernels
from w2vcli.training.word2vec import hot_rows
from w2vcli.training.word2vec._batches import CbowBatches
from w2vcli.training.word2vec.context import Context, context_of
from w2vcli.training.word2vec.model import Word2Vec

every_build = pytest.mark.parametrize("simd", available_kernels())
OPTIONS = {"dim": 21, "epochs": 1, "alpha": 0.05, "sample": 0}


class Draws(NamedTuple):
    words: list[int]
    sentences: list[int]
    own: range
    radius: int
    noise: list[int]


def new_model(lengths=(70, 2, 1, 40, 7), words=WORDS, tuned=None, **options):
    """With random tables, so that every part of a step has an effect."""
    rng = np.random.default_rng(0)
    lines = [[words[word] for word in rng.integers(len(words), size=size)] for size in lengths]
    corpus = encode(lines)
    # Short runs are not cut finer, since the loop tells only its last piece's draws.
    plan = plan_for(corpus, {"fewest_pieces": 1e-9, **(tuned or {})}, **OPTIONS | options)
    model = Word2Vec(corpus, plan, 1, SILENT)
    dim = model.weights.plan.dim
    for table in model.weights.tables.values():
        table[:, :dim] = rng.normal(0, dim**-0.5, (len(table), dim))
    return model


def exact_tables(model):
    dim = model.weights.plan.dim
    return [table[:, :dim].astype(float) for table in model.weights.tables.values()]


def train_chunk(model, chunk=0, threads=1):
    """Returns the loss, the pairs, the rate and the random draws."""
    loop, chunks = model.loop(threads), model.schedule.epoch(0)[chunk : chunk + 1]
    thread = loop.start()
    loop.train(thread, chunks, np.zeros(16, np.int64))
    rate = (chunks["first_rate"][0] + chunks["last_rate"][0]) / 2
    return *loop.finish(thread), rate, Draws(*loop.last_draws(thread))


class Reference:
    """One piece's training, in float64 and with a matrix for each sum."""

    def __init__(self, model, draws):
        self.model, self.draws = model, draws
        self.plan, self.context = model.weights.plan, context_of(model.weights.plan)
        window, left = window_matrices(draws.sentences, draws.radius)
        is_own = np.isin(np.arange(len(window)), draws.own)
        span = np.flatnonzero(is_own | window[is_own].any(axis=0))
        self.window, self.left = window[np.ix_(span, span)], left[np.ix_(span, span)]
        self.words, self.sizes = np.array(draws.words, int)[span], self.window.sum(axis=1)
        self.centres = np.flatnonzero(is_own[span] & (self.sizes > 0))
        self.gains, self.returns = self.context.by_size(self.sizes.clip(1))
        self.decays = model.decays()
        # How many times each word has each input row.
        self.parts = np.zeros((len(span), len(model.weights.tables["input"])))
        for place, word in enumerate(self.words):
            rows = model.parts.rows[slice(*model.parts.starts[word:][:2])] if model.parts else word
            np.add.at(self.parts[place], rows, 1)

    def hidden(self, inputs):
        means = self.parts @ inputs / self.parts.sum(axis=1, keepdims=True)
        neighbours = self.context.neighbour_gain * neighbour_halves(self.left, means)
        return self.gains[:, None] * (self.window @ means) + neighbours

    def path(self, word):
        """Rows of the target table, and their labels."""
        if not self.plan.hs:
            return []
        has_words, (starts, paths) = int(self.plan.negative > 0), self.model.huffman
        steps = paths[starts[word] : starts[word + 1]].tolist()
        return [((1 + has_words) * (step >> 1) + has_words, step & 1) for step in steps]

    def groups(self):
        """The places of each group's centres, which are far apart, and its negatives' rows."""
        size, negative = GROUP, self.plan.negative
        count = -(-len(self.centres) // size)
        order = [place for first in range(count) for place in self.centres[first::count]]
        noise = np.array(self.draws.noise, int) * (1 + self.plan.hs)
        return [(order[n * size :][:size], noise[n * negative :][:negative]) for n in range(count)]

    def tiles(self):
        """(group, shift, pairs), where the pairs are all scored before any of them is trained.

        They are a list of (places, target row, label, decay).
        """
        spacing, last = 1 + self.plan.hs, TILE_TARGETS - 1
        shift = np.log(max(self.plan.negative, 5) / 5)
        for places, noise in self.groups():
            words = dict(zip(places, self.words[places], strict=True))
            yield places, 0, [([p], *step, 0) for p in places for step in self.path(words[p])]
            negatives = [(places, row, 0, 0) for row in noise]
            for first in range(0, len(noise) - last, TILE_TARGETS):
                yield places, shift, negatives[:-last][first : first + TILE_TARGETS]
            if negatives:
                centres = [([p], spacing * words[p], 1, self.decays[words[p]]) for p in places]
                yield places, shift, centres + negatives[-last:]

    def loss(self, inputs, targets):
        hidden = self.hidden(inputs)
        return sum(
            log_loss(hidden[places], targets[row], label, shift)
            for _, shift, tile in self.tiles()
            for places, row, label, _ in tile
        )

    def train(self, inputs, targets, rate):
        """Returns the loss and the pairs."""
        hidden, loss, pairs = self.hidden(inputs), 0, 0
        errors = np.zeros_like(hidden)
        for group, shift, tile in self.tiles():
            scores = [hidden[places] @ targets[row] - shift for places, row, _, _ in tile]
            for (places, row, label, decay), score in zip(tile, scores, strict=True):
                loss += (np.logaddexp(0, score) - label * score).sum()
                gradients = stable_rate(hidden[group], rate) * (label - sigmoid(score))
                errors[places] += np.outer(gradients, targets[row])
                targets[row] += gradients @ hidden[places] - rate * decay * targets[row]
                pairs += len(places)
        self.add_changes(inputs, errors, rate)
        return loss, pairs

    def add_changes(self, inputs, errors, rate):
        context = self.context
        changes = self.returns[:, None] * (self.window @ errors)
        changes += context.neighbour_return * neighbour_halves(self.left.T, errors)
        shares = self.parts
        if self.model.parts:
            shares = shares * self.model.parts.shares[self.words, None]
        others = shares.sum(axis=0).clip(1) - 1
        shares = shares / (1 + self.stiffness(errors) / rate * others / 2)
        own_rows = len(inputs) - len(self.decays) + self.words
        shrinking = rate * self.decays[self.words] * shares[np.arange(len(shares)), own_rows]
        if self.model.parts:  # all of a word's uses at once
            inputs *= 1 - np.bincount(own_rows, shrinking, len(inputs))[:, None]
            inputs += shares.T @ changes
            return
        for place, row in enumerate(own_rows):
            inputs[row] += shares[place, row] * changes[place] - shrinking[place] * inputs[row]

    def stiffness(self, errors):
        half = len(self.centres) // 2
        if not half:
            return 0
        sample = np.arange(min(half, 16)) * half // min(half, 16)
        first, second = self.centres[sample], self.centres[sample + half]
        gains = self.sizes * self.gains + self.context.neighbour_gain
        returns = self.sizes * self.returns + self.context.neighbour_return
        products = (errors[first] * errors[second]).sum(axis=1)
        return (gains * returns)[first].mean() * np.mean(products**2) ** 0.5


def sigmoid(scores):
    return (1 + np.tanh(scores / 2)) / 2


def check_against_reference(model, chunk=0, threads=1):
    expected = exact_tables(model)
    loss, pairs, rate, draws = train_chunk(model, chunk, threads)
    expected_loss, expected_pairs = Reference(model, draws).train(*expected, rate)
    assert (loss, pairs) == (pytest.approx(expected_loss, rel=1e-3), expected_pairs)
    for table, wanted in zip(model.weights.tables.values(), expected, strict=True):
        assert_allclose(table[:, : wanted.shape[1]], wanted, rtol=1e-3, atol=1e-4)
        assert not table[:, wanted.shape[1] :].any()
    return pairs


@every_build
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"positions": False},
        {"hs": True},
        {"hs": True, "negative": 3},
        {"subwords": True},
        {"subwords": True, "hs": True, "words": [*WORDS[:9], "=" * 900, "".join(WORDS)]},
        {"window": 10_000},
        {"alpha": 40, "positions": False, "hs": True, "negative": 7, "lengths": [12]},
        {"negative": 1_000, "lengths": [9], "alpha": 0.001},
        {"dim": 10_000, "lengths": [9]},
        {"lengths": [2], "words": WORDS[:2] + WORDS},
    ],
    ids=lambda options: str(options)[:40],
)
def test_training_matches_the_reference(monkeypatch, simd, options):
    monkeypatch.setenv("W2V_SIMD", simd)
    assert check_against_reference(new_model(**options))


@every_build
@settings(max_examples=30)
@given(
    lengths=st.lists(st.integers(1, 30), max_size=4),
    dim=st.sampled_from(DIMS),
    window=st.integers(1, 20),
    negative=st.integers(1, 20),
    sample=st.sampled_from([0, 3e-3]),
    positions=st.booleans(),
    hs=st.booleans(),
    subwords=st.booleans(),
    seed=st.integers(0, 99),
)
def test_it_matches_the_reference_at_any_shape(simd, lengths, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("W2V_SIMD", simd)
        check_against_reference(new_model([5, *lengths], **options))


@pytest.mark.parametrize("options", [{}, {"subwords": True}, {"positions": False}], ids=str)
def test_windows_reach_across_the_ends_of_chunks(options):
    model = new_model([1020, 20, 1008, 90], sample=2e-3, **options)
    assert all(check_against_reference(model, chunk) for chunk in range(3))


def test_a_piece_of_which_no_token_is_kept_changes_nothing():
    assert check_against_reference(new_model(sample=1e-12)) == 0


@pytest.mark.parametrize("options", [{}, {"subwords": True}], ids=str)
@pytest.mark.parametrize("is_batched", [False, True])
def test_an_epoch_shrinks_a_words_own_rows_by_the_root_of_its_count(
    monkeypatch, options, is_batched
):
    """With no gains there is nothing to learn, and only the weight decay is left."""
    context = Context(0, 0, 0, 0, varies_radius=False)
    monkeypatch.setattr("w2vcli.training.word2vec.model.context_of", lambda _: context)
    model = new_model(
        [900], [*WORDS[:30], *WORDS[:1] * 20], {"weight_decay": 0.15}, alpha=0.01, **options
    )
    before = exact_tables(model)
    loop = CbowBatches(model.loop(1), 2, 2, 1, 2, False) if is_batched else model.loop(1)
    loop.run(model.schedule.epoch(0), np.zeros(16, np.int64))
    kept = np.exp(-0.01 / 2 * 0.3 * np.sqrt(model.corpus.vocabulary.counts))  # twice, when so small
    for old, new in zip(before, exact_tables(model), strict=True):
        ngrams = np.ones(len(old) - len(kept))
        assert_allclose(new, old * np.append(ngrams, kept)[:, None], rtol=6e-4)


def test_a_long_huffman_path_fits():
    model = new_model(hs=True, negative=2, words=WORDS[:40])
    counts = 2 ** np.arange(len(model.corpus.vocabulary))[::-1]
    model = Word2Vec(replace(model.corpus, parent_counts=counts), model.weights.plan, 1, SILENT)
    assert model.sampler.longest_path > 30
    assert check_against_reference(model)


@every_build
@pytest.mark.parametrize("options", [{}, {"hs": True, "negative": 2}], ids=str)
def test_a_step_descends_the_gradient(monkeypatch, simd, options):
    """The input rows' step is the gradient's only where the returns are the gains."""
    monkeypatch.setenv("W2V_SIMD", simd)
    context = Context(0.3, 0, 0.3, 0, 0.7, 0.7, varies_radius=False)
    for module in ("w2vcli.training.word2vec.model", __name__):
        monkeypatch.setattr(f"{module}.context_of", lambda _: context)
    model = new_model(
        [9, 1, 4], WORDS[:8], {"weight_decay": 0}, dim=5, window=3, alpha=5e-4, **options
    )
    before = exact_tables(model)
    _, _, rate, draws = train_chunk(model)
    reference = Reference(model, draws)
    for old, new in zip(before, exact_tables(model), strict=True):
        expected = slopes(lambda: reference.loss(*before), old)
        assert_allclose((old - new) / rate, expected, rtol=0.02, atol=0.02)


def test_a_thread_with_hot_rows_that_runs_alone_trains_as_one_without(monkeypatch):
    monkeypatch.setattr(hot_rows, "FEWEST_EXCHANGES", 1e-3)
    assert check_against_reference(new_model(), threads=4)


@pytest.mark.parametrize("options", [{}, {"subwords": True}], ids=str)
def test_batches_of_one_chunk_and_one_shard_train_as_the_plain_loop(monkeypatch, options):
    """Without weight decay, which a batch applies once for all of a word's uses."""
    monkeypatch.setattr(Word2Vec, "decays", lambda model: np.zeros(len(model.keep), np.float32))
    plain, batched = (new_model([1500, 30, 700], **options) for _ in range(2))
    chunks = plain.schedule.epoch(0)
    expected = plain.loop(1).run(chunks, np.zeros(16, np.int64))
    batches = CbowBatches(batched.loop(1), 1, 1, 1, 1, False)
    assert batches.run(chunks, np.zeros(16, np.int64)) == pytest.approx(expected, rel=1e-5)
    for table, wanted in zip(exact_tables(batched), exact_tables(plain), strict=True):
        assert_allclose(table, wanted, atol=1e-4)


@pytest.mark.parametrize("most_chunks", [2, 100], ids=["several pieces", "one piece"])
@pytest.mark.parametrize(("batch", "shards"), [(0, 0), (2, 1), (4, 64)])
def test_each_token_is_a_centre_once(monkeypatch, most_chunks, batch, shards):
    monkeypatch.setattr(schedule, "MAX_CHUNKS", most_chunks)
    model = new_model([3000, 1, 1100, 5])
    loop, pieces = model.loop(1), model.schedule.bounds[1] // schedule.CHUNK_TOKENS
    if batch:
        loop = CbowBatches(loop, batch, shards, pieces, 2, False)
    _, pairs = loop.run(model.schedule.epoch(0), np.zeros(16, np.int64))
    assert pairs == 4105 * (1 + 5)


@pytest.mark.parametrize("common", ["the", "-" * 20])
@pytest.mark.parametrize("options", [{}, {"subwords": True}], ids=str)
def test_a_word_that_is_a_third_of_the_text_does_not_upset_training(common, options):
    rng = np.random.default_rng(0)
    lines = topic_sentences(2000, topics=40, words=20)
    lines = [rng.permutation(line + [common] * 5).tolist() for line in lines]
    vectors = w2vcli.train(lines, dim=32, epochs=5, sample=0, threads=1, **options)
    assert topic_purity(vectors) > 0.95


def test_buffers_that_would_not_fit_are_refused(monkeypatch):
    model = new_model([30_000], window=10_000, dim=1_000)
    monkeypatch.setattr(machine, "usable_memory", lambda: 400_000_000)
    with pytest.raises(W2VError, match=r"--window 10000 needs 0\.7 GB of memory.*--threads"):
        model.loop(threads=8)
