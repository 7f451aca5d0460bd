"""Opening, locking, replacing, permissions and disk space, where Python has no portable call.

`posix_files.py` says what each call promises, and `windows_files.py` keeps the same promises.
"""

import errno
import io
import os
import sys
from collections.abc import Buffer
from contextlib import suppress
from typing import IO

from w2vcli.system._files import read_at, write_at

if sys.platform == "win32":
    from w2vcli.system import windows_files as _own
else:
    from w2vcli.system import posix_files as _own

__all__ = ["read_at", "write_at"]

check_may_replace = _own.check_may_replace
copy_permissions = _own.copy_permissions
free_bytes = _own.free_bytes
is_hidden = _own.is_hidden
largest_file_bytes = _own.largest_file_bytes
link_to = _own.link_to
lock = _own.lock
move_onto = _own.move_onto
open_shared = _own.open_shared

_WRITE_BEHIND_BYTES = 32 << 20


class WriteBehindFile(io.FileIO):
    """Sends bytes on to the disk as they come, so that `sync` has little left to wait for."""

    _waiting = 0  # bytes

    def write(self, data: Buffer, /) -> int:
        written = super().write(data)
        self._waiting += written
        if sys.platform == "linux" and self._waiting >= _WRITE_BEHIND_BYTES:
            with suppress(OSError):  # pages that are not yet written stay in the cache
                start = max(self.tell() - self._waiting, 0)
                os.posix_fadvise(self.fileno(), start, self._waiting, os.POSIX_FADV_DONTNEED)
            self._waiting = 0
        return written


def sync(file: IO[bytes]) -> None:
    """Waits until all that was written is on the disk."""
    file.flush()
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):  # it has no fsync
            raise


def make_runnable(file: IO[bytes]) -> None:
    """Lets whoever may read the file run it."""
    mode = os.fstat(file.fileno()).st_mode
    runnable = mode | (mode & 0o444) >> 2
    if runnable != mode:  # a mount that refuses fchmod often makes every file runnable
        os.fchmod(file.fileno(), runnable)
