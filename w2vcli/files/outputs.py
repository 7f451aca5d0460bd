"""Writes outputs whole or not at all."""

import codecs
import errno
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.files.replacing import check_replaceable, ignores_case, replacing
from w2vcli.system.streams import (
    STDIN,
    STDOUT,
    descriptor_or_path,
    is_stdout,
    is_stream,
    raw_stream,
)
from w2vcli.words.printable import printable

COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst")


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None] = ()) -> None:
    """Fails now if an output could not be written later, or would destroy an input."""
    read = {_identity(path, dash=STDIN): path for path in inputs if path is not None}
    written = set()
    for path in outputs:
        if path is None:
            continue
        identity = _identity(path, dash=STDOUT)
        if identity in read:
            raise UsageError(
                f"{output_name(path)} is the same file as the input "
                f"{input_name(read[identity])}; choose another output"
            )
        with _naming_failures(path):
            _check_writable(path)
            if isinstance(identity, str) and ignores_case(Path(identity)):  # a new file's name
                identity = identity.casefold()
        if identity in written:
            raise UsageError(f"{output_name(path)} is given for two outputs; choose another name")
        written.add(identity)


@contextmanager
def open_output(path: StrPath, threads: int | None = None) -> Iterator[IO[bytes]]:
    """A stream to `path`, or to stdout for `-`, compressed if the ending says so.

    A regular file is replaced only when the block ends without an error. `threads` do the
    compressing; by default, one for each usable CPU.
    """
    with _naming_failures(path), _open_stored(path) as stored:
        ending = Path(path).suffix.lower()
        if ending in COMPRESSED_ENDINGS:
            from w2vcli.files.compressing import compressing

            with compressing(stored, ending, threads) as compressed:
                yield compressed
        elif stored.isatty():
            with _EscapingWriter(stored) as escaping:
                yield cast(IO[bytes], escaping)
        else:
            yield stored


@contextmanager
def _open_stored(path: StrPath) -> Iterator[IO[bytes]]:
    if is_stdout(path):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_stream(path):
        with io.BufferedWriter(raw_stream(path, "a")) as stream:
            yield stream
    else:
        with replacing(Path(os.path.realpath(path))) as file:
            yield file


class _EscapingWriter(io.RawIOBase):
    """Writes to a terminal, escaping invalid bytes and all control codes but tab and newline."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        data = bytes(data)
        self._show(self._decoder.decode(data))
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._show(self._decoder.decode(b"", final=True))

    def _show(self, text: str) -> None:
        escaped = re.sub(r"[^\t\n]+", lambda field: printable(field[0]), text)
        self._terminal.write(escaped.encode())
        self._terminal.flush()


def _check_writable(path: StrPath) -> None:
    if is_stdout(path):
        with suppress(io.UnsupportedOperation):  # a program may have replaced it
            os.write(sys.stdout.fileno(), b"")  # fails if it is closed
        return
    if os.path.isdir(path) or os.fspath(path).endswith((os.sep, "/")) or not os.fspath(path):
        raise OSError(errno.EISDIR, "it names a folder, not a file")
    with suppress(FileNotFoundError):
        os.stat(path)  # fails for a name that is too long, or a loop of links
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    if not is_stream(path):
        check_replaceable(Path(os.path.realpath(path)))


def _identity(path: StrPath, dash: int) -> Any:
    """Equal for two names of one file; `dash` is the descriptor that `-` stands for."""
    place = descriptor_or_path(path, dash)
    with suppress(OSError):
        status = os.stat(place)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
        if place != dash:
            return object()  # devices and FIFOs hold nothing to destroy
    return place if isinstance(place, int) else os.path.realpath(path)


def output_name(path: StrPath) -> str:
    return "standard output" if is_stdout(path) else os.fspath(path)


@contextmanager
def _naming_failures(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise W2VError(f"cannot write {output_name(path)}: {error.strerror or error}") from error
