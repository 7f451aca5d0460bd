"""Fuzzers. Each takes any bytes, and may raise nothing but `W2VError`."""

from collections.abc import Callable
from typing import NamedTuple


class Fuzzer(NamedTuple):
    check: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]
