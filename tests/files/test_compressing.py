"""Outputs that are compressed in pieces, on threads."""

import bz2
import gzip
import io
import lzma
import random
import shutil
import subprocess
import threading
import zlib
from compression import zstd

import numpy as np
import pytest

import w2vcli
from tests.gensim_bridge import KeyedVectors
from w2vcli.files import compressing as module
from w2vcli.files.compressing import compressing
from w2vcli.files.inputs import open_input
from w2vcli.files.outputs import COMPRESSED_ENDINGS, open_output

PIECE = 1000
LIBRARIES = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
PROGRAMS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd"}
DATA = bytes(random.Random(0).choices(b"abc \n", k=7 * PIECE + 1))


@pytest.fixture(params=COMPRESSED_ENDINGS)
def ending(request, monkeypatch):
    sizes = module._SIZES[request.param]._replace(piece=PIECE)
    monkeypatch.setitem(module._SIZES, request.param, sizes)
    monkeypatch.setattr(module, "_STEP_BYTES", 300)
    return request.param


def compressed(data, ending, threads, step=10**6):
    stored = io.BytesIO()
    with compressing(stored, ending, threads) as stream:
        for start in range(0, len(data), step):
            stream.write(data[start : start + step])
    return stored.getvalue()


@pytest.mark.parametrize("size", [0, 1, PIECE, PIECE + 1, 2 * PIECE, len(DATA)])
def test_the_bytes_depend_on_the_data_alone(ending, size):
    alone = compressed(DATA[:size], ending, 1)
    assert alone
    assert LIBRARIES[ending].decompress(alone) == DATA[:size]
    assert compressed(DATA[:size], ending, 3, step=333) == alone


def test_the_formats_own_program_reads_every_piece(ending):
    if not shutil.which(PROGRAMS[ending]):
        pytest.skip(f"needs {PROGRAMS[ending]}")
    stored = compressed(DATA, ending, 2)
    assert subprocess.check_output([PROGRAMS[ending], "-dc"], input=stored) == DATA


def test_gensim_and_w2v_read_every_piece(ending, tmp_path):
    matrix = np.random.default_rng(0).random((100, 10), np.float32)
    path = str(tmp_path / f"v.bin{ending}")
    w2vcli.Vectors([f"w{row}" for row in range(100)], matrix).save(path)
    assert (w2vcli.load(path).matrix == matrix).all()
    assert (KeyedVectors.load_word2vec_format(path, binary=True).vectors == matrix).all()


def test_a_flush_loses_nothing(ending, tmp_path):
    with open_output(tmp_path / f"a{ending}", threads=2) as stream:
        for part in (DATA[:10], b"", DATA[10:2500], DATA[2500:]):
            stream.write(part)
            stream.flush()
    with open_input(tmp_path / f"a{ending}") as file:
        assert file.read() == DATA


def test_a_failure_leaves_no_thread_and_nothing_that_seems_whole(ending):
    stored, threads = io.BytesIO(), threading.active_count()
    with pytest.raises(KeyboardInterrupt), compressing(stored, ending, 2) as stream:
        stream.write(DATA)
        stream.flush()
        raise KeyboardInterrupt
    assert threading.active_count() == threads
    with pytest.raises(EOFError):
        LIBRARIES[ending].open(io.BytesIO(stored.getvalue())).read()


@pytest.mark.parametrize(
    ("ending", "decompressor"),
    [(".gz", lambda: zlib.decompressobj(wbits=31)), (".zst", zstd.ZstdDecompressor)],
)
def test_a_reader_that_stops_at_the_first_member_or_frame_gets_all(ending, decompressor):
    data = np.random.default_rng(0).integers(97, 101, 10 << 20, np.uint8).tobytes()
    stored, reader = compressed(data, ending, 3, step=999_999), decompressor()
    assert reader.decompress(stored) == data
    assert reader.eof and not reader.unused_data
    assert compressed(data, ending, 1) == stored


@pytest.mark.parametrize("ending", [".gz", ".bz2", ".xz"], indirect=True)
def test_only_a_few_pieces_wait_in_memory(ending):
    stored = io.BytesIO()
    with compressing(stored, ending, 2) as stream:
        stream.write(DATA)
        assert stored.tell() >= len(compressed(DATA[: 4 * PIECE], ending, 1))
