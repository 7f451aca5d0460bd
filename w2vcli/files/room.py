"""Whether outputs will fit, as far as that can be known before they are written."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import output_name
from w2vcli.files.scratch import ScratchFile
from w2vcli.system.files import free_bytes, largest_file_bytes
from w2vcli.system.streams import STDOUT, descriptor_or_path, is_stream


def check_room(sizes: Mapping[StrPath, int], released: ScratchFile | None = None) -> None:
    """Fails now if this many new bytes cannot be written for each path.

    `released` will be gone by then, so its room counts as free.
    """
    file_limit = largest_file_bytes()
    needed: Counter[int] = Counter()  # by device
    for path, size in sizes.items():
        if (place := _place(path)) is None:
            continue
        if size > file_limit:
            raise W2VError(
                f"cannot write {output_name(path)}: it needs at least {_in_units(size)}, "
                f"and files are limited to {_in_units(file_limit)}; raise `ulimit -f`"
            )
        device, free = os.stat(place).st_dev, free_bytes(place)
        if released and os.fstat(released.fileno()).st_dev == device:
            free += released.size
        needed[device] += size
        if needed[device] > free:
            raise W2VError(
                f"cannot write {output_name(path)}: no space; the job needs at least "
                f"{_in_units(needed[device])} on that disk, and {_in_units(free)} is free\n"
                "make room, or write to another disk"
            )


def _place(path: StrPath) -> int | StrPath | None:
    """Something on the disk that the output will take room on. A pipe or a device has none."""
    place = descriptor_or_path(path, dash=STDOUT)
    if not is_stream(path) and not os.path.exists(path):
        return Path(path).resolve().parent
    return place if os.path.isfile(place) else None


def _in_units(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} bytes"
