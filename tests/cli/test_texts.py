"""`embed`, and the commands that take texts or the vectors of texts."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

import w2vcli
from tests.cli.test_vector_commands import cli, cosine, records, vectors_file  # noqa: F401
from tests.support import W2V
from tests.vectors.samples import MATRIX
from w2vcli.vectors import load_vectors

# ruff: noqa: F811 (the imported fixture is an argument)

KING, QUEEN, MAN, WOMAN = MATRIX[:4]
LINES = "\ufeffThe king, the man.\r\n\nxyz\rQueen!"
ROWS = np.array([(KING + MAN) / 2, 0 * KING, 0 * KING, QUEEN])
TABLE = 'url;body\na;"The king;\nthe man."\nb;Queen!\n'


def test_every_line_gives_a_row(cli):
    printed = cli("embed", stdin=LINES, status=1)
    rows = [line.split("\t") for line in printed.out.splitlines()]
    assert [row[0] for row in rows] == ["The king, the man.", "", "xyz", "Queen!"]
    np.testing.assert_array_equal(np.array([row[1:] for row in rows], np.float32), ROWS)
    assert [line.split(": ")[2] for line in printed.err.splitlines()[:2]] == ["line 2", "line 3"]
    accepted = cli("embed --skip-unknown", stdin=LINES)
    assert accepted.out == printed.out
    assert accepted.err == (
        "w2v: 3 of 6 words (50.0%) in 4 texts have a vector, but not 'The', 'the', 'xyz'; "
        "2 had no known word and got zeros\n"
    )
    assert cli("embed --skip-unknown -q", stdin=LINES).err == ""
    objects = records(cli("embed --json", stdin=LINES, status=1).out)
    assert ["error" in one for one in objects] == [False, True, True, False]


@pytest.mark.parametrize("source", ["", "--corpus lines.gz"])
def test_an_array_and_a_vector_file(cli, source, monkeypatch):
    monkeypatch.setattr("w2vcli.corpus.text.BLOCK_BYTES", 7)
    Path("lines.gz").write_bytes(gzip.compress(LINES.encode()))
    cli(f"embed {source} -o out.npy", stdin=LINES, status=1)
    np.testing.assert_array_equal(np.load("out.npy"), ROWS)
    cli(f"embed {source} -o out.txt --skip-unknown", stdin=LINES)
    assert load_vectors("out.txt").words == ["1", "2", "3", "4"]
    np.testing.assert_array_equal(load_vectors("out.txt").matrix, ROWS)


@pytest.mark.parametrize("form", ["", "--json"])
def test_documents_are_searched_in_two_commands(cli, form):
    Path("docs.csv").write_text(TABLE)
    assert "'url', 'body'" in cli("embed --corpus docs.csv -o docs.bin", status=2).err
    cli("embed --corpus docs.csv --text body --id url -o docs.bin")
    queries = cli(f"embed {form}", "a woman", "man?").out
    assert cli("distance -i docs.bin --by-vector -n 1", stdin=queries).out == (
        f"a woman\tb\t{cosine(WOMAN, QUEEN):.6f}\nman?\ta\t{cosine(MAN, KING + MAN):.6f}\n"
    )


def test_a_bad_vector_fails_only_its_own_line(cli):
    lines = "a\t0\t0\t0\nb\t1\t2\nc\t1\tx\t1\nd\t1\tnan\t1\ne\t1\t1e39\t1\nf 1 1 0.25\n"
    printed = cli("distance --by-vector -n 1", stdin=lines, status=1)
    assert (printed.out, printed.err.count("error: line")) == ("f\tking\t1.000000\n", 5)


@pytest.mark.parametrize(
    ("row", "message"),
    [("a;man", "rows 1 and 3 both have"), (";man", "row 3 has no id"), ("c d;man", "'c d'")],
)
def test_ids_that_a_vector_file_would_lose_are_refused(cli, row, message):
    Path("docs.csv").write_text(f"{TABLE}{row}\n")
    assert message in cli("embed --corpus docs.csv --text body --id url -o d.bin", status=1).err
    assert not Path("d.bin").exists()


@pytest.mark.parametrize(
    "line",
    [
        "embed king --corpus sample",
        "embed --id a",
        "embed --text a --id b -o out.npy",
        "embed king -o out.csv",
        "embed king -o vectors.bin",
        "embed king -o out.npy --json",
        "distance king --by-vector",
    ],
)
def test_wrong_usage(cli, line):
    assert cli(line, status=2).out == ""


def test_a_compressed_array_is_refused_as_such(cli):
    assert "cannot compress a .npy" in cli("embed king -o out.npy.gz", status=2).err


def test_no_text_writes_no_file(cli):
    assert "no text" in cli("embed -o out.npy", status=1).err
    assert not Path("out.npy").exists()


def test_a_program_that_waits_gets_its_vector():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([W2V, "embed", "-q"], bufsize=0, **pipes) as process:
        process.stdin.write(b"king\n")
        assert process.stdout.readline() == b"king\t1.0\t1.0\t0.25\n"


def test_the_similarity_of_texts(cli):
    score = f"{cosine(KING + MAN, QUEEN):.6f}"
    printed = cli("similarity", "The king, a man.", "Queen!")
    assert (printed.out, "3 of 5 words" in printed.err) == (score + "\n", True)
    assert "no word of 'x y'" in cli("similarity king", "x y", status=1).err
    printed = cli("similarity", stdin="king man\tqueen\nx y\tking\nman man\n", status=1)
    assert printed.out == f"king man queen\t{score}\nman man\t1.000000\n"
    assert "line 2" in printed.err


@pytest.mark.parametrize("header", ["", "sentence1,sentence2,score\n"])
def test_a_set_of_sentences(cli, header):
    rows = [
        '"The king, a man.",A queen is here.,1.5',
        "A man is here.,A woman is here.,4",
        "A king is here.,A man is here.,3",
        "A queen is here.,A man is here.,2",
        "Nothing is known.,A man is here.,0",
    ]
    Path("set.csv").write_text(header + "\n".join(rows))
    pairs = (KING + MAN, QUEEN), (MAN, WOMAN), (KING, MAN), (QUEEN, MAN)
    expected = spearmanr([cosine(*pair) for pair in pairs], [1.5, 4, 3, 2]).statistic
    (record,) = records(cli("evaluate set.csv --json").out)
    assert (record["kind"], record["covered"], record["total"]) == ("sentences", 4, 5)
    assert record["score"] == pytest.approx(expected)
    assert w2vcli.evaluate(w2vcli.load("vectors.bin"), "set.csv", columns=[1, 2, 3]) == record


def test_python_embeds_as_the_command_does():
    vectors, texts = w2vcli.load("vectors.bin"), LINES.splitlines()
    np.testing.assert_array_equal(w2vcli.embed(vectors, iter(texts), skip_unknown=True), ROWS)
    np.testing.assert_array_equal(w2vcli.embed(vectors, "Queen!"), QUEEN)
    assert w2vcli.embed(vectors, []).shape == (0, 3)
    with pytest.raises(w2vcli.UnknownWordError, match="index 1 "):
        w2vcli.embed(vectors, texts)
    with pytest.raises(w2vcli.W2VError, match="text 2 is of type float"):
        w2vcli.embed(vectors, ["king", np.nan])
