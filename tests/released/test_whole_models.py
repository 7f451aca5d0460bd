"""The whole models that releases wrote as `.safetensors`; README.md says how each was made."""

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
