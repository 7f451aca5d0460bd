"""A mapped file that changes under its reader."""

import gc
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import W2V
from tests.systems import needs_dev_fd, windows_lacks
from tests.vectors.samples import random_vectors
from tests.vectors.test_subwords import WORDS, trained_model
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.formats.tensors import write_tensors

needs_shrinking = windows_lacks("a way to shrink a mapped file")
all_formats = pytest.mark.parametrize("format", ["binary", "safetensors", "float16", "fasttext"])


def save(path, format, seed=0):
    matrix = random_vectors(len(WORDS), 3000, seed)[1]
    if format == "fasttext":
        trained_model(1000 + seed).save(path)
    elif format == "float16":
        words = np.frombuffer("".join(word + "\n" for word in WORDS).encode(), np.uint8)
        with open(path, "wb") as file:
            write_tensors(file, {"weight": matrix.astype(np.float16), "words": words}, {})
    else:
        Vectors(WORDS, matrix).save(path, format)


def write_in_place():
    with open("v", "r+b") as file:
        file.write(Path("new").read_bytes())


def copy_keeping_the_time():
    status = os.stat("v")
    shutil.copyfile("new", "v")
    os.utime("v", ns=(status.st_atime_ns, status.st_mtime_ns))


@all_formats
@pytest.mark.parametrize(
    "change",
    [
        write_in_place,
        pytest.param(lambda: shutil.copy("new", "v"), marks=needs_shrinking),
        pytest.param(copy_keeping_the_time, marks=needs_shrinking),
        pytest.param(lambda: os.truncate("v", 0), marks=needs_shrinking),
    ],
)
def test_every_use_of_an_overwritten_file_fails(format, change):
    save("v", format)
    save("new", format, seed=1)
    vectors = load_vectors("v")
    for _ in range(2):  # the second search keeps a subword model's rows
        vectors.neighbours("night")
    change()
    for use in (
        lambda: vectors.neighbours("night"),
        lambda: vectors.similarity("night", "the"),
        lambda: vectors["nightly" if format == "fasttext" else "night"],
        lambda: vectors.select(np.array([1, 2])).matrix,
        lambda: vectors.save("out.txt"),
        lambda: pickle.dumps(vectors),
    ):
        with pytest.raises(W2VError, match="v was changed while in use"):
            use()


@all_formats
@windows_lacks("a rename onto an open file")
def test_a_file_that_is_renamed_or_replaced_still_answers(format):
    save("v", format)
    vectors = load_vectors("v")
    before = vectors.neighbours("night")
    os.chmod("v", 0o600)
    os.link("v", "kept")
    save("new", format, seed=1)
    os.replace("new", "v")
    os.remove("kept")
    assert vectors.neighbours("night") == before


@needs_shrinking
def test_a_running_command_fails_at_its_next_query():
    save("v", "binary")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([W2V, "distance", "-i", "v", "-n", "1"], text=True, **pipes) as query:
        print("night", file=query.stdin, flush=True)
        assert query.stdout.readline().startswith("night\t")
        os.truncate("v", 10)
        answers, message = query.communicate("nights\n", timeout=60)
    assert (query.returncode, answers) == (1, "")
    assert "v was changed while in use" in message


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_loading_handles_no_signal_of_the_callers_process():
    save("v", "binary")
    program = """if True:
        import w2vcli.api
        caught = lambda: [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
        before, kept = caught(), w2vcli.load("v")
        assert caught() == before"""
    subprocess.run([sys.executable, "-c", program], timeout=60, check=True)


@needs_dev_fd
def test_dropped_vectors_leave_no_file_open():
    save("v", "binary")
    gc.collect()
    before = len(os.listdir("/dev/fd"))
    load_vectors("v").neighbours("night")
    gc.collect()
    assert len(os.listdir("/dev/fd")) == before
