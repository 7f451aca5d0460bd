"""A stand-in for the few CuPy calls that the back end makes, over emulator.cpp."""

import ctypes
import functools
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from w2vcli.training.backends.cuda import kernel

needs_compiler = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("g++"), reason="needs g++ on Linux"
)

# A test's parameters: the emulator, and a real GPU too where there is one.
GPUS = [pytest.param("emulated cuda", marks=needs_compiler)]
if find_spec("cupy") and __import__("cupy").is_available():
    GPUS.append("cuda")


class DeviceArray:
    """Not an ndarray, so host and device memory cannot be mixed up unnoticed."""

    def __init__(self, memory):
        assert memory.dtype.kind in "iuf"  # CuPy has no structured arrays
        self.memory = memory

    def __len__(self):
        return len(self.memory)

    def __getitem__(self, part):
        return DeviceArray(self.memory[part])

    def get(self, out=None):
        if out is None:
            return self.memory.copy()
        DeviceArray(out).set(self.memory)
        return out

    def set(self, array):
        assert (array.shape, array.dtype) == (self.memory.shape, self.memory.dtype)
        self.memory[...] = array


@functools.cache
def compile_for_cpu(source, options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.cu").write_text(source)
        shim = Path(__file__).with_suffix(".cpp")
        flags = ["-O2", "-shared", "-fPIC", f'-DKERNEL="{folder}/kernel.cu"', *options]
        subprocess.run(["g++", *flags, shim, "-o", f"{folder}/kernel.so"], check=True)
        return ctypes.CDLL(f"{folder}/kernel.so")


class RawKernel:
    def __init__(self, code, name, options):
        assert f" {name}(" in code
        self.code, self.options = code, (*options, f"-DLANES={kernel.LANES}")
        self.kernel = SimpleNamespace(ptr=id(self))

    def compile(self):
        return compile_for_cpu(self.code, self.options)

    def __call__(self, grid, block, args, *, shared_mem):
        assert block == (kernel.LANES,) and grid[0] > 0 and shared_mem <= 48 << 10
        assert all(isinstance(arg, DeviceArray | np.generic) for arg in args)
        values = [
            np.array(arg.memory.ctypes.data if isinstance(arg, DeviceArray) else arg)
            for arg in args
        ]
        addresses = np.array([value.ctypes.data for value in values], np.uintp)
        sizes = np.array([value.nbytes for value in values], np.intc)
        launch = self.compile().launch
        assert launch(*grid, shared_mem, addresses.ctypes, sizes.ctypes, len(args)) == 0


def emulate_gpu(monkeypatch, lanes, free_bytes=1 << 30, chip_bytes=228 << 10):
    """Warps of 32 lanes test the kernel as it is; those of one lane are quick enough to learn."""
    device = SimpleNamespace(
        attributes={"MultiProcessorCount": 132},
        mem_info=(free_bytes, free_bytes),
        synchronize=lambda: None,
    )

    def occupancy(function, threads, shared_bytes):
        assert isinstance(function, int) and threads == lanes
        return min(32, chip_bytes // (shared_bytes + 1024))

    cupy = SimpleNamespace(
        RawKernel=RawKernel,
        asarray=lambda array: DeviceArray(array.copy()),
        zeros=lambda size, dtype: DeviceArray(np.zeros(size, dtype)),
        empty=lambda size, dtype: DeviceArray(np.full(size, -1).astype(dtype)),
        cuda=SimpleNamespace(
            Device=lambda: device,
            driver=SimpleNamespace(occupancyMaxActiveBlocksPerMultiprocessor=occupancy),
            memory=SimpleNamespace(OutOfMemoryError=MemoryError),
            compiler=SimpleNamespace(CompileException=subprocess.CalledProcessError),
        ),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(kernel, "LANES", lanes)
    return cupy
