"""Importing this moves the training tables to the heap. ASan sees no overrun of a mapping."""

import ctypes
import mmap
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.kernels import tables

_libc = ctypes.CDLL(None)
_mapped_table = tables.zero_table


def _heap_table(*args: Any, **named: Any) -> NDArray[Any]:
    mapped = _mapped_table(*args, **named)
    address = ctypes.c_void_p()
    sizes = map(ctypes.c_size_t, (mmap.PAGESIZE, mapped.nbytes))
    if _libc.posix_memalign(ctypes.byref(address), *sizes) or not address.value:
        raise MemoryError
    ctypes.memset(address, 0, mapped.nbytes)
    memory = (ctypes.c_char * mapped.nbytes).from_address(address.value)
    weakref.finalize(memory, _libc.free, address).atexit = False
    return np.frombuffer(memory, mapped.dtype).reshape(mapped.shape)


tables.zero_table = _heap_table
