"""The kernels on float16 rows, against numpy's conversions and the same kernels on float32."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.training.kernels.test_kernels import DIMS, random_rows
from w2vcli.training.kernels._kernels import available_kernels
from w2vcli.training.kernels.tables import zero_table

pytestmark = pytest.mark.parametrize("simd", available_kernels())
EVERY_NUMBER = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def as_float16(table):
    copy = zero_table(*table.shape, np.float16)
    copy[:] = table
    return copy


def test_every_number_is_read_and_written_exactly(simd):
    kernels, rows = available_kernels("float16")[simd], np.arange(1 << 12)
    table = EVERY_NUMBER.reshape(-1, 16)
    floats = kernels.read(table, rows)
    assert_array_equal(floats, table.astype(np.float32))
    written, is_finite = np.zeros_like(table), np.isfinite(table)
    kernels.write(written, rows, floats)
    assert written[is_finite].tobytes() == table[is_finite].tobytes()
    assert not np.isfinite(written[~is_finite]).any()


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("dim", DIMS)
def test_rows_of_any_view_are_read_and_written(simd, dim, dtype):
    kernels, whole = available_kernels(dtype)[simd], np.ones((8, dim + 3), dtype)
    floats = np.random.default_rng(0).normal(0, 1, (2, dim)).astype(np.float32)
    rows, view, expected = np.array([3, 1]), np.s_[::-2, 1 : 1 + dim], whole.copy()
    expected[view][rows] = floats
    kernels.write(whole[view], rows, floats)
    assert_allclose(whole, expected, atol=2**-24, rtol=0)
    assert_array_equal(kernels.read(whole[view], rows), whole[view][rows])
    with pytest.raises(IndexError):
        kernels.read(whole[view], np.array([4]))


def step_pairs(kernels, table, dim):
    kernels.step_pairs(
        table, range(9), [9, 10, 11, 10, 12, 13, 14], [1, 0, 0, 0, 0, 0, 1], dim, 0.1
    )


def gather_and_scatter(kernels, table, dim):
    kernels.gather(table, [4, 0, 2, 0], dim, 5, 6)
    kernels.scatter(table, [7, 8, 7], np.array([0.25, 1, 0.5], np.float32), 0.9, dim, 5, 9)


def window_sums(kernels, table, dim):
    stops = np.repeat(np.array([2, 9], np.int32), [2, 7])
    gains, zeros = np.full((3, 9), 0.4, np.float32), zero_table(1, dim, table.dtype)[0]
    kernels.window_sums(table.reshape(2, 9, -1), stops, gains, zeros, 3, dim, False)
    kernels.window_sums(table.reshape(2, 9, -1)[::-1], stops, gains, zeros, 3, dim, True)


def exchange(kernels, table, dim):
    axis = random_rows(1, dim)[0]
    axis /= np.linalg.norm(axis)
    kernels.exchange(table.reshape(3, 6, -1), np.linspace(0, 1, 6, dtype=np.float32), axis, 5, 0.2)


@pytest.mark.parametrize("kernel", [step_pairs, gather_and_scatter, window_sums, exchange])
@pytest.mark.parametrize("dim", DIMS)
def test_a_kernel_does_what_it_does_on_float32(simd, dim, kernel):
    exact = random_rows(18, dim)
    exact[:] = rounded = as_float16(exact)
    kernel(available_kernels()[simd], exact, dim)
    kernel(available_kernels("float16")[simd], rounded, dim)
    assert_allclose(rounded, exact, atol=3e-3 * abs(exact).max())
    assert not rounded[:, dim:].any()


def test_changes_far_below_the_last_bit_add_up(simd):
    """Each is about a twentieth of that bit, so rounding to the nearest would keep none."""
    start = as_float16(random_rows(7, 64) + 0.25)
    exact, rounded = random_rows(7, 64), as_float16(start)
    exact[:] = start
    for rate in np.linspace(5e-5, 1e-5, 4000):
        for table in exact, rounded:
            kernels = available_kernels(table.dtype)[simd]
            kernels.step_pairs(table, [0], range(1, 7), [0] * 6, 64, rate)
    wanted, found = (exact - start)[1:].ravel(), (rounded.astype(float) - start)[1:].ravel()
    assert found @ wanted / (wanted @ wanted) == pytest.approx(1, abs=0.03)
