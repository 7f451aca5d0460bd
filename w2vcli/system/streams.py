"""Standard input, standard output and other streams, and how their names differ from files'."""

import errno
import io
import os
import re
import stat
import sys
from typing import Any

StrPath = str | os.PathLike[str]

STDIN, STDOUT = 0, 1
END_OF_INPUT = "Ctrl-Z" if sys.platform == "win32" else "Ctrl-D"  # as typed at a terminal

_OWN_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,9})")
_MOST_LINKS = 40  # as many as Linux follows


def is_stdin(path: StrPath | None) -> bool:
    """Whether reading `path` reads standard input, as `-` and `/dev/stdin` do."""
    return path is not None and descriptor_named(path, dash=STDIN) == STDIN


def is_stdout(path: StrPath | None) -> bool:
    return path is not None and descriptor_named(path, dash=STDOUT) == STDOUT


def is_stored_file(path: StrPath) -> bool:
    """Whether the input `path` is a file that any process can open, and read from its start."""
    if is_stdin(path) or not os.path.isfile(path):
        return False
    # On macOS, all who open a descriptor's name share one position in the file.
    return not os.path.realpath(path).startswith("/dev/fd/")


def is_stream(path: StrPath) -> bool:
    """Whether the output `path` is a device, a FIFO or an open descriptor, and so not replaced."""
    if (descriptor := descriptor_named(path, dash=STDOUT)) is not None:
        return is_open(descriptor)  # perhaps onto a file, with `>>`
    is_of_a_process = os.path.abspath(path).startswith("/proc/")
    return os.path.exists(path) and (is_of_a_process or not os.path.isfile(path))


def descriptor_or_path(path: StrPath, dash: int) -> int | StrPath:
    """What to ask about the file: macOS answers for `/dev/fd/1` as if it lay on a full /dev."""
    descriptor = descriptor_named(path, dash)
    return path if descriptor is None else descriptor


def descriptor_named(path: StrPath, dash: int) -> int | None:
    """The descriptor of this process that `path` leads to, if any. `-` stands for `dash`."""
    name = os.fspath(path)
    if name == "-":
        return dash
    for _ in range(_MOST_LINKS):  # /dev/stdin and its like are links
        if match := _OWN_DESCRIPTOR.fullmatch(os.path.normpath(name)):
            return int(match[1])
        if not os.path.islink(name):
            break
        name = os.path.join(os.path.dirname(name), os.readlink(name))
    return None


def is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True


def raw_stream(place: int | StrPath, mode: str) -> io.RawIOBase:
    """A device, a pipe or a descriptor, with no buffer. A descriptor stays open when it is closed.

    A terminal takes UTF-8, whatever its code page.
    """
    closefd = not isinstance(place, int)
    stream: io.RawIOBase = open(place, f"{mode}b", buffering=0, closefd=closefd)  # type: ignore[assignment]  # noqa: SIM115
    if sys.platform == "win32" and isinstance(stream, io.FileIO):  # a console has another class
        return _NoConsole(stream)
    return stream


class _NoConsole(io.FileIO):
    """Windows calls NUL a terminal, and a closed pipe an invalid argument."""

    def __init__(self, stream: io.FileIO) -> None:
        super().__init__(stream.fileno(), stream.mode, closefd=False)
        self._owner = stream

    def close(self) -> None:
        super().close()
        self._owner.close()

    def isatty(self) -> bool:
        return False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(self.fileno()).st_mode):
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise
