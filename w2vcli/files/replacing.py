"""Replaces a regular file in one step, on whatever file system it lies."""

import errno
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from w2vcli.files.locks import hidden_prefix, lock

MOUNTS = Path("/proc/self/mountinfo")
# On a file system without locks, a partial file untouched for this long counts as abandoned.
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `target` if the block ends without an error."""
    with _partial_file(target) as (partial, file):
        yield file
        file.flush()
        _sync(file)
        os.replace(partial, target)


def check_replaceable(target: Path) -> None:
    """Rehearses `replacing`, and raises the OSError that it would meet."""
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, f"the folder {target.parent} does not exist")
    if target.exists():
        if _is_mount_point(target):
            raise OSError(
                errno.EBUSY, "a file mounted by itself cannot be replaced; mount its folder instead"
            )
        folder = target.parent.stat()
        owners = (0, folder.st_uid, target.stat().st_uid)
        if folder.st_mode & stat.S_ISVTX and os.geteuid() not in owners:
            raise OSError(errno.EPERM, "in this folder only its owner may replace it")
    with _partial_file(target) as (stand_in, _), _partial_file(target) as (partial, file):
        file.write(b"\0")
        file.flush()
        os.replace(partial, stand_in)


def ignores_case(target: Path) -> bool:
    """Whether the folder of `target` takes names that differ only in case for one, as on a Mac."""
    with _partial_file(target) as (partial, _):
        return partial.with_name(partial.name.upper()).exists()


@contextmanager
def _partial_file(target: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    """A new file beside `target`, locked while this process lives and removed on leaving."""
    _remove_leftovers(target)
    old = target.stat() if target.exists() else None
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    while True:
        partial = target.with_name(f"{hidden_prefix(target)}-{os.urandom(6).hex()}.partial")
        try:
            with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                try:
                    lock(file)
                except BlockingIOError:  # another run has taken it for a leftover
                    continue
                if partial.exists():  # such a run may also have removed it before the lock
                    if old:
                        _copy_permissions(old, file.fileno())
                    yield partial, file
                    return
        finally:
            partial.unlink(missing_ok=True)


def _remove_leftovers(target: Path) -> None:
    """A partial file that nobody has locked was left by a killed run."""
    for leftover in target.parent.glob(f"{hidden_prefix(target)}-*.partial"):
        with suppress(OSError), open(leftover, "r+b") as file:
            if lock(file) or time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                leftover.unlink()


def _copy_permissions(old: os.stat_result, descriptor: int) -> None:
    """Whoever could read the old file can read the new one, and nobody else."""
    for owner, group in ((old.st_uid, -1), (-1, old.st_gid)):
        with suppress(OSError):  # only root may change a file's owner
            os.fchown(descriptor, owner, group)
    # Some mounts refuse this. The file then keeps the old mode less the umask, which is safe.
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


def _sync(file: IO[bytes]) -> None:
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):  # it has no fsync
            raise


def _is_mount_point(path: Path) -> bool:
    """`os.path.ismount` misses a bind mount from the same disk."""
    # Each line's fifth field is a mount point, with white space and backslashes in octal.
    escaped = re.sub(rb"[ \t\n\\]", lambda match: b"\\%03o" % ord(match[0]), os.fsencode(path))
    with suppress(OSError):
        mounts = MOUNTS.read_bytes().split(b"\n")[:-1]
        return any(mount.split(b" ")[4] == escaped for mount in mounts)
    return False
