import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vcli
from tests.support import topic_sentences
from w2vcli import Vectors
from w2vcli.analysis.comparison._contexts import add_contexts, axes, window
from w2vcli.cli.app import run

TOPICS = 8
TABLE = "--corpus table.csv --text body --by period"


@pytest.fixture
def vectors():
    """Each topic's words lie around a direction of their own."""
    words = [f"t{topic}w{word}" for topic in range(TOPICS) for word in range(10)]
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(TOPICS, 20)).repeat(10, axis=0) + rng.normal(size=(len(words), 20))
    vectors = Vectors(words, matrix)
    vectors.save("vectors.bin")
    return vectors


def texts(count, seed, renamed=None, **options):
    sentences = topic_sentences(count, TOPICS, seed=seed, **options)
    return [" ".join((renamed or {}).get(word, word) for word in words) for words in sentences]


def write_table(groups):
    rows = [(name, text) for name, own in groups.items() for text in own]
    with open("table.csv", "w", newline="") as file:
        csv.writer(file).writerows([("period", "body"), *rows])


def compare(arguments, capsys, status=0):
    assert run(["compare", *arguments.split(), "--json"]) == status
    return list(map(json.loads, capsys.readouterr().out.splitlines()))


def flagged(changes):
    return [change["word"] for change in changes if change["p"] <= 0.05]


@pytest.mark.parametrize("sizes", [(200, 200), (3000, 3000), (300, 20_000)], ids=str)
def test_a_second_sense_is_found_and_explained(vectors, sizes, capsys):
    groups = {"old": texts(sizes[0], 0), "new": texts(sizes[1], 1, {"t5w0": "t0w0"})}
    write_table(groups)
    first, *others = compare(TABLE, capsys)
    assert (first["word"], len(others)) == ("t0w0", 19) and first["p"] < 0.01
    assert first["change"] > 2 * others[0]["change"]
    assert first["counts"] == {
        name: " ".join(own).split().count("t0w0") for name, own in groups.items()
    }
    assert list(first["counts"]) == ["new", "old"]
    assert {word[:2] for word in first["contexts"]["old"]} == {"t0"}
    assert {word[:2] for word in first["contexts"]["new"]} == {"t5"}


def test_p_is_as_often_small_as_it_claims(vectors):
    """The documents repeat themselves, which would fool a test of single uses."""
    documents = [" ".join([text] * 3) for text in texts(400, 0)]
    least = []
    for seed in range(40):
        random.Random(seed).shuffle(documents)
        changes = w2vcli.compare(vectors, {"a": documents[:120], "b": documents[120:]}, top=0)
        least.append(min(change["p"] for change in changes))
    assert np.mean(np.less_equal(least, 0.05)) <= 0.15
    assert 0.3 <= np.median(least) <= 0.75


def test_a_word_that_only_became_rarer_is_not_flagged(vectors):
    rng = random.Random(0)
    thinned = [
        " ".join(word for word in text.split() if word != "t0w0" or rng.random() < 0.08)
        for text in texts(2000, 1)
    ]
    (change,) = w2vcli.compare(vectors, {"a": texts(2000, 0), "b": thinned}, words=["t0w0"])
    assert change["counts"]["a"] > 8 * change["counts"]["b"]
    assert change["p"] > 0.05


def test_tables_files_folders_and_python_agree(vectors, capsys):
    groups = {"a": texts(150, 0), "b": texts(150, 1, {"t5w0": "t0w0"})}
    write_table(groups | {"c": texts(50, 2)})
    expected = compare(f"{TABLE} --groups a b", capsys)
    assert expected == w2vcli.compare(vectors, groups)
    assert expected == w2vcli.compare(
        vectors, "table.csv", text="body", by="period", groups=("a", "b")
    )
    for name, own in groups.items():
        Path(name).write_text("\r\n\r\n".join(f"{text.upper()}." for text in own))
    assert compare("--corpus a b", capsys) == expected
    for name, own in groups.items():
        Path(name).unlink()
        Path(name).mkdir()
        for number, text in enumerate(own):
            Path(name, f"{number:03}.txt").write_text(text.replace(" ", "\n", 2))
    assert compare("--corpus a b", capsys) == expected
    by_pattern = compare("--corpus a/*.txt b/*.txt", capsys)
    assert [row["change"] for row in by_pattern] == [row["change"] for row in expected]


