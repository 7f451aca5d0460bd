"""The kernel's source, and the constants that it is compiled with."""

from importlib.resources import files
from types import ModuleType
from typing import Any, NamedTuple

from w2vcli.training.kernels.tables import padded
from w2vcli.training.plan import Settings
from w2vcli.training.word2vec._cbow import score_shift
from w2vcli.training.word2vec.context import context_of

LANES = 32
_MOST_ON_CHIP = 48 << 10  # bytes that a block may ask for on every GPU
# Warps wait for rows nearly all the time, so a multiprocessor needs several. With room for fewer
# rings than this, they go in the GPU's main memory, which its caches serve.
FEWEST_WARPS_ON_CHIP = 6


class Kernel(NamedTuple):
    launch: Any
    on_chip_bytes: int  # of a warp's ring; 0 if that is in the GPU's main memory
    warps_a_processor: int  # that run at once


def compile_kernel(cupy: ModuleType, settings: Settings) -> Kernel:
    ring = ring_bytes(settings)
    if ring <= _MOST_ON_CHIP:
        on_chip = _compile(cupy, settings, ring)
        if on_chip.warps_a_processor >= FEWEST_WARPS_ON_CHIP:
            return on_chip
    return _compile(cupy, settings, 0)


def _compile(cupy: ModuleType, settings: Settings, on_chip_bytes: int) -> Kernel:
    raw = cupy.RawKernel(kernel_source(), "train", kernel_options(settings, on_chip_bytes > 0))
    raw.compile()
    occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
    return Kernel(raw, on_chip_bytes, occupancy(raw.kernel.ptr, LANES, on_chip_bytes))


def kernel_source() -> str:
    return files(__package__).joinpath("word2vec.cu").read_text("utf-8")


def kernel_options(settings: Settings, is_ring_on_chip: bool) -> tuple[str, ...]:
    context = context_of(settings)
    integers = {
        "DIM": settings.dim,
        "STRIDE": padded(settings.dim),
        "WINDOW": settings.window,
        "NEGATIVE": settings.negative,
        "IS_CBOW": settings.model == "cbow",
        "VARIES_RADIUS": context.varies_radius,
        "RING_ON_CHIP": is_ring_on_chip,
    }
    floats = {
        "NEIGHBOUR_GAIN": context.neighbour_gain,
        "NEIGHBOUR_RETURN": context.neighbour_return,
        "SCORE_SHIFT": score_shift(settings.negative) if settings.model == "cbow" else 0,
    }
    return (
        "--std=c++17",
        *(f"-D{name}={int(value)}" for name, value in integers.items()),
        *(f"-D{name}={value:.8e}f" for name, value in floats.items()),
    )


def ring_bytes(settings: Settings) -> int:
    """The size of a warp's `Slot`s, each of two rows and five numbers, padded to eight."""
    return (2 * settings.window + 1) * 4 * (2 * padded(settings.dim) + 8)
