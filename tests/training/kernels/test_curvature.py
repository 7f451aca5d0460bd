import numpy as np
import pytest

from w2vcli.training.kernels._curvature import CURVATURE_ROWS, measure_curvature


def test_the_curvature_is_that_of_the_rows_main_direction():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(CURVATURE_ROWS, 30)) + 3 * rng.normal(size=30)).astype(np.float32)
    values, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    axis, along, across = measure_curvature(rows)
    assert abs(axis @ axes[:, -1]) == pytest.approx(1, abs=1e-4)
    assert (along, across) == pytest.approx((values[-1], values[:-1].mean()), rel=0.02)
