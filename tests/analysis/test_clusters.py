import json
import sys

import numpy as np
import pytest

from w2vcli.analysis.clusters import cluster_words
from w2vcli.cli.app import run
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors


def named(matrix):
    return Vectors([f"w{row}" for row in range(len(matrix))], matrix)


def planted(classes, words):
    """Word i lies near direction i % classes, at any length."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(classes, 32))[np.arange(words) % classes]
    matrix += random.normal(scale=0.1, size=matrix.shape)
    return named(matrix * random.uniform(0.01, 100, (words, 1)))


@pytest.mark.parametrize("seed", range(5))
def test_finds_planted_classes_whatever_the_lengths(seed):
    assert cluster_words(planted(20, 6000), 20, seed).tolist() == [i % 20 for i in range(6000)]


@pytest.mark.parametrize("enough_a_class", [30, 4000], ids=["from a sample", "from all"])
def test_fits_as_well_as_scikit_learn(monkeypatch, enough_a_class):
    from sklearn.cluster import KMeans

    monkeypatch.setattr("w2vcli.analysis.clusters._ENOUGH_A_CLASS", enough_a_class)
    matrix = np.random.default_rng(1).normal(size=(2000, 10))
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)

    def mean_cosine(labels):
        return sum(np.linalg.norm(matrix[labels == c].sum(axis=0)) for c in range(30)) / 2000

    theirs = KMeans(30, random_state=0).fit_predict(matrix)
    assert mean_cosine(cluster_words(named(matrix), 30, 1)) > mean_cosine(theirs) - 0.005


def test_a_class_that_the_sample_may_miss_is_not_left_empty(monkeypatch):
    monkeypatch.setattr("w2vcli.analysis.clusters._ENOUGH_A_CLASS", 2)
    matrix = np.eye(3)[[0] * 200 + [1] * 200 + [2]]
    assert cluster_words(named(matrix), 3, 1).tolist() == [0] * 200 + [1] * 200 + [2]


def test_the_seed_fixes_the_result():
    vectors = named(np.random.default_rng(2).normal(size=(500, 8)))
    first, again, other = (cluster_words(vectors, 10, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("matrix", [np.ones((6, 3)), np.zeros((6, 3)), np.eye(6)[:, :3]])
@pytest.mark.parametrize("classes", [1, 4, 6])
def test_no_class_is_empty(matrix, classes):
    assert set(cluster_words(named(matrix), classes, 1).tolist()) == set(range(classes))


def test_refuses_more_classes_than_words():
    with pytest.raises(W2VError, match="cannot make 4 classes of 3 words"):
        cluster_words(named(np.eye(3)), 4, 1)


def test_the_command_prints_lines_json_or_a_summary(capsys, monkeypatch):
    planted(3, 30).save("vectors.bin")
    assert run(["cluster"]) == 0
    assert capsys.readouterr().out == "".join(f"w{i}\t{i % 3}\n" for i in range(30))
    assert run(["cluster", "-k", "3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[4]) == {"word": "w4", "class": 1}
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run(["cluster", "-k", "3"]) == 0
    shown = capsys.readouterr().out
    assert "w1 w4 w7" in shown and "w28" not in shown
