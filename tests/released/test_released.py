"""Today's commands on the files that releases wrote; README.md says how each was made."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

HERE = Path(__file__).parent
TOPICS = [
    {"cat", "dog", "horse", "goat"},
    {"café", "thé", "crème", "lait"},
    {"один", "два", "три", "пять"},
]
TRAIN = "train --corpus corpus.txt.xz --dim 8 --threads 1 --json -o out.vec"
OPTIONS = {
    "cbow": "",
    "sg": "--sg",
    "hs": "--hs",
    "subwords": "--subwords --buckets 32",
    "subwords-hs": "--subwords --buckets 32 --hs",
    "glove": "--glove",
    "init-from": "--sg --init-from vectors.txt",
}


@pytest.fixture(autouse=True, params=["0.1.0", "0.2.0", "0.3.0", "0.4.0"])
def release(request, empty_folder):
    """Copies one release's files, and the inputs that they were made from, to the test's folder."""
    shutil.copytree(HERE / request.param, ".", dirs_exist_ok=True, copy_function=shutil.copy)
    for name in ("corpus.txt.xz", "phrases.txt", "vectors.txt"):
        shutil.copy(HERE / name, ".")
    return request.param


def read_vectors(path):
    rows = [line.split() for line in Path(path).read_text("utf-8").splitlines()[1:]]
    return {word: np.array(numbers, np.float32) for word, *numbers in rows}


def stored_state(checkpoint):
    with safe_open(checkpoint, "np") as file:
        return json.loads(file.metadata()["state"])


def assert_topics_are_apart(vectors):
    """Each word's three nearest neighbours must be the rest of its topic."""
    unit = {word: vectors[word] / np.linalg.norm(vectors[word]) for word in set.union(*TOPICS)}
    for topic in TOPICS:
        for word in topic:
            cosines = {other: unit[word] @ unit[other] for other in unit}
            assert set(sorted(cosines, key=cosines.get)[-4:]) == topic


@pytest.mark.parametrize("name", OPTIONS)
def test_a_checkpoint_resumes_under_the_command_that_wrote_it(w2v, release, name):
    checkpoint = f"{name}.checkpoint"
    (first_loss,) = stored_state(checkpoint)["position"]["losses"]
    result = w2v(*f"{TRAIN} --checkpoint {checkpoint} --resume {OPTIONS[name]}".split())
    assert "resuming" in result.stderr
    assert "warning" not in result.stderr
    epochs = [json.loads(line) for line in result.stdout.splitlines()]
    last = 15 if release >= "0.3.0" and name != "init-from" else 5
    assert [epoch["epoch"] for epoch in epochs] == list(range(2, last + 1))
    # Before 0.3.0, CBOW skipped a negative that was the centre word, which among 12 words
    # lowered the least possible loss from 0.294 to 0.277.
    allowance = 0.02 if release < "0.3.0" and name in ("cbow", "subwords") else 0
    assert epochs[0]["loss"] < first_loss + allowance  # as it would not be from fresh weights
    assert_topics_are_apart(read_vectors("out.vec"))
    assert stored_state(checkpoint)["is_finished"]


@pytest.mark.parametrize("name", OPTIONS)
def test_a_checkpoint_gives_all_its_words_to_init_from(w2v, name):
    Path("new.txt").write_text("cat dog kitten café один\n" * 20, "utf-8")
    w2v("train", "--corpus", "new.txt", "--init-from", f"{name}.checkpoint", "-o", "out.vec")
    vectors = read_vectors("out.vec")
    if name == "init-from":  # a word that only its own --init-from vectors had
        assert vectors.pop("unseen").tolist() == read_vectors("vectors.txt")["unseen"].tolist()
    assert set(vectors) == set.union(*TOPICS, {"kitten"})
    assert all(vector.any() and np.isfinite(vector).all() for vector in vectors.values())


def test_a_phrase_table_joins_what_it_joined_then(w2v):
    result = w2v("phrases", "--corpus", "phrases.txt", "--table", "phrases.tsv")
    assert result.stdout.splitlines() == [
        "we read the new_york_times",
        "a café_crème please",
        "new_york_times says so",
        "one more café_crème",
        'she got 12"_vinyl in new_york',
        'his 12"_vinyl broke',
    ]


def test_a_safetensors_file_holds_every_word_and_number(w2v):
    w2v("convert", "vectors.safetensors", "out.vec")
    found, expected = read_vectors("out.vec"), read_vectors("vectors.txt")
    assert list(found) == list(expected)
    np.testing.assert_array_equal(list(found.values()), list(expected.values()))
