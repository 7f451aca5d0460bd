"""Opens a file or stdin for reading, undoing any compression that its first bytes show."""

import io
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any

from w2vcli.errors import W2VError
from w2vcli.system.files import open_shared
from w2vcli.system.streams import StrPath as StrPath
from w2vcli.system.streams import is_stdin

if TYPE_CHECKING:
    from zipfile import ZipFile

_SIGNATURES = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK(\x03\x04|\x05\x06)",
}
_SIGNATURE_BYTES = 10
_ZIP_END_BYTES = 22  # the record that ends an archive, before its comment
_MAX_ZIP_COMMENT_BYTES = 1 << 16


def input_name(path: StrPath) -> str:
    """What messages call this input."""
    return "standard input" if is_stdin(path) else os.fspath(path)


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:100]


def _compression_of(head: bytes) -> str | None:
    for compression, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return compression
    return None


class Input(io.RawIOBase):
    """An input's plain bytes. Any failure to read is a `W2VError` that names it.

    `read(n)` returns fewer than n bytes only at the end.
    """

    def __init__(self, name: str, file: IO[bytes], cleanup: ExitStack) -> None:
        self.name = name
        self.compression: str | None = None
        self._file = file  # the bytes as they are stored
        self._stream = file  # the same, decompressed if need be
        self._ahead = b""  # what `peek` has read and `read` has not yet returned
        status = os.fstat(file.fileno())
        # Bytes on disk; None for a pipe or a device.
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
        head = self.peek(_SIGNATURE_BYTES)
        self.compression = _compression_of(head)
        if self.compression:
            with self._naming_failures():
                self._stream = cleanup.enter_context(self._decompress(head, cleanup))
            self._ahead = b""

    def stored_position(self) -> int:
        """How many of the bytes on disk have been read, for progress against `size`."""
        return self._file.tell()

    def fileno(self) -> int:
        """The stored file, which can be mapped if it has a `size` and no `compression`."""
        return self._file.fileno()

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, left to be read again."""
        head = self.read(size)
        self._ahead = head + self._ahead
        return head

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(1 << 20), b""))
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        with self._naming_failures():
            while len(data) < size and (more := self._stream.read(size - len(data))):
                data += more
        return data

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def _decompress(self, head: bytes, cleanup: ExitStack) -> Any:
        stored: Any = io.BufferedReader(_Replay(head, self._file))
        if self.compression == "zip":
            return self._only_member(stored, cleanup)
        if self.compression in ("bz2", "xz"):
            from w2vcli.files.streams import JoinedStreams

            return JoinedStreams(stored, self.compression)
        from xopen import xopen

        # threads=0 keeps the work in this process, where a truncated stream always raises.
        return xopen(stored, "rb", format=self.compression, threads=0)

    def _only_member(self, stored: IO[bytes], cleanup: ExitStack) -> IO[bytes]:
        import shutil
        import tempfile
        import zipfile

        seekable = self._file
        if self.size is None:  # a zip's index is at its end
            seekable = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(stored, seekable)
        archive = cleanup.enter_context(zipfile.ZipFile(seekable))
        if not _is_whole_file(archive, seekable):
            raise W2VError(
                f"{self.name} holds more than its zip archive, as when files are joined or "
                "damaged; give each archive as a file of its own"
            )
        # macOS's Finder adds the __MACOSX entries to every zip that it makes.
        members = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX/", n)]
        if "xl/workbook.xml" in members:
            raise W2VError(f"{self.name} is an Excel workbook; save its sheet as CSV")
        if len(members) != 1:
            listed = ", ".join(members[:10]) + (", ..." if len(members) > 10 else "")
            raise W2VError(
                f"{self.name} is a zip of {len(members)} files ({listed}), not of one; "
                "unpack the one you want, or pipe it in with `unzip -p`"
            )
        return archive.open(members[0])

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except W2VError, MemoryError:
            raise
        except Exception as error:  # each decompressor has exception types of its own
            if isinstance(error, OSError) and error.errno:
                raise W2VError(f"cannot read {self.name}: {error.strerror}") from error
            raise W2VError(
                f"{self.name}: its {self.compression} data is truncated or damaged ({error}); "
                "get a whole copy"
            ) from error


def _is_whole_file(archive: ZipFile, file: IO[bytes]) -> bool:
    """`ZipFile` takes the last archive in a file, and ignores what lies before and after it."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _ZIP_END_BYTES - _MAX_ZIP_COMMENT_BYTES))
    tail = file.read()
    end = tail.rfind(b"PK\5\6") + _ZIP_END_BYTES + len(archive.comment)
    start = min((member.header_offset for member in archive.infolist()), default=0)
    return start == 0 and not tail[end:].strip(b"\0")


class _Replay(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _open_file(path: StrPath) -> IO[bytes]:
    return open(path, "rb", opener=open_shared)


@contextmanager
def open_input(path: StrPath) -> Iterator[Input]:
    """Opens `path`, or stdin for `-`."""
    name = input_name(path)
    with ExitStack() as cleanup:
        is_standard = is_stdin(path)
        if is_standard and sys.stdin is None:
            raise W2VError(f"cannot read {name}: it is closed")
        try:
            file = sys.stdin.buffer if is_standard else cleanup.enter_context(_open_file(path))
        except OSError as error:
            raise W2VError(f"cannot read {name}: {error.strerror}") from error
        yield Input(name, file, cleanup)
