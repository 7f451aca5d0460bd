import random

import pytest

from w2vcli.vectors.formats.layout import Layout
from w2vcli.vectors.formats.tables import _any_row, _simple_row


@pytest.mark.parametrize("delimiter", ",;|")
def test_the_quick_way_to_split_a_row_agrees_with_the_general_one(delimiter):
    layout, rng, taken = Layout(delimiter, 0, slice(1, 3)), random.Random(0), 0
    for _ in range(10_000):
        parts = [rng.choice(["cat", '"cat"', ""]), delimiter, "1.5", delimiter, "-2"]
        for _ in range(rng.randrange(4)):
            parts.insert(
                rng.randrange(len(parts) + 1), rng.choice(' \t\r"\\\xa0\f\x1fé,' + delimiter)
            )
        if row := _simple_row(layout, line := "".join(parts)):
            assert row == _any_row(layout, line)
            taken += 1
    assert taken > 2000
