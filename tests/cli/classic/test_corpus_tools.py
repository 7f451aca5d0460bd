import gzip
import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.gensim_bridge import KeyedVectors
from tests.systems import needs_dev_full, needs_sh
from w2vcli.cli.app import run
from w2vcli.cli.classic import TOOLS
from w2vcli.cli.classic._decimals import format_rows

TRAIN = "word2vec -train corpus -size 16 -threads 1 -sample 0"


def classic(line):
    return run(["classic", *line.split()])


@pytest.fixture(autouse=True)
def corpus(empty_folder):
    """Each line draws on one of two sets of words."""
    choices = random.Random(0).choices
    lines = [choices([f"{topic}{i}" for i in range(10)], k=8) for topic in "ab" * 500]
    Path("corpus").write_text("".join(" ".join(line) + "\n" for line in lines))


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
@example([0.0078125, 0.0234375, -0.0, -1e-9, 0.99999994, 9.4999995, 9.9999999, -3.4e38])
def test_numbers_print_as_printf_prints_them(numbers):
    matrix = np.array([numbers, numbers], np.float32)
    row = b"".join(b"%f " % number for number in matrix[0].tolist())
    assert bytes(format_rows(b"a\nbc\n", matrix)) == b"a %s\nbc %s\n" % (row, row)


def test_text_and_binary_hold_the_same_vectors_after_a_row_for_line_ends(capsys):
    assert classic(f"{TRAIN} -output v.bin -debug 1") == 0
    assert capsys.readouterr() == (
        "Starting training using file corpus\nVocab size: 21\nWords in train file: 9000\n",
        "",
    )
    assert classic(f"{TRAIN} -output v.txt -binary 1") == 0
    assert "\rAlpha: 0.000005  Progress: 100.00%  Words/thread/sec: " in capsys.readouterr().out
    binary = KeyedVectors.load_word2vec_format("v.txt", binary=True)  # the ending decides nothing
    rows = [f"{word} {''.join(f'{x:f} ' for x in binary[word])}" for word in binary.index_to_key]
    assert Path("v.bin").read_text().splitlines() == ["21 16", *rows]
    assert binary.index_to_key[0] == "</s>" and 0 < abs(binary["</s>"]).max() <= 0.5 / 16


@pytest.mark.parametrize(
    ("flags", "last"), [("", "0.000005"), ("-cbow 0", "0.000003"), ("-alpha 0.2", "0.000020")]
)
def test_the_rate_shown_falls_from_the_originals_default(flags, last, capsys):
    assert classic(f"{TRAIN} -output v {flags}") == 0
    assert f"Alpha: {last}  Progress: 100.00%" in capsys.readouterr().out


@pytest.mark.parametrize("model", ["", "-cbow 0", "-hs 1", "-cbow 0 -hs 1 -negative 0"])
def test_classes_follow_the_topics(model):
    assert classic(f"{TRAIN} -output classes -classes 2 {model}") == 0
    first, *rest = (line.split(" ") for line in Path("classes").read_text().splitlines())
    assert first[0] == "</s>" and len(rest) == 20
    assert len({(word[0], label) for word, label in rest}) == len({c for _, c in rest}) == 2


def test_without_an_output_it_only_counts():
    Path("corpus").write_bytes(gzip.compress(b"b a </s> a\n\nc a b\n"))
    assert classic("word2vec -train corpus -min-count 2 -save-vocab vocab") == 0
    assert Path("vocab").read_text() == "</s> 4\na 3\nb 2\n"


def test_a_saved_vocabulary_gives_the_same_vectors():
    assert classic(f"{TRAIN} -output first -save-vocab vocab") == 0
    assert classic(f"{TRAIN} -output second -read-vocab vocab") == 0
    assert Path("first").read_bytes() == Path("second").read_bytes()


def test_messages_keep_out_of_vectors_on_stdout(capsys):
    assert classic(f"{TRAIN} -output - -size 9 -sise 3") == 0
    out, err = capsys.readouterr()
    assert out.startswith("21 16\n</s> ") and len(out.splitlines()) == 22
    assert "repeated arguments: -size 9 -sise 3" in err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("word2vec -output v", 2, "give -train"),
        ("word2vec -train corpus -output", 2, "Argument missing for -output"),
        ("word2vec -train corpus -output v -size 0", 2, ": -size must be"),
        ("word2vec -train corpus -output v -iter x", 2, "-iter must be a whole number"),
        ("word2vec -train corpus -output v -min-count 9999", 1, "reaches -min-count 9999"),
        ("word2vec -train corpus -output nowhere/v", 1, "does not exist"),
        pytest.param(
            "word2vec -train corpus -output /dev/full -save-vocab v",
            1,
            "cannot write /dev/full",
            marks=needs_dev_full,
        ),
        ("word2vec -train /dev/null -output v", 1, "is empty"),
        ("word2phrase -train corpus", 2, "give -output"),
        ("word2phrase -train corpus -output corpus", 2, "same file"),
        ("distance missing", 1, "cannot read missing"),
        ("glove", 2, "no tool 'glove'"),
        ("install", 2, "give one folder"),
    ],
)
def test_failures_are_loud(line, status, message, capsys):
    assert classic(line) == status
    assert message in capsys.readouterr().err
    assert os.listdir() == ["corpus"]


def test_word2phrase_counts_across_line_ends_but_never_joins_across_them(capsys):
    Path("corpus").write_text("x new\nyork y new\n\nyork z new york")
    assert classic("word2phrase -train corpus -output out -min-count 2 -threshold 0.9") == 0
    assert Path("out").read_text() == " x new\n york y new\n\n york z new_york\n"
    assert capsys.readouterr().out.endswith("Words in train file: 9\n")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_alone_prints_its_usage(tool, capsys):
    assert classic(tool) == 0
    assert capsys.readouterr().out.startswith(f"Usage: {tool} ")


@needs_sh
def test_launchers_run_with_no_path_and_can_be_written_again():
    assert classic("install bin") == classic("install bin") == 0
    assert sorted(os.listdir("bin")) == sorted(TOOLS)
    Path("numpy.py").write_text("raise SystemExit('imported from the working folder')")
    command = ["bin/word2vec", "-train", "corpus", "-output", "my vectors", "-hs", "1"]
    subprocess.run(command, env={}, check=True, capture_output=True)
    assert Path("my vectors").read_text().startswith("21 100\n")


@needs_sh
def test_install_writes_nothing_if_a_name_is_taken(capsys):
    Path("distance").write_text("mine")
    Path("word2vec").symlink_to("elsewhere")
    assert classic("install .") == 1
    assert "will not overwrite word2vec, distance" in capsys.readouterr().err
    assert sorted(os.listdir()) == ["corpus", "distance", "word2vec"]
    assert Path("distance").read_text() == "mine"
