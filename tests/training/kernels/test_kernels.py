"""Every build of the kernels that this CPU runs, against plain numpy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm

from w2vcli.training.kernels._kernels import TILE_INPUTS, TILE_TARGETS, available_kernels
from w2vcli.training.kernels.tables import zero_table

pytestmark = pytest.mark.parametrize("simd", available_kernels())
DIMS = [1, 3, 4, 7, 8, 15, 16, 17, 31, 33, 100, 127, 129, 300]


def random_rows(rows, dim, seed=0, length=1.5):
    table = zero_table(rows, dim)
    table[:, :dim] = np.random.default_rng(seed).normal(0, length / dim**0.5, (rows, dim))
    return table


def log_loss(inputs, targets, labels, shift=0):
    scores = inputs @ targets.T - shift
    return (np.logaddexp(0, scores) - scores * labels).sum()


def stable_rate(inputs, rate):
    curvature = np.square(inputs.sum(axis=0)).sum() / len(inputs) / 4
    return rate / max(rate * curvature, 1)


def reference_step(table, inputs, targets, labels, rate):
    loss = 0
    for i in range(0, len(inputs), TILE_INPUTS):
        for j in range(0, len(targets), TILE_TARGETS):
            ins, outs = inputs[i : i + TILE_INPUTS], targets[j : j + TILE_TARGETS]
            x, y, truth = table[ins], table[outs], np.array(labels[j : j + TILE_TARGETS])
            loss += log_loss(x, y, truth)
            gradient = stable_rate(x, rate) * (truth - (1 + np.tanh(x @ y.T / 2)) / 2)
            # Each target is read as it is changed, and over six inputs are updated in two parts.
            for part in np.split(np.arange(len(ins)), [len(ins) // 2] * (len(ins) > 6)):
                rows = np.array(ins)[part]
                before, change = table[rows], 0
                for row, column in zip(outs, gradient[part].T, strict=True):
                    change += np.outer(column, table[row])
                    table[row] += column @ before
                np.add.at(table, rows, change)
    return loss


def window_matrices(sentences, radius):
    """Whether word j is in word i's window, and whether it is its left neighbour."""
    places = np.arange(len(sentences))
    distances = np.subtract.outer(places, places) * np.equal.outer(sentences, sentences)
    return (distances != 0) & (abs(distances) <= radius), distances == 1


def neighbour_halves(left, rows):
    half = rows.shape[1] // 2
    return np.hstack([left @ rows[:, :half], left.T @ rows[:, half:]])


def slopes(loss, values, step=1e-5):
    """Central finite differences of `loss()` by each number of the array `values`."""
    found = np.empty_like(values)
    for place in np.ndindex(values.shape):
        values[place] += step
        above = loss()
        values[place] -= 2 * step
        found[place] = (above - loss()) / (2 * step)
        values[place] += step
    return found


@settings(max_examples=150)
@given(
    dim=st.sampled_from(DIMS),
    inputs=st.integers(1, 23),
    labels=st.lists(st.integers(0, 1), min_size=1, max_size=20),
    length=st.sampled_from([0.01, 1.5, 12]),
    seed=st.integers(0, 99),
)
def test_step_matches_numpy(simd, dim, inputs, labels, length, seed):
    table = random_rows(46, dim, seed, length)
    rng = np.random.default_rng(seed)
    input_rows = rng.permutation(23)[:inputs].tolist()
    target_rows = rng.integers(23, 45, len(labels)).tolist()  # some rows twice
    expected, rate = table.astype(float), 0.05 / max(length**2, 1)
    loss = reference_step(expected, input_rows, target_rows, labels, rate)

    got = available_kernels()[simd].step_pairs(table, input_rows, target_rows, labels, dim, rate)

    assert got == pytest.approx(loss, rel=2e-4, abs=1e-5)
    assert_allclose(table, expected, rtol=1e-4, atol=1e-5 * length)
    assert not table[:, dim:].any()


@pytest.mark.parametrize(("inputs", "targets"), [(1, 6), (5, 3), (10, 6), (13, 9)])
def test_step_descends_the_gradient(simd, inputs, targets):
    table, rate = random_rows(inputs + targets, 9), 1e-3
    labels = np.arange(targets) % 3 == 0
    exact = table[:, :9].astype(float)
    expected = slopes(lambda: log_loss(exact[:inputs], exact[inputs:], labels), exact)
    rows = range(inputs), range(inputs, inputs + targets)
    available_kernels()[simd].step_pairs(table, *rows, labels, 9, rate)
    assert_allclose((exact - table[:, :9]) / rate, expected, rtol=0.02, atol=0.01)


