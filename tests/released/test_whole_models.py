"""The whole models that releases wrote as `.safetensors`; README.md says how each was made."""

import json
import lzma
import shutil
from pathlib import Path

import pytest

import w2vcli
from tests.released.test_released import TOPICS, TRAIN, assert_topics_are_apart, read_vectors

HERE = Path(__file__).parent
EVENT_LOG_EPOCHS = {"0.3.0": 20, "0.4.0": 50}


@pytest.fixture(params=["0.3.0", "0.4.0"])
def models(request):
    return HERE / request.param


def first_column(result):
    return {line.split("\t")[0] for line in result.stdout.splitlines()}


def test_a_skip_gram_model_still_recommends(w2v, models):
    result = w2v("recommend", "-i", models / "sg.safetensors", "-n", 3, "cat")
    assert first_column(result) == TOPICS[0] - {"cat"}


def test_a_subword_model_still_reads_as_it_was_trained_and_knows_unseen_words(w2v, models):
    model = models / "subwords.safetensors"
    assert first_column(w2v("distance", "-i", model, "-n", 3, "CAT")) == TOPICS[0] - {"cat"}
    assert first_column(w2v("distance", "-i", model, "-n", 1, "horses")) <= TOPICS[0]


def test_the_checkpoint_of_a_subword_update_hands_its_subwords_on(w2v, models):
    Path("new.txt").write_text("cat dog kitten\n" * 20, "utf-8")
    parent = models / "subword-update.checkpoint"
    w2v("train", "--corpus", "new.txt", "--init-from", parent, "-o", "out.safetensors")
    result = w2v("distance", "-i", "out.safetensors", "-n", 1, "horses")
    assert first_column(result) <= TOPICS[0] | {"kitten"}


def test_the_checkpoint_of_a_subword_update_resumes(w2v, models):
    shutil.copy(models / "subword-update.checkpoint", "state")
    command = ["train", "--corpus", HERE / "corpus.txt.xz", "--dim", 8, "-o", "out.bin"]
    parent = models / "subwords.safetensors"
    result = w2v(*command, "--init-from", parent, "--checkpoint", "state", "--resume")
    assert "resuming from state after 1 of 5 epochs" in result.stderr
    assert first_column(w2v("distance", "-i", "out.bin", "-n", 1, "horses")) <= TOPICS[0]


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("0.3.0/sg", {"goat": 3.719775, "horse": 3.664470, "пять": -3.018612}),
        ("0.3.0/items", {"goat": -0.179332, "horse": -0.279332, "lait": -6.544042}),
        ("0.4.0/sg", {"goat": 3.720411, "horse": 3.661368, "пять": -3.062057}),
        ("0.4.0/items", {"goat": 4.711221, "horse": 4.694553, "lait": -1.769786}),
    ],
)
def test_a_model_gives_the_answers_that_its_release_printed(name, answers):
    found = w2vcli.load(HERE / f"{name}.safetensors").recommend("dog", "cat", top=3)
    assert dict(found) == pytest.approx(answers, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("cbow.safetensors", [0.981298]),
        ("glove.safetensors", [0.989033]),
        ("graph.safetensors", [0.994991]),
        ("replicates", [0.992364, 0.974106, 1]),
    ],
)
def test_a_model_gives_the_similarity_that_its_release_printed(w2v, name, printed):
    result = w2v("similarity", "-i", HERE / "0.4.0" / name, "cat", "dog")
    assert list(map(float, result.stdout.split())) == pytest.approx(printed, abs=1e-5)


@pytest.mark.parametrize("name", ["cbow", "sg", "glove"])
def test_a_whole_model_can_be_updated(w2v, name):
    Path("new.txt").write_text("cat dog kitten\n" * 20, "utf-8")
    parent = HERE / "0.4.0" / f"{name}.safetensors"
    w2v("train", "--corpus", "new.txt", "--init-from", parent, "-o", "out.vec")
    vectors = read_vectors("out.vec")
    assert set(vectors) == set.union(*TOPICS, {"kitten"})
    assert_topics_are_apart(vectors)


def corpus_lines():
    return lzma.decompress((HERE / "corpus.txt.xz").read_bytes()).decode().splitlines()


def test_a_float16_checkpoint_resumes(w2v):
    shutil.copy(HERE / "0.4.0" / "float16.checkpoint", "state")
    shutil.copy(HERE / "corpus.txt.xz", ".")
    result = w2v(*f"{TRAIN} --checkpoint state --resume".split())
    assert "resuming from state after 1 of 15 epochs" in result.stderr
    assert_topics_are_apart(read_vectors("out.vec"))


def test_the_checkpoint_of_a_graph_resumes(w2v):
    edges = [" ".join(line.split()[:2]) + "\n" for line in corpus_lines()]
    Path("edges.txt").write_bytes("".join(edges).encode())
    shutil.copy(HERE / "0.4.0" / "graph.checkpoint", "state")
    train = "train --corpus edges.txt --graph --no-header --dim 8 --threads 1 --epochs 3"
    result = w2v(*f"{train} --checkpoint state --resume -o out.vec".split())
    assert "resuming from state after 1 of 3 epochs" in result.stderr
    assert_topics_are_apart(read_vectors("out.vec"))


def test_a_parquet_file_holds_every_word_and_number(w2v):
    w2v("convert", HERE / "0.4.0" / "vectors.parquet", "out.vec")
    found, expected = read_vectors("out.vec"), read_vectors(HERE / "vectors.txt")
    assert list(found) == list(expected)
    assert all((found[word] == expected[word]).all() for word in found)


def test_the_checkpoint_of_an_event_log_resumes_and_has_pairs(w2v, models):
    lines = corpus_lines()
    events = [f"{user},{item}\n" for user, line in enumerate(lines, 1) for item in line.split()]
    Path("log.csv").write_text("user,item\n" + "".join(events), "utf-8")
    shutil.copy(models / "items.checkpoint", ".")
    train = "train --corpus log.csv --session user --item item --dim 8 --threads 1 --json"
    result = w2v(*f"{train} --checkpoint items.checkpoint --resume -o m.safetensors".split())
    epochs = [json.loads(line)["epoch"] for line in result.stdout.splitlines()]
    assert epochs == [*range(2, EVENT_LOG_EPOCHS[models.name] + 1)]
    model = w2vcli.load("m.safetensors")
    assert model.record.pairs
    assert {item for item, _ in model.recommend("cat", top=3)} == TOPICS[0] - {"cat"}
