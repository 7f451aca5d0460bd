import bz2
import gzip
import io
import lzma
import os
import random
import threading
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import pytest

from w2vcli.errors import W2VError
from w2vcli.files.inputs import open_input
from w2vcli.files.outputs import open_output

DATA = random.Random(0).randbytes(20_000).hex().encode()


def zstd(data):
    with open_output("scratch.zst") as stream:
        stream.write(data)
    return Path("scratch.zst").read_bytes()


def zipped(data, names=("folder/", "folder/a.txt", "__MACOSX/._a.txt")):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data if name == "folder/a.txt" else b"")
    return stream.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}


@contextmanager
def from_file(data):
    Path("input").write_bytes(data)
    with open_input("input") as source:
        yield source


@contextmanager
def from_pipe(data):
    def trickle():
        with suppress(OSError), open(write_end, "wb", buffering=0) as pipe:
            for part in (data[:1], data[1:3], data[3:]):
                pipe.write(part)

    read_end, write_end = os.pipe()
    writer = threading.Thread(target=trickle)
    writer.start()
    try:
        with open(read_end) as stdin, mock.patch("sys.stdin", stdin), open_input("-") as source:
            yield source
    finally:
        writer.join()


both_sources = pytest.mark.parametrize("opened", [from_file, from_pipe])


@both_sources
@pytest.mark.parametrize(("name", "pack"), [(None, bytes), *PACKERS.items(), ("zip", zipped)])
def test_content_tells_the_compression(opened, name, pack):
    with opened(stored := pack(DATA)) as source:
        assert source.compression == name
        assert source.size == (len(stored) if opened is from_file else None)
        assert source.peek(5) == DATA[:5]
        assert source.read(3) == DATA[:3]
        assert source.peek(30_000) == DATA[3:30_003]
        assert source.readinto(buffer := bytearray(7)) == 7
        assert buffer + source.read() == DATA[3:]
        assert source.read(1) == b""


@pytest.mark.parametrize("pack", PACKERS.values())
def test_joined_streams_are_read_to_the_end(pack):
    with from_file(pack(DATA) + pack(b"more")) as source:
        assert source.read() == DATA + b"more"


@both_sources
@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("zeros", [4, 200_000])
def test_padding_and_empty_streams_hide_nothing(opened, pack, zeros):
    with opened((pack(DATA) + bytes(zeros) + pack(b"")) * 2 + bytes(zeros)) as source:
        assert source.read() == DATA * 2


@pytest.mark.parametrize("pack", [*PACKERS.values(), zipped])
def test_whatever_else_follows_a_stream_is_an_error(pack):
    first, later = pack(DATA), pack(b"more")
    cuts = [later[:kept] for kept in range(1, len(later))]
    foreign = [other(b"more") for other in PACKERS.values() if other is not pack]
    damaged = [bytes([later[0] ^ 1]) + later[1:], bytes(4) + later[4:]]
    for rest in [
        b"\n",
        b"more text",
        bytes(70_000) + b"x",
        zipped(b"more"),
        *cuts,
        *foreign,
        *damaged,
    ]:
        with pytest.raises(W2VError, match="damaged"), from_file(first + rest) as source:
            source.read()


@both_sources
@pytest.mark.parametrize("pack", [*PACKERS.values(), zipped])
@pytest.mark.parametrize("kept", [12, 10_000, -1])
def test_a_cut_stream_is_an_error(opened, pack, kept):
    with pytest.raises(W2VError, match="truncated or damaged"), opened(pack(DATA)[:kept]) as source:
        source.read()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_a_changed_byte_is_an_error(pack):
    data = bytearray(pack(DATA))
    data[5000] ^= 0xFF
    with pytest.raises(W2VError, match=r"input: .* damaged"), from_file(data) as source:
        source.read()


@pytest.mark.parametrize("data", [b"", b"a", b"BZh is a word", b"PK is another"])
def test_short_and_lookalike_inputs_are_plain(data):
    with from_file(data) as source:
        assert (source.compression, source.read()) == (None, data)


@pytest.mark.parametrize(("names", "listed"), [("ab", r"2 files \(a, b\)"), ("", "0 files")])
def test_a_zip_must_hold_one_file(names, listed):
    with pytest.raises(W2VError, match=listed), from_file(zipped(b"", names)):
        pass


@pytest.mark.parametrize(("path", "cause"), [("missing", "No such file"), (".", "Is a directory")])
def test_an_unreadable_path_is_named(path, cause):
    with pytest.raises(W2VError, match=f"cannot read {path}: {cause}"), open_input(path):
        pass


def test_standard_input_is_read_and_left_open(monkeypatch):
    Path("input").write_bytes(gzip.compress(DATA))
    with open("input") as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        with open_input("-") as source:
            assert (source.name, source.read()) == ("standard input", DATA)
            assert source.stored_position() == source.size
        assert not stdin.closed


def test_a_closed_standard_input_is_named(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)  # as after `<&-`
    with pytest.raises(W2VError, match="standard input: it is closed"), open_input("-"):
        pass


def test_a_workbook_is_named_for_what_it_is():
    with zipfile.ZipFile("book.xlsx", "w") as book:
        for name in ("[Content_Types].xml", "xl/workbook.xml"):
            book.writestr(name, "")
    with pytest.raises(W2VError, match="save its sheet as CSV"), open_input("book.xlsx"):
        pass
