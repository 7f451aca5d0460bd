"""Locks that end with their process, however it ends."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from w2vcli.system.files import lock, open_shared


def hidden_prefix(target: Path) -> str:
    """The start of the names of `target`'s lock and partial files.

    It holds a hash of the name, since the name itself may be as long as the file system allows.
    """
    return f".w2v-{zlib.crc32(os.fsencode(target.name)):08x}"


def still_names(path: Path, status: os.stat_result) -> bool:
    """Whether `path` is still the file that had this status."""
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), status)
    return False


@contextmanager
def claimed(target: Path) -> Iterator[None]:
    """Reserves `target` for this process, or raises BlockingIOError if another has reserved it.

    The lock is on a file beside it, because each write replaces `target` itself.
    """
    path = target.with_name(f"{hidden_prefix(target)}.lock")
    while True:
        # NFS locks only what is open for writing, but another user's leftover may be read-only.
        is_read_only = path.exists() and not os.access(path, os.W_OK)
        with open(path, "rb" if is_read_only else "ab", opener=open_shared) as file:
            lock(file)
            # The last holder may have removed the file since it was opened. If so, try again.
            if still_names(path, os.fstat(file.fileno())):
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return
