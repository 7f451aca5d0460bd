import io
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from tests.support import W2V
from tests.systems import CLOSED_PIPE
from w2vcli.cli.app import run
from w2vcli.vectors import Vectors

ROWS = {
    "man": [1, 0, 0],
    "king": [3, 4, 0],
    "woman": [0, 0, 2],
    "queen": [0, 3, 4],
    "café": [4, -3, 0],
}
RULE = "-" * 72


@pytest.fixture
def tool(capsys, monkeypatch):
    def call(*arguments, stdin, rows=ROWS, status=0):
        Vectors(list(rows), np.array(list(rows.values()))).save("v.bin")
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        assert run(["classic", arguments[0], "v.bin", *arguments[1:]]) == status
        out, err = capsys.readouterr()
        return err if status else out

    return call


def table(*rows, floor):
    padded = [*rows, *[("", floor)] * (40 - len(rows))]
    return b"".join(b"%50s\t\t%f\n" % (word.encode(), score) for word, score in padded).decode()


@pytest.mark.parametrize(
    "stdin", ["king\nKING x\nEXIT\nman\n", "\ufeff king \r\nKING x", "king\rKING x\r"]
)
def test_distance(tool, stdin):
    prompt = "Enter word or sentence (EXIT to break): "
    out = tool("distance", stdin=stdin, rows=ROWS | {"café": [1, -2, 2]})
    assert out == (
        f"{prompt}\nWord: king  Position in vocabulary: 1\n"
        f"\n{' ' * 46}Word       Cosine distance\n{RULE}\n"
        + table(("man", 0.6), ("queen", 0.48), ("woman", 0), ("café", -1 / 3), floor=-1)
        + f"{prompt}\nWord: KING  Position in vocabulary: -1\nOut of dictionary word!\n{prompt}"
    )


def test_word_analogy_takes_b_minus_a_plus_c_and_knows_the_first_word(tool):
    prompt = "Enter three words (EXIT to break): "
    positions = "".join(
        f"\nWord: {word}  Position in vocabulary: {row}\n" for row, word in enumerate([*ROWS][:3])
    )
    assert (
        tool("word-analogy", stdin="man king woman\nman king\nx y z\n")
        == (
            f"{prompt}{positions}\n{' ' * 46}Word              Distance\n{RULE}\n"
            + table(("queen", 1.28 / 1.8**0.5), floor=0)  # (-.4, .8, 1) . (0, .6, .8)
            + f"{prompt}Only 2 words were entered.. "
            "three words are needed at the input to perform the calculation\n"
            f"{prompt}\nWord: x  Position in vocabulary: 0\nOut of dictionary word!\n{prompt}"
        )
    )
    assert "queen\t" not in tool("word-analogy", stdin="man king woman queen\n")


def test_a_file_of_queries_gets_the_answers_of_one_at_a_time(tool):
    prompt = "Enter three words (EXIT to break): "
    lines = ["man king woman queen\n", "x y z\n", "\n", "man king woman\n", "woman queen man\n"]
    alone = [tool("word-analogy", stdin=line).removeprefix(prompt) for line in lines]
    assert tool("word-analogy", stdin="".join(lines)) == prompt + "".join(alone)


def test_the_lines_before_a_refused_one_are_answered(tool, capsys, monkeypatch):
    answered = tool("distance", stdin="king\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"king\na\0\nman\n")))
    assert run(["classic", "distance", "v.bin"]) == 1
    assert capsys.readouterr().out == answered


def test_a_program_that_waits_gets_its_answer_and_a_closed_pipe_is_silent():
    Vectors(list(ROWS), np.array(list(ROWS.values()))).save("v.bin")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([W2V, "classic", "distance", "v.bin"], bufsize=0, **pipes) as process:
        process.stdin.write(b"king\n")
        assert [process.stdout.readline() for _ in range(45)][5].split() == [b"man", b"0.600000"]
        process.stdout.close()
        with suppress(OSError):
            process.stdin.write(b"king\n")
        assert (process.wait(), process.stderr.read()) == (CLOSED_PIPE, b"")


def test_a_terminal_gets_control_characters_as_text(tool, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = tool("distance", stdin="man\n", rows={"man": [1, 0], "\x1b[2J": [1, 1]})
    assert "\\x1b[2J\t" in out and "\x1b" not in out


def test_compute_accuracy_calls_five_sections_semantic(tool):
    right, wrong, unseen = (
        "Man KING woman queen\n",
        "man king woman café\n",
        "man king woman CAFÉ\n",
    )
    stdin = f": one\n{right}{wrong}{wrong}{unseen}: 2\n: 3\n: 4\n: 5\n\n: six\n{right}"
    totals = "Total accuracy: 33.33 %   Semantic accuracy: 33.33 %   Syntactic accuracy: -nan % \n"
    assert tool("compute-accuracy", stdin=stdin) == (
        f"one:\nACCURACY TOP1: 33.33 %  (1 / 3)\n{totals}"
        + "".join(f"{name}:\nACCURACY TOP1: 0.00 %  (0 / 1)\n{totals}" for name in "2345")
        + "six:\nACCURACY TOP1: 100.00 %  (1 / 1)\n"
        "Total accuracy: 50.00 %   Semantic accuracy: 33.33 %   Syntactic accuracy: 100.00 % \n"
        "Questions seen / total: 4 5   80.00 % \n"
    )
    assert tool("compute-accuracy", "4", stdin=stdin).endswith("total: 2 5   40.00 % \n")


def test_an_input_in_another_case_can_be_the_answer(tool):
    rows = ROWS | {"King": [-2, 4, 5]}
    stdin = ": s\nman king woman queen\nman king woman king\nman king woman king\n"
    assert "(2 / 3)" in tool("compute-accuracy", stdin=stdin, rows=rows)


@pytest.mark.parametrize(
    ("stdin", "message"),
    [
        ("", "no questions"),
        (": s\na b c\n", "line 2: 'a b c'"),
        ("a\0", "UTF-16"),
    ],
)
def test_compute_accuracy_refuses_bad_questions(tool, stdin, message):
    assert message in tool("compute-accuracy", stdin=stdin, status=1)
