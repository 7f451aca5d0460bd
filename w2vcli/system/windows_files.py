"""The calls of `posix_files.py`, for Windows."""

import errno
import math
import msvcrt
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

from w2vcli.system import win32
from w2vcli.system.streams import StrPath

assert sys.platform == "win32"  # for mypy

_LONGEST_NAME = 255


def open_shared(path: StrPath, flags: int, mode: int = 0o666) -> int:
    """Python's own `open` would keep everyone from renaming or removing the file."""
    access = win32.GENERIC_READ | (win32.GENERIC_WRITE if flags & (os.O_WRONLY | os.O_RDWR) else 0)
    sharing, creation = win32.SHARE_ALL, win32.OPEN_EXISTING
    if flags & os.O_EXCL:
        sharing, creation = sharing & ~win32.SHARE_WRITE, win32.CREATE_NEW
    elif flags & os.O_CREAT:
        creation = win32.OPEN_ALWAYS
    try:
        handle = win32.create_file(path, access, sharing, creation)
    except OSError as error:
        if error.winerror == win32.ERROR_SHARING_VIOLATION:
            raise _in_use(path) from error
        number = errno.EISDIR if os.path.isdir(path) else error.errno or errno.EINVAL
        raise OSError(number, os.strerror(number), path) from error
    return msvcrt.open_osfhandle(handle, flags & os.O_APPEND | os.O_NOINHERIT)


def link_to(path: StrPath, link: StrPath) -> bool:
    """A symbolic link needs a privilege, and a hard one cannot be removed if the file is in use."""
    return False


def is_hidden(path: Path) -> bool:
    """Explorer hides its desktop.ini and Thumbs.db by an attribute."""
    return path.name.startswith(".") or bool(
        path.lstat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
    )


def lock(file: IO[bytes]) -> bool:
    import filelock

    try:
        is_taken = filelock.lock_descriptor(file.fileno(), blocking=False)
    except OSError:
        return False
    if not is_taken:
        raise BlockingIOError
    return True


def move_onto(file: IO[bytes], path: Path, target: Path, aside: Path) -> None:
    """A target that is open cannot be replaced, but it can be renamed, and go when it is closed."""
    import filelock

    # A lock here stops readers too. Without it, a new file is still closed to other writers.
    with suppress(OSError):
        filelock.unlock_descriptor(file.fileno())
    with suppress(PermissionError):
        return os.replace(path, target)
    target.rename(aside)
    try:
        path.rename(target)
    except BaseException:
        aside.rename(target)
        raise
    with suppress(OSError):
        os.close(os.open(aside, os.O_RDONLY | os.O_TEMPORARY))


def check_may_replace(target: Path) -> None:
    if os.path.isreserved(target.name):
        raise OSError(errno.EINVAL, 'Windows forbids that name; avoid < > : " | ? * and devices')
    if len(target.name) > _LONGEST_NAME:
        raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
    if not target.exists():
        return
    try:
        handle = win32.create_file(target, win32.DELETE, win32.SHARE_ALL, win32.OPEN_EXISTING)
    except OSError as error:
        if error.winerror == win32.ERROR_SHARING_VIOLATION:
            raise _in_use(target) from error
        raise
    win32.close_handle(handle)


def copy_permissions(old: Path, new: Path, file: IO[bytes]) -> None:
    with suppress(OSError):  # FAT and some shares have no such lists
        win32.copy_access_list(old, new)


def free_bytes(place: int | StrPath) -> float:
    if isinstance(place, int):  # only a path leads to its disk
        return math.inf
    return shutil.disk_usage(place if os.path.isdir(place) else Path(place).absolute().parent).free


def largest_file_bytes() -> float:
    return math.inf


def _in_use(path: StrPath) -> OSError:
    return OSError(errno.EBUSY, "another program has it open; close it there", path)