def test_named_words_are_all_listed_or_explained(vectors, capsys):
    write_table({"a": texts(300, 0), "b": texts(300, 1, {"t5w0": "t0w0"})})
    assert run(["compare", "t1w1", "t5w0", "T0W0", "zebra", *TABLE.split()]) == 1
    out, err = capsys.readouterr()
    assert [line.split("\t")[0] for line in out.splitlines()] == ["t0w0", "t1w1"]
    assert [len(line.split("\t")) for line in out.splitlines()] == [7, 7]
    assert "'zebra' is not in the vocabulary" in err
    assert "'t5w0' is too rare to test" in err and "and 0 in 'b'" in err


def test_rows_with_no_group_are_left_out_with_a_warning(vectors, capsys):
    write_table({"a": texts(200, 0), "": texts(7, 2), "b": texts(200, 1)})
    assert run(["compare", *TABLE.split(), "--quiet"]) == 0
    assert capsys.readouterr().err == "w2v: warning: left out 7 rows in which 'period' is empty\n"


def test_a_phrase_is_one_word(vectors):
    joined = Vectors([*vectors.words, "new_york"], np.vstack([vectors.matrix, vectors["t0w0"]]))
    groups = {"a": texts(300, 0, {"t1w0": "New York"}), "b": texts(300, 1, {"t2w0": "new york"})}
    assert flagged(w2vcli.compare(joined, groups))[0] == "new_york"


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<")]
)
def test_the_figure_keeps_names_as_text(vectors, ending, start, capsys):
    write_table({"$\\old$": texts(200, 0), "<new>": texts(200, 1, {"t5w0": "t0w0"})})
    compare(f"{TABLE} --top 3 --plot figure.{ending}", capsys)
    figure = Path(f"figure.{ending}").read_bytes()
    assert figure.startswith(start)
    if ending == "svg":
        assert all(text in figure for text in (b">t0w0<", b"in $\\old$<", b"in &lt;new&gt;<"))


@pytest.mark.parametrize(
    ("sizes", "arguments", "status", "message"),
    [
        ({"a": 50}, TABLE, 1, "must tell two groups apart, but it has 'a'"),
        ({"a": 9, "b": 9, "c": 9}, TABLE, 1, "choose two with --groups"),
        ({"a": 9, "b": 9}, f"{TABLE} --groups a x", 1, "no value 'x'; it has 'a', 'b'"),
        ({"a": 9, "b": 9}, f"{TABLE} --groups a a", 2, "two different values"),
        ({"a": 50, "b": 4}, TABLE, 1, "needs 5 documents with known words, and 'b' has 4"),
        ({"a": 6, "b": 6}, TABLE, 1, "no word is frequent enough"),
        ({"a": 6, "b": 6}, f"t0w0 {TABLE}", 1, "too rare to test"),
        ({"a": 9}, "--corpus table.csv --text body", 2, "two files or folders"),
        ({"a": 9}, "--corpus table.csv --by period", 2, "needs --text"),
        ({"a": 9}, "--corpus table.csv --text body --by year", 2, "no column 'year'"),
        ({"a": 9}, "--corpus table.csv ./table.csv --text body", 2, "both groups hold"),
        ({"a": 9}, "--corpus t*.csv *.csv --text body", 2, "both groups hold table.csv"),
        ({"a": 9}, "--corpus a b --groups a b", 2, "give --by too"),
        ({"a": 9}, f"{TABLE} --plot figure.gif", 2, ".png, .svg or .pdf"),
    ],
)
def test_refusals(vectors, sizes, arguments, status, message, capsys):
    write_table({name: texts(size, size) for name, size in sizes.items()})
    assert run(["compare", *arguments.split()]) == status
    assert message in capsys.readouterr().err


@given(st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=14), min_size=1, max_size=4))
def test_contexts_match_their_definition(documents):
    table = np.random.default_rng(0).normal(size=(6, axes)).astype(np.float32)

    def half(rows):
        total = np.zeros(axes) + sum(table[row] / far for far, row in enumerate(rows[:window], 1))
        return total / (np.linalg.norm(total) * 2**0.5 or 1)

    expected = np.zeros((6, 2 * axes))
    for rows in documents:
        for at, row in enumerate(rows):
            expected[row] += np.append(half(rows[:at][::-1]), half(rows[at + 1 :]))
    text = np.array([row for rows in documents for row in [*rows, -1]], np.int32)
    places, sums = np.flatnonzero(text >= 0), np.zeros((6, 2 * axes), np.float32)
    add_contexts(sums, text[places].astype(np.int64), table, text, places)
    np.testing.assert_allclose(sums, expected, atol=1e-4)
