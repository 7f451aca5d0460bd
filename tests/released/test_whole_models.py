"""The whole models that releases wrote as `.safetensors`; README.md says how each was made."""

import json
import lzma
import shutil
from pathlib import Path

import pytest

import w2vcli
from tests.released.test_released import TOPICS

MODELS = Path(__file__).parent / "0.3.0"


def first_column(result):
    return {line.split("\t")[0] for line in result.stdout.splitlines()}


def test_a_skip_gram_model_still_recommends(w2v):
    result = w2v("recommend", "-i", MODELS / "sg.safetensors", "-n", 3, "cat")
    assert first_column(result) == TOPICS[0] - {"cat"}


def test_a_subword_model_still_reads_as_it_was_trained_and_knows_unseen_words(w2v):
    model = MODELS / "subwords.safetensors"
    assert first_column(w2v("distance", "-i", model, "-n", 3, "CAT")) == TOPICS[0] - {"cat"}
    assert first_column(w2v("distance", "-i", model, "-n", 1, "horses")) <= TOPICS[0]


def test_the_checkpoint_of_a_subword_update_hands_its_subwords_on(w2v):
    Path("new.txt").write_text("cat dog kitten\n" * 20, "utf-8")
    parent = MODELS / "subword-update.checkpoint"
    w2v("train", "--corpus", "new.txt", "--init-from", parent, "-o", "out.safetensors")
    result = w2v("distance", "-i", "out.safetensors", "-n", 1, "horses")
    assert first_column(result) <= TOPICS[0] | {"kitten"}


def test_the_checkpoint_of_a_subword_update_resumes(w2v):
    shutil.copy(MODELS / "subword-update.checkpoint", "state")
    command = ["train", "--corpus", MODELS.parent / "corpus.txt.xz", "--dim", 8, "-o", "out.bin"]
    parent = MODELS / "subwords.safetensors"
    result = w2v(*command, "--init-from", parent, "--checkpoint", "state", "--resume")
    assert "resuming from state after 1 of 5 epochs" in result.stderr
    assert first_column(w2v("distance", "-i", "out.bin", "-n", 1, "horses")) <= TOPICS[0]


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("sg", {"goat": 3.719775, "horse": 3.664470, "пять": -3.018612}),
        ("items", {"goat": -0.179332, "horse": -0.279332, "lait": -6.544042}),
    ],
)
def test_a_model_gives_the_answers_that_its_release_printed(name, answers):
    found = w2vcli.load(MODELS / f"{name}.safetensors").recommend("dog", "cat", top=3)
    assert dict(found) == pytest.approx(answers, abs=1e-5)


def test_the_checkpoint_of_an_event_log_resumes_and_gains_pairs(w2v):
    lines = lzma.decompress((MODELS.parent / "corpus.txt.xz").read_bytes()).decode().splitlines()
    events = [f"{user},{item}\n" for user, line in enumerate(lines, 1) for item in line.split()]
    Path("log.csv").write_text("user,item\n" + "".join(events), "utf-8")
    shutil.copy(MODELS / "items.checkpoint", ".")
    train = "train --corpus log.csv --session user --item item --dim 8 --threads 1 --json"
    result = w2v(*f"{train} --checkpoint items.checkpoint --resume -o m.safetensors".split())
    assert [json.loads(line)["epoch"] for line in result.stdout.splitlines()] == [*range(2, 21)]
    model = w2vcli.load("m.safetensors")
    assert model.record.pairs
    assert {item for item, _ in model.recommend("cat", top=3)} == TOPICS[0] - {"cat"}


def test_a_model_with_pairs_gives_the_answers_that_its_release_printed():
    model = w2vcli.load(MODELS.parent / "0.4.0.dev" / "items.safetensors")
    answers = {"goat": 4.711221, "horse": 4.694553, "lait": -1.769786}
    assert dict(model.recommend("dog", "cat", top=3)) == pytest.approx(answers, abs=1e-5)
