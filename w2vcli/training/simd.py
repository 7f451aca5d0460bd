"""Which build of the kernels trains."""

import os

from w2vcli.errors import UsageError
from w2vcli.training._kernels import Kernels, available_kernels


def chosen_kernels() -> Kernels:
    """The fastest that this CPU can run, unless $W2V_SIMD names another."""
    available = available_kernels()
    name = os.environ.get("W2V_SIMD") or next(iter(available))
    if name not in available:
        raise UsageError(f"W2V_SIMD is {name}, but this CPU runs only {', '.join(available)}")
    return available[name]
