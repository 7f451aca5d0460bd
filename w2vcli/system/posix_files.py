"""The calls that `files.py` offers, for Linux and macOS."""

import errno
import fcntl
import math
import os
import re
import resource
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO

from w2vcli.system.streams import StrPath

MOUNTS = Path("/proc/self/mountinfo")


def open_shared(path: StrPath, flags: int, mode: int = 0o666) -> int:
    """An opener for `open`. The file may be renamed, replaced or removed while it is open."""
    return os.open(path, flags, mode)


def link_to(path: StrPath, link: StrPath) -> bool:
    """Gives a file a second name, on any disk, or returns False if the system cannot."""
    os.symlink(os.path.realpath(path), link)
    return True


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".")


def lock(file: IO[bytes]) -> bool:
    """Takes the file's lock until it is closed, or returns False on a file system without locks.

    Raises BlockingIOError if another process holds it.
    """
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        return False
    return True


def move_onto(file: IO[bytes], path: Path, target: Path, aside: Path) -> None:
    """Renames the open and locked `file` from `path` to `target`, whose readers keep the old one.

    The old file may be left as `aside` until they are done.
    """
    os.replace(path, target)


def check_may_replace(target: Path) -> None:
    """Raises what `move_onto` would meet with this target, but not with another in its folder."""
    if not target.exists():
        return
    if _is_mount_point(target):
        raise OSError(
            errno.EBUSY, "a file mounted by itself cannot be replaced; mount its folder instead"
        )
    if _is_reserved_to_owner(target):
        raise OSError(errno.EPERM, "in this folder only its owner may replace it")


def copy_permissions(old: Path, new: Path, file: IO[bytes]) -> None:
    """Whoever could read `old` can read `new`, which is open as `file`, and nobody else."""
    status = old.stat()
    for owner, group in ((status.st_uid, -1), (-1, status.st_gid)):
        with suppress(OSError):  # only root may change a file's owner
            os.fchown(file.fileno(), owner, group)
    # Some mounts refuse this. The file then keeps the old mode less the umask, which is safe.
    with suppress(OSError):
        os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))


def free_bytes(place: int | StrPath) -> float:
    """What this user may still write to the disk of a path or a descriptor."""
    disk = os.statvfs(place)
    if not disk.f_blocks:  # some mounts do not say
        return math.inf
    return disk.f_frsize * (disk.f_bfree if os.geteuid() == 0 else disk.f_bavail)


def largest_file_bytes() -> float:
    """The limit that `ulimit -f` sets."""
    limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    return math.inf if limit == resource.RLIM_INFINITY else limit


def _is_reserved_to_owner(path: Path) -> bool:
    """Whether its folder keeps this user from replacing another's file, as /tmp does."""
    folder = path.parent.stat()
    owners = (0, folder.st_uid, path.stat().st_uid)
    return bool(folder.st_mode & stat.S_ISVTX) and os.geteuid() not in owners


def _is_mount_point(path: Path) -> bool:
    """`os.path.ismount` misses a bind mount from the same disk."""
    # Each line's fifth field is a mount point, with white space and backslashes in octal.
    escaped = re.sub(rb"[ \t\n\\]", lambda match: b"\\%03o" % ord(match[0]), os.fsencode(path))
    with suppress(OSError):
        mounts = MOUNTS.read_bytes().split(b"\n")[:-1]
        return any(mount.split(b" ")[4] == escaped for mount in mounts)
    return False
