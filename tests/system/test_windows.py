"""What only Windows has."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import w2vcli
from tests.support import W2V
from tests.systems import WINDOWS
from w2vcli.cli.app import run

pytestmark = pytest.mark.skipif(not WINDOWS, reason="needs Windows")

SHOW_CONSOLE = """
import ctypes, msvcrt, subprocess, sys
kernel = ctypes.windll.kernel32
assert kernel.SetConsoleOutputCP(437)
with open("CONOUT$", "wb", buffering=0) as console:
    subprocess.run(sys.argv[1:], stdout=console, stderr=console)
    screen, count = ctypes.create_unicode_buffer(4000), ctypes.c_ulong()
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(console.fileno()))
    assert kernel.ReadConsoleOutputCharacterW(handle, screen, 2000, 0, ctypes.byref(count))
sys.stdout.buffer.write(screen.value.encode())
"""


@pytest.mark.parametrize(("word", "shown"), [("кот", "пёс"), ("кит", "did you mean 'кот'")])
def test_a_console_that_is_not_utf8_shows_any_script(word, shown):
    w2vcli.Vectors(["кот", "пёс"], [[1, 0], [1, 1]]).save("vectors.bin")
    command = [sys.executable, "-c", SHOW_CONSOLE, W2V, "distance", word]
    screen = subprocess.check_output(command, creationflags=subprocess.CREATE_NO_WINDOW)
    assert shown in screen.decode()


def test_nul_is_no_terminal():
    w2vcli.Vectors(["a"], [[1]]).save("vectors.bin")
    result = subprocess.run([W2V, "distance"], stdin=subprocess.DEVNULL, capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    "line",
    ["train --corpus sample --mpi", "train --corpus sample --device cuda", "classic install x"],
)
def test_what_does_not_work_is_refused(w2v, line):
    assert "does not work on Windows" in w2v(*line.split(), status=2).stderr
    assert not os.listdir()


def test_an_output_that_another_program_holds_is_refused_before_training(capsys):
    with open("out.txt", "w"):
        assert run(["train", "--corpus", "sample", "-o", "out.txt"]) == 1
    assert capsys.readouterr().err.endswith(
        "out.txt: another program has it open; close it there\n"
    )


@pytest.mark.parametrize("name", ["12:30.bin", "what?.bin"])
def test_a_forbidden_name_is_refused_before_training(capsys, name):
    assert run(["train", "--corpus", "sample", "-o", name]) == 1
    assert capsys.readouterr().err.startswith(f"w2v: error: cannot write {name}")
    assert not os.listdir()


def test_explorers_hidden_files_are_no_part_of_a_corpus(capsys):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("some text")
    Path("texts/Thumbs.db").write_bytes(bytes(100))
    subprocess.run(["attrib", "+h", r"texts\Thumbs.db"], check=True)
    assert run(["tokenize", "--corpus", "texts"]) == 0
    assert capsys.readouterr().out == "some text\n"
