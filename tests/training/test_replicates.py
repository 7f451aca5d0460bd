import json
import os
import statistics
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import w2vcli
from tests.support import topic_purity, topic_sentences, write_lines
from w2vcli import Vectors
from w2vcli.analysis.replicates import interval
from w2vcli.cli.app import run

QUICK = {"dim": 8, "epochs": 2, "min_count": 1, "threads": 1}
TRAIN = "train --corpus corpus.txt --dim 16 --epochs 10 --threads 1"


def output(command, capsys, status=0):
    capsys.readouterr()
    assert run([*command.split(), "--json"]) == status
    return list(map(json.loads, capsys.readouterr().out.splitlines()))


def marked(documents):
    """Each document also has a word of its own, on each of its three lines."""
    lines = iter(topic_sentences(3 * documents))
    return [[[f"d{number}", *next(lines)] for _ in range(3)] for number in range(documents)]


def marks(model):
    return {word: model.counts[row] for row, word in enumerate(model.words) if word[0] == "d"}


def test_each_model_learns_from_another_half_of_the_lines():
    lines = iter([word for line in lines for word in line] for lines in marked(40))
    first, second = map(marks, w2vcli.train(lines, replicates=2, **QUICK))
    assert len(first) == len(second) == 20 and first.keys() != second.keys()
    assert {*first.values(), *second.values()} == {3}


def test_the_files_of_a_folder_stay_whole(monkeypatch):
    monkeypatch.setattr("w2vcli.corpus.text.BLOCK_BYTES", 100)
    Path("texts").mkdir()
    for number, lines in enumerate(marked(30)):
        line_end = ["\n", "\r\n", "\r", "\n\n"][number % 4]
        Path("texts", f"{number}.txt").write_bytes(line_end.join(map(" ".join, lines)).encode())
    for model in w2vcli.train("texts", replicates=2, **QUICK):
        assert list(marks(model).values()) == [3] * 15
    by_line, _ = w2vcli.train("texts", replicates=2, unit="line", **QUICK)
    assert min(marks(by_line).values()) < 3


def test_one_long_line_is_halved_in_stretches():
    line = [word for words in topic_sentences(400, lengths=(10, 10)) for word in words]
    assert [one.counts.sum() for one in w2vcli.train([line], replicates=2, **QUICK)] == [2000] * 2


def test_the_folder_is_replaced_whole_or_not_at_all(capsys):
    write_lines("corpus.txt", topic_sentences())
    assert run(f"{TRAIN} --replicates 3 -o models".split()) == 0
    first = Path("models/replicate-1.safetensors").read_bytes()
    assert run(f"{TRAIN} --replicates 2 -o models --min-count 9999".split()) == 1
    assert len(os.listdir("models")) == 3
    assert run(f"{TRAIN} --replicates 2 -o models/".split()) == 0
    assert sorted(os.listdir("models")) == ["replicate-1.safetensors", "replicate-2.safetensors"]
    assert Path("models/replicate-1.safetensors").read_bytes() == first
    assert topic_purity(w2vcli.load("models/replicate-2.safetensors")) > 0.9
    assert sorted(os.listdir()) == ["corpus.txt", "models"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--replicates 1 -o models", 2, "2 or more"),
        ("--replicates 2", 2, "--output"),
        ("--replicates 2 -o corpus.txt", 2, "must be a folder"),
        ("--replicates 2 -o .", 2, "the working folder cannot be replaced"),
        ("--replicates 2 -o ..", 1, "holds other files"),
        ("--replicates 2 -o no/models", 1, "does not exist"),
        ("--replicates 2 -o models --checkpoint run", 2, "--checkpoint cannot go with"),
        ("--replicates 2 -o models --mpi", 2, "--mpi cannot go with"),
    ],
)
def test_refusals(options, status, message, capsys):
    write_lines("corpus.txt", topic_sentences(50))
    assert run(f"{TRAIN} {options}".split()) == status
    assert message in capsys.readouterr().err
    assert os.listdir() == ["corpus.txt"]


