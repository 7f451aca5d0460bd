"""Promises that come free on Linux, and that Windows keeps only with care."""

import gc
import os
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.support import topic_sentences, write_lines
from w2vcli.cli.app import run
from w2vcli.files.scratch import ScratchFile
from w2vcli.system.files import read_at, write_at

PAST_32_BITS = (1 << 32) + 5


def test_pipes_carry_every_byte_and_lines_end_in_lf(w2v):
    numbers = np.frombuffer(b"\r\n\x1a\x3f\n\n\r\x3f", "<f4").reshape(2, 1)
    w2vcli.Vectors(["a", "é"], numbers).save("v.bin")
    stored = Path("v.bin").read_bytes()
    assert w2v("convert", "-", "-", "--to", "binary", stdin=stored).stdout == stored
    result = w2v("distance", "-i", "v.bin", stdin=b"a\r\nmissing\r\n", status=1)
    assert result.stdout.startswith("a\té\t".encode())
    assert b"\r" not in result.stdout + result.stderr


def test_every_file_may_lie_in_a_folder_with_spaces_and_other_scripts(w2v):
    (folder := Path("мои 文本 [1] 😀")).mkdir()
    write_lines(folder / "it's é.csv", [["body"], *topic_sentences()])
    options = ["--text", "body", "--checkpoint", folder / "状态", "-o", folder / "вектор.parquet"]
    temporary = {"TMPDIR": str(folder.absolute())}
    w2v("train", "--corpus", folder / "it's é.csv", *options, env=temporary)
    found = w2v("distance", "-i", folder / "вектор.parquet", "t1w1", "-n", 1, env=temporary)
    assert found.stdout.startswith("t1w")
    assert sorted(os.listdir(folder)) == ["it's é.csv", "вектор.parquet", "状态"]


def test_wildcards_that_the_shell_left_are_expanded(capsys):
    Path("old [1]").mkdir()
    for name in "b.txt", "a.txt", "c.md", ".hidden.txt":
        Path("old [1]", name).write_text(name)
    assert run(["tokenize", "--corpus", "old [1]/*.txt", "old [1]/?.md"]) == 0
    assert capsys.readouterr().out == "a.txt\nb.txt\nc.md\n"
    assert run(["tokenize", "--corpus", "*.none"]) == 1
    assert "*.none does not exist" in capsys.readouterr().err
    assert run(["train", "--corpus", "old [1]/*.txt", "-o", "old [1]/a.txt"]) == 2


def test_evaluate_expands_wildcards_too(capsys):
    w2vcli.Vectors(list("abcd"), [[1, 0], [2, 1], [1, 2], [0, 1]]).save("vectors.bin")
    for name in "first.tsv", "second.tsv":
        Path(name).write_text("a\tb\t9\na\tc\t5\na\td\t1\n")
    assert run(["evaluate", "first.tsv", "second.tsv"]) == 0
    expected = capsys.readouterr().out
    assert run(["evaluate", "*.tsv"]) == 0
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize("name", ["v.bin", "v.safetensors"])
def test_a_file_is_replaced_under_its_reader(w2v, name):
    w2vcli.Vectors(["a", "old"], [[1, 0], [1, 1]]).save(name)
    w2vcli.Vectors(["a", "new"], [[1, 0], [1, 2]]).save("new.txt")
    vectors = w2vcli.load(name)
    w2v("convert", "new.txt", name)
    assert vectors["old"].tolist() == [1, 1]
    assert w2vcli.load(name)["new"].tolist() == [1, 2]
    del vectors
    gc.collect()
    assert sorted(os.listdir()) == ["new.txt", name]


def test_offsets_have_64_bits():
    with ScratchFile() as file:
        write_at(file.fileno(), 5, b"low")
        write_at(file.fileno(), PAST_32_BITS, b"high")
        assert read_at(file.fileno(), 5, 3) == b"low"
        assert read_at(file.fileno(), PAST_32_BITS, 100) == b"high"
        assert read_at(file.fileno(), 2 * PAST_32_BITS, 100) == b""


def test_reading_does_not_move_where_a_scratch_file_grows():
    with ScratchFile() as file:
        file.append(b"first")
        assert file.read(0, 1) == b"f"
        assert file.append(b"second") == 5
        assert file.read(0, 100) == b"firstsecond"
