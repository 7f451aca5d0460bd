"""Which build of the kernels trains."""

from numpy.typing import DTypeLike

from w2vcli.system.simd import choose_build
from w2vcli.training.kernels._kernels import Kernels, available_kernels


def chosen_kernels(dtype: DTypeLike = "float32") -> Kernels:
    return choose_build(available_kernels(dtype))
