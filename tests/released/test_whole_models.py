"""The whole models that releases wrote as `.safetensors`; README.md says how each was made."""

import shutil
from pathlib import Path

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
