"""Which build of the kernels trains."""

from typing import TYPE_CHECKING

from w2vcli.system.simd import choose_build
from w2vcli.training.kernels._kernels import Kernels, available_kernels

if TYPE_CHECKING:  # --version loads this module
    import numpy as np


def chosen_kernels(dtype: str | np.dtype = "float32") -> Kernels:
    return choose_build(available_kernels(dtype))
