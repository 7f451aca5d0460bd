"""Tells the names of standard input, standard output and other streams from those of files."""

import os
import re

StrPath = str | os.PathLike[str]

STDIN, STDOUT = 0, 1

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
