"""Replaces a regular file in one step, on whatever file system it lies."""

import errno
import functools
import io
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from w2vcli.files.locks import hidden_prefix
from w2vcli.system.files import (
    WriteBehindFile,
    check_may_replace,
    copy_permissions,
    lock,
    move_onto,
    open_shared,
    sync,
)

# On a file system without locks, a partial file untouched for this long counts as abandoned.
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `target` if the block ends without an error."""
    with _partial_file(target) as (partial, file):
        yield file
        sync(file)
        move_onto(file, partial, target, aside=_partial_name(target))


def check_replaceable(target: Path) -> None:
    """Rehearses `replacing`, and raises the OSError that it would meet."""
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, f"the folder {target.parent} does not exist")
    check_may_replace(target)
    with _partial_file(target) as (stand_in, _), _partial_file(target) as (partial, file):
        file.write(b"\0")
        file.flush()
        move_onto(file, partial, stand_in, aside=_partial_name(target))


def ignores_case(target: Path) -> bool:
    """Whether the folder of `target` takes names that differ only in case for one, as on a Mac."""
    with _partial_file(target) as (partial, _):
        return partial.with_name(partial.name.upper()).exists()


@contextmanager
def _partial_file(target: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    """A new file beside `target`, locked while this process lives and removed on leaving."""
    _remove_leftovers(target)
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666
    opener = functools.partial(open_shared, mode=mode)
    while True:
        partial = _partial_name(target)
        try:
            raw = WriteBehindFile(partial, "x", opener=opener)
            with io.BufferedWriter(raw) as file:
                try:
                    lock(file)
                except BlockingIOError:  # another run has taken it for a leftover
                    continue
                if partial.exists():  # such a run may also have removed it before the lock
                    with suppress(FileNotFoundError):  # the target is new
                        copy_permissions(target, partial, file)
                    yield partial, file
                    return
        finally:
            partial.unlink(missing_ok=True)


def _partial_name(target: Path) -> Path:
    return target.with_name(f"{hidden_prefix(target)}-{os.urandom(6).hex()}.partial")


def _remove_leftovers(target: Path) -> None:
    """A partial file that nobody has locked was left by a killed run."""
    for leftover in target.parent.glob(f"{hidden_prefix(target)}-*.partial"):
        with suppress(OSError), open(leftover, "r+b", opener=open_shared) as file:
            if lock(file) or time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                leftover.unlink()
