"""Reading, locking, permissions and disk space, where Python has no portable call."""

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


def read_at(descriptor: int, offset: int, size: int) -> bytes:
    """Leaves the file's position alone, so threads may call this at once."""
    return os.pread(descriptor, size, offset)


def link_to(path: StrPath, link: StrPath) -> None:
    """Gives a file a second name, on any disk."""
    os.symlink(os.path.realpath(path), link)


def sync(file: IO[bytes]) -> None:
    """Waits until all that was written is on the disk."""
    file.flush()
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):  # it has no fsync
            raise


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


def copy_permissions(old: os.stat_result, file: IO[bytes]) -> None:
    """Whoever could read the old file can read the new one, and nobody else."""
    for owner, group in ((old.st_uid, -1), (-1, old.st_gid)):
        with suppress(OSError):  # only root may change a file's owner
            os.fchown(file.fileno(), owner, group)
    # Some mounts refuse this. The file then keeps the old mode less the umask, which is safe.
    with suppress(OSError):
        os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))


def make_runnable(file: IO[bytes]) -> None:
    """Lets whoever may read the file run it."""
    mode = os.fstat(file.fileno()).st_mode
    runnable = mode | (mode & 0o444) >> 2
    if runnable != mode:  # a mount that refuses fchmod often makes every file runnable
        os.fchmod(file.fileno(), runnable)


def is_reserved_to_owner(path: Path) -> bool:
    """Whether its folder keeps this user from replacing another's file, as /tmp does."""
    folder = path.parent.stat()
    owners = (0, folder.st_uid, path.stat().st_uid)
    return bool(folder.st_mode & stat.S_ISVTX) and os.geteuid() not in owners


def is_mount_point(path: Path) -> bool:
    """`os.path.ismount` misses a bind mount from the same disk."""
    # Each line's fifth field is a mount point, with white space and backslashes in octal.
    escaped = re.sub(rb"[ \t\n\\]", lambda match: b"\\%03o" % ord(match[0]), os.fsencode(path))
    with suppress(OSError):
        mounts = MOUNTS.read_bytes().split(b"\n")[:-1]
        return any(mount.split(b" ")[4] == escaped for mount in mounts)
    return False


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
