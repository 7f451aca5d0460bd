import json
import os
import random
import sys
from pathlib import Path

import pytest
from icu4py.breakers import WordBreaker

from tests.systems import WINDOWS
from w2vcli.cli.app import run

PROSE = "The food was good, and the view was better. We stayed.\n" * 20
CHINESE = "房间很干净，早餐很丰富。\n"


@pytest.fixture
def tokenize(capfd):
    def tokenize(options, status=0, **files):
        for name, text in files.items():
            Path(name).write_text(text, "utf-8")
        assert run(["tokenize", *options.split()]) == status
        return capfd.readouterr()

    return tokenize


def test_it_prints_tokens(tokenize):
    text = "\ufeffA,  b\r\n\nc"
    assert tokenize("--corpus a", a=text).out == "A, b\n\nc\n"
    lines = tokenize("--corpus a --lowercase --tokenize words --json").out.splitlines()
    assert list(map(json.loads, lines)) == [{"tokens": ["a", "b"]}, {"tokens": ["c"]}]


@pytest.mark.parametrize(
    "options", ["--corpus a b c -q", "--corpus=a b --corpus c", "--corpus a -q --corpus b c"]
)
def test_several_paths_follow_one_option(tokenize, options):
    assert tokenize(options, a="1", b="2", c="3").out == "1\n2\n3\n"
    tokenize("--corpus a --quiet b", status=2)


def test_include_chooses_among_a_folders_files(tokenize):
    Path("in/deep").mkdir(parents=True)
    for name in "a.txt", "b.csv", "c.dat", "deep/d.txt":
        Path("in", name).write_text(name)
    (os.link if WINDOWS else os.symlink)(Path("in/c.dat").absolute(), "in/link.txt")
    assert tokenize("--corpus in --include *.txt").out == "a.txt\ndeep/d.txt\nc.dat\n"
    assert tokenize("--corpus in --include deep/* --include a.*").out == "a.txt\ndeep/d.txt\n"
    assert "no files that match --include *.md" in tokenize("--corpus in --include *.md", 1).err
    assert "b.csv is a table" in tokenize("--corpus in", 2).err


@pytest.mark.parametrize("text", [PROSE, CHINESE * 50], ids=["English", "Chinese"])
def test_prose_gets_one_hint(tokenize, text):
    assert tokenize("--corpus a a", a=text).err.count("--lowercase --tokenize words") == 1
    assert not tokenize("--corpus a --tokenize words").err
    assert not tokenize("--corpus a --quiet").err


@pytest.mark.parametrize("text", ["the food , was good .\n", "SKU-12/b A7. 3.14 x.com\n"])
def test_tokens_and_ids_get_no_hint(tokenize, text):
    assert not tokenize("--corpus a", a=text * 100).err


def test_scripts_without_spaces_are_split(tokenize):
    text = CHINESE + "iPhone手机 ภาษาไทยง่าย\n東京に行く snake_case"
    assert tokenize("--corpus a --tokenize words", a=text).out.splitlines() == [
        "房间 很 干净 早餐 很 丰富",
        "iPhone 手机 ภาษา ไทย ง่าย",
        "東京 に 行く snake_case",
    ]


def test_splitting_distinct_tokens_is_splitting_the_text(tokenize):
    rng = random.Random(0)
    parts = ["房间", "早餐", "很", "𠮷", " ", " ok ", "\n"]
    lines = "".join(rng.choices(parts, k=2000)).splitlines()
    printed = tokenize("--corpus a --tokenize words", a="\n".join(lines) + "\n").out
    expected = [" ".join(WordBreaker(line, "und")).split() for line in lines]
    assert [line.split() for line in printed.splitlines()] == expected


def test_without_the_extra_only_a_stray_name_passes(tokenize, monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py", None)
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    assert ".[segment]" in tokenize("--corpus a --tokenize words", 1, a=CHINESE).err
    assert tokenize("--corpus a --tokenize words", a=PROSE + "北京").out.endswith("\n北京\n")
