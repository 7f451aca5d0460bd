"""Writes outputs whole or not at all."""

import errno
import fcntl
import os
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import StrPath, input_name

COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst")

# Names for descriptors that the shell has already opened, perhaps onto a file with `>>`.
_DESCRIPTOR_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None] = ()) -> None:
    """Fails now if an output could not be written later, or would destroy an input."""
    read = {_identity(path, stream=0): path for path in inputs if path is not None}
    written = set()
    for path in outputs:
        if path is None:
            continue
        identity = _identity(path, stream=1)
        if identity in written:
            raise UsageError(f"{output_name(path)} is given for two outputs; choose another name")
        written.add(identity)
        if identity in read:
            raise UsageError(
                f"{output_name(path)} is the same file as the input "
                f"{input_name(read[identity])}; choose another output"
            )
        with _naming_failures(path):
            _check_writable(path)


@contextmanager
def open_output(path: StrPath) -> Iterator[IO[bytes]]:
    """A stream to `path`, or to stdout for `-`, compressed if the ending says so.

    A regular file is replaced only when the block ends without an error.
    """
    with _naming_failures(path), _open_stored(path) as stored:
        ending = Path(path).suffix.lower()
        if ending in COMPRESSED_ENDINGS:
            from xopen import xopen

            with xopen(stored, "wb", format=ending[1:], threads=0) as compressed:
                yield compressed
        else:
            yield stored


@contextmanager
def _open_stored(path: StrPath) -> Iterator[IO[bytes]]:
    if os.fspath(path) == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_stream(path):
        with open(path, "ab") as stream:
            yield stream
    else:
        target = Path(os.path.realpath(path))
        with _partial_file(target) as (partial, file):
            with suppress(FileNotFoundError):
                _copy_permissions(target.stat(), file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
            os.replace(partial, target)


@contextmanager
def _partial_file(target: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    """A new file beside `target`, locked while this process lives and removed on leaving.

    An unlocked one was left by a killed run, so the next run removes it.
    """
    prefix = f".w2v-{zlib.crc32(os.fsencode(target.name)):08x}-"
    for leftover in target.parent.glob(f"{prefix}*.partial"):
        with suppress(OSError), open(leftover, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            leftover.unlink()
    while True:
        partial = target.with_name(f"{prefix}{os.urandom(6).hex()}.partial")
        try:
            with open(partial, "xb") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                if partial.exists():  # else another run swept it away before it was locked
                    yield partial, file
                    return
        finally:
            partial.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, descriptor: int) -> None:
    """Whoever could read the old file can read the new one, and nobody else."""
    for owner, group in ((old.st_uid, -1), (-1, old.st_gid)):
        with suppress(OSError):  # only root may give a file away
            os.fchown(descriptor, owner, group)
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


def _check_writable(path: StrPath) -> None:
    if os.fspath(path) == "-":
        return
    if os.path.isdir(path) or os.fspath(path).endswith(os.sep) or not os.fspath(path):
        raise OSError(errno.EISDIR, "it names a folder, not a file")
    with suppress(FileNotFoundError):
        os.stat(path)  # a name too long, or a loop of links
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    if not is_stream(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise OSError(errno.ENOENT, f"the folder {target.parent} does not exist")
        with _partial_file(target):
            pass


def is_stream(path: StrPath) -> bool:
    """Whether it is written through, where a regular file is replaced."""
    if os.fspath(path) == "-":
        return True
    return os.path.exists(path) and (
        not os.path.isfile(path) or os.path.abspath(path).startswith(_DESCRIPTOR_PATHS)
    )


def _identity(path: StrPath, stream: int) -> Any:
    """Equal for two names of one file; `stream` is the descriptor that `-` stands for."""
    is_standard = os.fspath(path) == "-"
    with suppress(OSError):
        status = os.stat(stream if is_standard else path)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
        if not is_standard:
            return object()  # devices and FIFOs hold nothing to destroy
    return stream if is_standard else os.path.realpath(path)


def output_name(path: StrPath) -> str:
    return "standard output" if os.fspath(path) == "-" else os.fspath(path)


@contextmanager
def _naming_failures(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise W2VError(f"cannot write {output_name(path)}: {error.strerror or error}") from error
