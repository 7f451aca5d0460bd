import os

import numpy as np
import pytest

from w2vcli.corpus._tokens import renumber


@pytest.mark.skipif(os.environ.get("W2V_CHECKED") != "1", reason="needs W2V_CHECKED=1")
def test_a_checked_build_refuses_an_index_out_of_bounds():
    numbers = np.zeros(4, np.int32)[:2]  # an unchecked read past its end is still harmless
    with pytest.raises(IndexError):
        renumber(np.array([2], np.uint32), numbers)