@pytest.mark.parametrize("corpus", ["texts", "t*"])
def test_the_folder_may_not_lie_in_the_corpus(corpus, capsys):
    Path("texts").mkdir()
    write_lines("texts/one", topic_sentences(50))
    assert run(f"train --corpus {corpus} --replicates 2 -o texts/models".split()) != 0
    assert "inside" in capsys.readouterr().err
    assert os.listdir("texts") == ["one"]


@pytest.mark.parametrize("count", [2, 3, 20, 200])
def test_the_interval_is_students(count):
    values = np.random.default_rng(0).normal(size=count)
    low, high = stats.t.interval(
        0.95, count - 1, values.mean(), stats.sem(values) * (count + 1) ** 0.5
    )
    assert interval(values, np.inf) == pytest.approx(
        {"score": values.mean(), "low": low, "high": high}, abs=1e-4
    )


def test_a_cosine_stays_within_its_range():
    assert interval([0.9, -0.8]) == {"score": 0.05, "low": -1, "high": 1}


@pytest.fixture
def models():
    """Five noisy models, each with its words in another order, and the first with one more."""
    rng = np.random.default_rng(0)
    words, matrix = np.array([f"w{number}" for number in range(30)]), rng.normal(size=(30, 6))
    Path("models").mkdir()
    models = []
    for number in range(5):
        rows = rng.permutation(30 if number == 0 else 29)
        noisy = matrix + 0.3 * rng.normal(size=matrix.shape)
        models.append(Vectors(words[rows].tolist(), noisy[rows]))
        models[-1].save(f"models/{number}.bin")
    return models


def test_similarity_of_words_and_of_texts(models, capsys):
    expected = interval([model.similarity("w1", "w2") for model in models])
    for options in "", "--lowercase":
        (found,) = output(f"similarity -i models w1 w2 {options}", capsys)
        assert found.pop("words") == ["w1", "w2"]
        assert found == pytest.approx(expected, abs=1e-5)
    assert run(["similarity", "-i", "models", "w1", "w29"]) == 1
    assert "'w29' is in only 1 of the 5 models" in capsys.readouterr().err


def test_distance_tells_how_often_a_word_is_near(models, capsys):
    found = output("distance -i models w1 --top 4", capsys)
    shared = [f"w{number}" for number in range(29)]
    nearest = [[word for word, _ in one.neighbours("w1", top=4, among=shared)] for one in models]
    assert len(found) == 4 and found == sorted(found, key=lambda one: -one["score"])
    for one in found:
        word = one.pop("word")
        expected = interval([model.similarity("w1", word) for model in models])
        share = statistics.mean(word in words for words in nearest)
        assert one == pytest.approx(expected | {"share": share}, abs=1e-5)
    batch = output("distance -i models --all --top 4", capsys)
    for query in "w1", "w28":
        alone = output(f"distance -i models {query} --top 4", capsys)
        own = [one for one in batch if one["query"] == query]
        assert own == [pytest.approx(one | {"query": query}, abs=1e-5) for one in alone]
    assert run(["distance", "-i", "models", "w1", "--top", "1"]) == 0
    assert len(capsys.readouterr().out.split("\t")) == 5


def test_bias_has_an_interval(models, capsys):
    lists = [[f"w{number}" for number in range(start, start + 5)] for start in (0, 5, 10, 15)]
    x, y, a, b = map(",".join, lists)
    (found,) = output(f"bias -i models --targets {x} {y} --attributes {a} {b}", capsys)
    test = {"targets": lists[:2], "attributes": lists[2:]}
    expected = interval([w2vcli.bias(one, **test)[0]["effect_size"] for one in models], np.inf)
    expected["effect_size"] = expected.pop("score")
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    assert w2vcli.bias(models, **test) == [found]

    first, *_, last = output("bias -i models --axis w1:w2 --top 2", capsys)
    each = [w2vcli.bias(one, axis=[("w1", "w2")], words=first["word"])[0] for one in models]
    expected = interval([one["score"] for one in each]) | {"word": first["word"]}
    assert first == pytest.approx(expected, abs=1e-5) and first["score"] > 0 > last["score"]
