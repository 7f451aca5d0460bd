"""The kernel's source, and the constants that it is compiled with."""

from importlib.resources import files
from types import ModuleType
from typing import Any

from w2vcli.training.kernels.tables import padded
from w2vcli.training.settings import Settings

LANES = 32
_MOST_ON_CHIP = 40 << 10  # bytes for a warp; a larger ring goes in the GPU's main memory


def compile_kernel(cupy: ModuleType, settings: Settings) -> Any:
    kernel = cupy.RawKernel(kernel_source(), "train", kernel_options(settings))
    kernel.compile()
    return kernel


def kernel_source() -> str:
    return files(__package__).joinpath("word2vec.cu").read_text("utf-8")


def kernel_options(settings: Settings) -> tuple[str, ...]:
    constants = {
        "STRIDE": padded(settings.dim),
        "WINDOW": settings.window,
        "NEGATIVE": settings.negative,
        "IS_CBOW": settings.model == "cbow",
        "RING_ON_CHIP": is_ring_on_chip(settings),
    }
    return ("--std=c++17", *(f"-D{name}={int(value)}" for name, value in constants.items()))


def ring_bytes(settings: Settings) -> int:
    """The size of a warp's `Slot`s."""
    slices = -(-padded(settings.dim) // (4 * LANES))
    return (2 * settings.window + 1) * 16 * (2 * slices * LANES + -(-LANES // 2))


def is_ring_on_chip(settings: Settings) -> bool:
    return ring_bytes(settings) <= _MOST_ON_CHIP
