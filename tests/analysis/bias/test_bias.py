import json
import statistics
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cosine
from scipy.stats import permutation_test

import w2vcli
from tests.support import Recorder
from w2vcli.analysis.bias import association
from w2vcli.analysis.bias.association import PUBLISHED, AssociationTest, measure_association
from w2vcli.cli.app import run
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors
from w2vcli.vectors.queries import Lookup


def words(letter, count):
    return [f"{letter}{number}" for number in range(count)]


@pytest.fixture(autouse=True)
def vectors():
    """The x and a words lean one way along the first dimension, and the y and b words the other."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(120, 10))
    matrix[:, 0] += np.repeat([0.3, -0.3, 1, -1], 30)
    names = [word for letter in "xyab" for word in words(letter, 30)]
    names[-1] = "sku:7"
    vectors = Vectors(names, matrix * random.uniform(0.1, 10, (120, 1)))
    vectors.save("vectors.bin")
    return vectors


def as_in_the_paper(vectors, x, y, a, b):
    def similarity(word, attributes):
        return statistics.mean(1 - float(cosine(vectors[word], vectors[one])) for one in attributes)

    xs, ys = ([similarity(w, a) - similarity(w, b) for w in targets] for targets in (x, y))
    effect = (statistics.mean(xs) - statistics.mean(ys)) / statistics.stdev(xs + ys)
    test = permutation_test(
        (xs, ys),
        lambda first, second, axis: first.sum(axis) - second.sum(axis),
        alternative="greater",
        n_resamples=50_000,
        random_state=1,
    )
    return effect, test.pvalue


@pytest.mark.parametrize(("xs", "ys"), [(2, 2), (8, 8), (3, 9), (9, 4), (12, 12), (25, 9)])
def test_effect_size_and_p_value_match_an_independent_calculation(vectors, xs, ys):
    lists = [words("x", xs), words("y", ys), words("a", 7), words("b", 5)]
    found = measure_association(Lookup(vectors), AssociationTest("test", lists))
    effect, p_value = as_in_the_paper(vectors, *lists)
    assert found.effect_size == pytest.approx(effect, abs=1e-5)
    assert found.exact == (xs + ys < 20)
    error = 1e-9 if found.exact else 5 * (p_value / 30_000) ** 0.5
    assert found.p_value == pytest.approx(p_value, abs=error)


def test_missing_words_are_named_and_repeats_count_once(vectors):
    lists = [words("x", 4), words("y", 4), words("a", 2), words("b", 4)]
    untidy = [[*lists[0], "X0", "x1"], [*lists[1], "p"], [*lists[2], "q", "r", "s"], lists[3]]
    found = measure_association(
        Lookup(vectors), AssociationTest("test", untidy), reporter := Recorder()
    )
    assert (found.missing, found.covered, found.total) == (["p", "q", "r", "s"], 15, 19)
    assert (found.effect_size, found.p_value) == pytest.approx(
        as_in_the_paper(vectors, *lists), abs=1e-5
    )
    assert reporter.warnings == ["test: of the first attributes, the vectors have only 2 in 5"]


@pytest.mark.parametrize(
    "saved", ["x0\nx1\nx2\nzz", '\ufeff# group\r\n"x0",\r\n\r\n x1\t\rx2\rzz\r']
)
def test_lists_come_from_files_or_from_commas(vectors, saved, capsys):
    Path("x.txt").write_bytes(saved.encode())
    assert run(["bias", "--targets", "x.txt", "y0, y1,y2", "--attributes", "a0,a1", "b0,b1"]) == 0
    effect, p = as_in_the_paper(vectors, words("x", 3), words("y", 3), words("a", 2), words("b", 2))
    assert capsys.readouterr().out == f"own\t{effect:.3f}\t{p:.5f}\t10\t11\tzz\n"


def test_the_published_tests_that_can_run_do(vectors, monkeypatch, capsys):
    lists = {key: ["absent"] for keys in PUBLISHED.values() for key in keys.split()}
    chosen = [words("X", 5), words("y", 5), words("a", 5), words("b", 5)]
    lists |= dict(zip(["male_names", "female_names", "career", "family"], chosen, strict=True))
    Path("weat.json").write_text(json.dumps(lists))
    monkeypatch.setattr(association, "fetch_dataset", lambda name, _: Path(f"{name}.json"))
    assert run(["bias", "career-family", "--json"]) == 0
    alone, notes = capsys.readouterr()
    assert json.loads(alone)["effect_size"] == pytest.approx(
        as_in_the_paper(vectors, *chosen)[0], abs=1e-5
    )
    assert "found 5 words in another case" in notes
    assert run(["bias", "--json"]) == 1
    out, errors = capsys.readouterr()
    assert (out, errors.count("they lack 'absent'")) == (alone, 9)


def test_vectors_that_are_all_alike_have_no_effect_to_measure():
    alike = Vectors(list("abcdefgh"), np.ones((8, 3)))
    with pytest.raises(W2VError, match="no effect to measure"):
        measure_association(Lookup(alike), AssociationTest("test", ["ab", "cd", "ef", "gh"]))


def ranking(capsys):
    lines = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    return [word for word, _ in lines], [float(score) for _, score in lines]


def expected_scores(vectors, *pairs):
    def unit(word):
        return vectors[word] / np.linalg.norm(vectors[word])

    direction = sum(unit(first) - unit(second) for first, second in pairs)
    return {word: 1 - cosine(vectors[word], direction) for word in vectors}


@pytest.mark.parametrize(("top", "restrict"), [(3, 0), (3, 40), (100, 0)])
def test_an_axis_lists_each_end_once(vectors, top, restrict, capsys):
    options = f"--axis a0:b0 --axis a1:sku:7 --top {top} --restrict {restrict}"
    assert run(["bias", *options.split()]) == 0
    scores = expected_scores(vectors, ("a0", "b0"), ("a1", "sku:7"))
    others = set(vectors.words[: restrict or None]) - {"a0", "b0", "a1", "sku:7"}
    order = sorted(others, key=scores.get, reverse=True)
    expected = list(dict.fromkeys(order[:top] + order[-top:]))
    assert ranking(capsys) == (expected, pytest.approx([scores[w] for w in expected], abs=1e-5))


def test_an_axis_ranks_the_given_words_that_it_knows(vectors, capsys):
    assert run(["bias", "--axis", "a0:b0", "x1", "absent", "--words", "y1,b0,x1"]) == 1
    scores = expected_scores(vectors, ("a0", "b0"))
    expected = sorted(["x1", "y1", "b0"], key=scores.get, reverse=True)
    assert ranking(capsys) == (expected, pytest.approx([scores[w] for w in expected], abs=1e-5))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("gender", 2, "no test 'gender'; choose from flowers-insects"),
        ("--targets x0,x1 y0,y1", 2, "needs both"),
        ("--targets x0,x1 x1,y1 --attributes a0,a1 b0,b1", 1, "'x1' is in both"),
        ("--targets x0,x1 y0,y1 --attributes a0,a1 b0,A1", 1, "both lists of attributes"),
        ("--targets x0,x1 y0,zz --attributes a0,a1 b0,b1", 1, "second targets, the vectors have 1"),
        ("--targets x.txt y0,y1 --attributes a0,a1 b0,b1", 1, "'x.txt' is neither a file"),
        ("--axis a0:b0 --words vectors.bin", 1, "is binary data"),
        ("--axis a0:b0 --words /dev/null", 1, "is empty"),
        ("--axis a0", 2, "a colon between"),
        ("--axis a0:A0", 1, "the same vector"),
        ("--axis a0:b0:b1", 1, "in 0 ways"),
        ("--axis a0:b0 x1 --top 3", 2, "no words to rank"),
        ("--words x0,x1", 2, "only with --axis"),
    ],
)
def test_refusals(arguments, status, message, capsys):
    assert run(["bias", *arguments.split()]) == status
    out, errors = capsys.readouterr()
    assert (out, message in errors) == ("", True), errors


@pytest.mark.parametrize(("size", "least"), [(2, 1 / 6), (3, 1 / 20), (4, 1 / 70)])
def test_too_few_targets_to_be_significant_are_said_to_be(vectors, size, least, capsys):
    targets = [",".join(words(group, size)) for group in "xy"]
    assert (
        run(["bias", "-q", "--json", "--targets", *targets, "--attributes", "a0,a1", "b0,b1"]) == 0
    )
    out, errors = capsys.readouterr()
    assert json.loads(out)["min_p_value"] == pytest.approx(least)
    assert (f"p cannot fall below {least:.2g}" in errors) == (size < 4)


def test_own_lists_keep_their_case_where_the_vocabulary_has_capitals(vectors, capsys):
    Vectors([*vectors.words[:-1], "Capital"], vectors.matrix).save("cased.bin")
    line = "bias -i cased.bin --json --targets x0,x1,X2 y0,y1 --attributes a0,a1 b0,b1"
    for option, missing in (("", ["X2"]), (" --ignore-case", [])):
        assert run((line + option).split()) == 0
        assert json.loads(capsys.readouterr().out)["missing"] == missing


def test_python_gives_what_the_command_does(vectors, capsys):
    x, y, a, b = (words(letter, 6) for letter in "xyab")
    lists = ["--targets", ",".join(x), ",".join(y), "--attributes", ",".join(a), ",".join(b)]
    assert run(["bias", *lists, "--json"]) == 0
    assert run(["bias", "--axis", "a0:b0", "--top", "2", "--json"]) == 0
    test, *ends = map(json.loads, capsys.readouterr().out.splitlines())
    assert w2vcli.bias(vectors, targets=[x, y], attributes=[a, b]) == [test]
    ranked = w2vcli.bias(vectors, axis=[("a0", "b0")], top=2)
    assert [one | {"score": round(one["score"], 6)} for one in ranked] == ends
    with pytest.raises(W2VError, match="two lists each"):
        w2vcli.bias(vectors, targets=x[:2], attributes=a[:2])
