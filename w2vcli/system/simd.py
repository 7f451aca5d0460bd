"""Which build of the C kernels runs, in training and in searches alike."""

import os
from collections.abc import Mapping

from w2vcli.errors import UsageError


def choose_build[Build](available: Mapping[str, Build]) -> Build:
    """The first, which is the fastest that this CPU can run, unless $W2V_SIMD names another."""
    name = os.environ.get("W2V_SIMD") or next(iter(available))
    if name not in available:
        raise UsageError(f"W2V_SIMD is {name}, but this CPU runs only {', '.join(available)}")
    return available[name]
