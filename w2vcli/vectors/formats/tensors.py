"""The safetensors container, which vector files and training checkpoints share.

The safetensors library copies each tensor and wants a path; these work on any stream or buffer.
"""

import json
import math
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.vectors.rows import blocks

WORDS = "words"  # the tensor of packed words; the header is too small for a large vocabulary
CHECKPOINT_KEY = "w2v.checkpoint"  # in the metadata of a training checkpoint

_MAX_HEADER_BYTES = 100_000_000  # the format's own limit
_TYPES: dict[str, np.dtype[Any]] = {
    f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}")
    for kind, sizes in (("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)))
    for size in sizes
}
_TYPE_NAMES = {dtype: name for name, dtype in _TYPES.items()}


class Tensor(NamedTuple):
    """Where a tensor lies in a file."""

    type_name: str
    shape: tuple[int, ...]
    start: int

    def array(self, data: memoryview) -> NDArray[Any]:
        flat = np.frombuffer(data, _TYPES[self.type_name], math.prod(self.shape), self.start)
        return flat.reshape(self.shape)


def write_tensors(
    stream: IO[bytes], tensors: Mapping[str, NDArray[Any]], metadata: Mapping[str, str]
) -> None:
    """Writes a whole file. A strided tensor is copied only a block at a time."""
    # The widest types go first, so that every tensor is aligned.
    ordered = dict(sorted(tensors.items(), key=lambda item: -item[1].itemsize))
    stream.write(format_layout({n: (t.dtype, t.shape) for n, t in ordered.items()}, metadata))
    for tensor in ordered.values():
        write_array(stream, np.atleast_1d(tensor))


def write_array(stream: IO[bytes], array: NDArray[Any]) -> None:
    if array.size:
        for block in blocks(slice(0, len(array)), array.size // len(array)):
            stream.write(np.ascontiguousarray(array[block]).data.cast("B"))


def format_layout(
    tensors: Mapping[str, tuple[np.dtype[Any], tuple[int, ...]]], metadata: Mapping[str, str]
) -> bytes:
    """The header of a file whose tensors, of these types and shapes, follow in this order."""
    entries: dict[str, object] = {"__metadata__": dict(metadata)}
    start = 0
    for name, (dtype, shape) in tensors.items():
        stop = start + dtype.itemsize * math.prod(shape)
        entries[name] = {"dtype": _TYPE_NAMES[dtype], "shape": shape, "data_offsets": [start, stop]}
        start = stop
    text = json.dumps(entries, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def read_tensors(data: memoryview, name: str) -> tuple[dict[str, NDArray[Any]], dict[str, str]]:
    """The tensors of the file `name`, as views of its bytes `data`, and its metadata."""
    tensors, metadata = read_layout(data, name)
    return {n: t.array(data) for n, t in tensors.items() if t.type_name in _TYPES}, metadata


def read_layout(data: memoryview, name: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    size = int.from_bytes(data[:8], "little")
    try:
        if size > min(_MAX_HEADER_BYTES, len(data) - 8):
            raise ValueError("it is longer than the file, or than the format allows")
        entries = json.loads(bytes(data[8 : 8 + size]))
        metadata = dict(entries.pop("__metadata__", None) or {})
        tensors = {n: _locate(entry, 8 + size) for n, entry in entries.items()}
        end = 8 + size + max((entry["data_offsets"][1] for entry in entries.values()), default=0)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise W2VError(f"{name}: it has no sound safetensors header ({error})") from error
    if end > len(data):
        raise W2VError(
            f"{name}: its header promises {end:,} bytes, but it holds {len(data):,}; "
            "get a whole copy"
        )
    return tensors, metadata


def _locate(entry: Mapping[str, Any], data_start: int) -> Tensor:
    type_name, shape, (start, stop) = entry["dtype"], entry["shape"], entry["data_offsets"]
    if not all(type(number) is int and number >= 0 for number in (*shape, start, stop)):
        raise ValueError("a shape or an offset is not a whole number")
    if type_name in _TYPES and _TYPES[type_name].itemsize * math.prod(shape) != stop - start:
        raise ValueError("a tensor's shape does not match its size")
    return Tensor(type_name, tuple(shape), data_start + start)
