"""Locks that end with their process, however it ends."""

import fcntl
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


def hidden_prefix(target: Path) -> str:
    """How the names of the working files beside `target` start, however long its own name is."""
    return f".w2v-{zlib.crc32(os.fsencode(target.name)):08x}"


def lock(file: IO[bytes]) -> bool:
    """False on a file system without locks. Raises BlockingIOError if another has the lock."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        return False
    return True


def still_names(path: Path, status: os.stat_result) -> bool:
    """Whether `path` is still the file that had this status."""
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), status)
    return False


@contextmanager
def claimed(target: Path) -> Iterator[None]:
    """Raises BlockingIOError if another process is in such a block for `target`.

    The lock is on a file beside it, because each write replaces `target` itself.
    """
    path = target.with_name(f"{hidden_prefix(target)}.lock")
    while True:
        # NFS locks only what is open for writing, but another user's leftover may be read-only.
        is_read_only = path.exists() and not os.access(path, os.W_OK)
        with open(path, "rb" if is_read_only else "ab") as file:
            lock(file)
            if still_names(path, os.fstat(file.fileno())):  # else its last holder just removed it
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return