def test_a_repeated_input_gets_both_changes(simd):
    table = random_rows(4, 20)
    expected = table.astype(float)
    reference_step(expected, [0, 1, 0], [2, 3], [1, 0], 0.01)
    available_kernels()[simd].step_pairs(table, [0, 1, 0], [2, 3], [1, 0], 20, 0.01)
    assert_allclose(table, expected, atol=5e-5)


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("repeats", [1, 4, 10])
@pytest.mark.parametrize("rate", [0.5, 1000])
def test_a_rate_that_would_overshoot_gives_newtons_step(simd, dim, repeats, rate):
    """That is the error over the sigmoid's steepest slope, however often the input repeats."""
    table = random_rows(2, dim)
    table[0] *= 5 / np.linalg.norm(table[0])
    table[1] = table[0] / 250  # a score of 0.1
    before = table[0].copy()
    available_kernels()[simd].step_pairs(table, [0] * repeats, [1], [0], dim, rate)
    assert before @ table[1] == pytest.approx(0.1 - 4 / (1 + np.exp(-0.1)), rel=1e-3)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_overflow_shows_in_the_loss(simd, poison):
    table = random_rows(3, 5)
    table[0, 0] = poison
    assert not np.isfinite(available_kernels()[simd].step_pairs(table, [0], [1, 2], [1, 0], 5, 0.1))


@pytest.mark.parametrize("dim", DIMS)
def test_gather_and_scatter(simd, dim):
    kernels, table, rows = available_kernels()[simd], random_rows(7, dim), [4, 0, 2, 0]
    expected = table.copy()
    kernels.gather(table, rows, dim, 5, 6)
    assert_allclose(table[5], expected[rows].mean(axis=0), atol=1e-6)
    assert_array_equal(table[5], table[6])

    table[5] += table[1]
    shares = np.array([0.25, 1, 0, 0.5], np.float32)
    kernels.scatter(table, rows, shares, 0.75, dim, 5, 6)
    expected[rows[0]] *= 0.75
    np.add.at(expected, rows, np.outer(shares, expected[1]))
    assert_allclose(table[:5], expected[:5], atol=1e-5)


@settings(max_examples=80)
@given(
    dim=st.sampled_from(DIMS),
    lengths=st.lists(st.integers(1, 25), min_size=1, max_size=4),
    radius=st.integers(1, 30),
    is_backward=st.booleans(),
)
def test_window_sums_match_numpy(simd, dim, lengths, radius, is_backward):
    count = sum(lengths)
    tables = random_rows(2 * count, dim).reshape(2, count, -1)
    gains = np.random.default_rng(0).random((3, count), np.float32)
    stops = np.repeat(np.cumsum(lengths), lengths).astype(np.int32)
    rows, before = tables[:, :, :dim].astype(float)
    window, left = window_matrices(stops, radius)
    neighbours = neighbour_halves(left.T if is_backward else left, rows)
    expected = gains[0, :, None] * (window @ rows) + gains[1, :, None] * neighbours
    expected += is_backward * gains[2, :, None] * before

    available_kernels()[simd].window_sums(
        tables, stops, gains, zero_table(1, dim)[0], radius, dim, is_backward
    )

    assert_allclose(tables[:, :, :dim], [rows, expected], atol=2e-5)
    assert not tables[:, :, dim:].any()


def test_an_exchange_gives_what_one_thread_after_the_other_would(simd):
    """Two threads relax rows from one start, each towards a goal of its own."""
    versions = random_rows(9, 40).reshape(3, 3, -1)
    theirs, goal, start = versions.astype(float)
    axis = random_rows(1, 40)[0]
    axis /= np.linalg.norm(axis)
    pairs = np.array([0, 0.3, 40], np.float32)
    curvature = 0.2 * np.eye(len(axis)) + (5 - 0.2) * np.outer(axis, axis)

    def trained(rows):
        return [
            g + expm(-n * curvature) @ (r - g) for r, g, n in zip(rows, goal, pairs, strict=True)
        ]

    versions[1] = trained(start)
    available_kernels()[simd].exchange(versions, pairs, axis, 5, 0.2)
    assert_allclose(versions, [trained(theirs)] * 3, atol=1e-4)


@pytest.mark.parametrize("dim", [1, 5, 16, 17, 100])
def test_glove_takes_an_adagrad_step_down_the_gradient(simd, dim):
    rows = random_rows(2, dim)
    scalars = np.array([[0.3, 1.5, 2.0, 0], [-0.2, 3.0, 1.25, 0]], np.float32)
    exact = np.column_stack([rows[:, :dim], scalars[:, 0]]).astype(float)

    def loss():
        return 0.7 / 2 * (exact[0, :dim] @ exact[1, :dim] + exact[:, dim].sum() - 2.5) ** 2

    gradient = slopes(loss, exact)
    squares = scalars[:, 1:3] + 0.01 * np.column_stack(
        [(gradient[:, :dim] ** 2).mean(axis=1), gradient[:, dim] ** 2]
    )
    expected = exact - 0.1 * gradient / np.sqrt(np.repeat(squares, [dim, 1], axis=1))

    assert available_kernels()[simd].fit(rows, scalars, dim, 2.5, 0.7, 0.1) == pytest.approx(
        loss(), rel=1e-5
    )
    assert_allclose(np.column_stack([rows[:, :dim], scalars[:, 0]]), expected, atol=1e-5)
    assert_allclose(scalars[:, 1:3], squares, rtol=1e-5)
