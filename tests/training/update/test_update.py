import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.support import topic_purity, topic_sentences, write_lines
from w2vcli.errors import W2VError
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job
from w2vcli.vectors import Vectors

OLD = topic_sentences(3000, topics=20)
# Topic 0 is gone, topic 20 is new, and each other topic gains the word w10.
NEW = [s for s in topic_sentences(3000, 21, 11, seed=1) if not s[0].startswith("t0w")]


def train(sentences, options=None, **job):
    return run_job(
        Job([write_lines("text", sentences)], Choices(**options or {}), threads=1, **job)
    )


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("dim", [24, 150])  # more shared words than dimensions, and fewer
@pytest.mark.parametrize(
    "options", [{}, {"model": "sg"}, {"hs": True}, {"model": "glove", "epochs": 30}], ids=str
)
def test_old_words_stay_and_new_words_join_their_topics(options, dim, scale):
    old = train(OLD, options | {"dim": dim})
    old = Vectors(old.words, old.matrix * scale)
    old.save("old.txt")
    new = train(NEW, options | {"seed": 9}, init_from="old.txt")

    assert new.words[: len(old)] == old.words
    assert set(new.words) == set(old.words) | {word for line in NEW for word in line}
    absent = np.array([word.startswith("t0w") for word in old.words])
    kept = new.matrix[: len(old)]
    assert (kept == old.matrix).all(axis=1).tolist() == absent.tolist()
    assert cosines(kept, old.matrix).min() > 0.85
    assert topic_purity(new) > 0.98


def test_a_word_whose_use_changes_moves():
    train(OLD, {"dim": 24}, output="old.bin")
    changed = [["t1w0" if w == "t2w0" else w for w in s if w != "t1w0"] for s in OLD]
    new = train(changed, init_from="old.bin")
    assert new.similarity("t1w0", "t2w5") > 0.5


def test_a_known_word_trains_however_rare_it_now_is():
    old = train(OLD, {"dim": 24}, output="old.bin")
    new = train([*NEW, ["t0w0", "rare", "t1w1"]], init_from="old.bin")
    assert "rare" not in new
    assert (new["t0w0"] != old["t0w0"]).any()


def test_a_checkpoint_stands_for_the_model_of_its_run():
    train(OLD, {"dim": 24}, output="old.safetensors", checkpoint="old.state")
    first, second = (train(NEW[:900], init_from=name) for name in ("old.safetensors", "old.state"))
    assert (first.words, first.matrix.tobytes()) == (second.words, second.matrix.tobytes())


def test_vectors_that_do_not_fit_are_refused():
    Vectors(["A", "B"], np.eye(2)).save("old.bin")
    with pytest.raises(W2VError, match=r"--dim is 5, but old\.bin has 2"):
        train(NEW, {"dim": 5}, init_from="old.bin")
    with pytest.raises(W2VError, match="has a vector for no word of this corpus"):
        train(NEW, init_from="old.bin")
    Vectors(["t1w0", "t1w1", "t1w2", "t2w0"], np.full((4, 2), 0.3)).save("old.bin")
    with pytest.raises(W2VError, match="gives every word one vector"):
        train(NEW, init_from="old.bin")


@pytest.mark.parametrize("power", [-90, 80])  # squares that float32 cannot hold
def test_the_update_does_not_depend_on_the_old_vectors_scale(power):
    old = train(OLD, {"dim": 24}, output="old.bin")
    Vectors(old.words, np.ldexp(old.matrix, power)).save("scaled.bin")
    plain, scaled = (train(NEW[:900], init_from=name) for name in ("old.bin", "scaled.bin"))
    np.testing.assert_allclose(np.ldexp(scaled.matrix, -power), plain.matrix, atol=1e-3)


@pytest.mark.parametrize("options", [{}, {"model": "sg"}, {"hs": True}], ids=str)
@pytest.mark.parametrize("topics", [4, 24])  # fewer words than dimensions, and more
def test_an_update_of_one_topic_keeps_it_together(options, topics):
    old = train(topic_sentences(100 * topics, topics), options, output="old.bin")
    new = train(topic_sentences(100, topics=1, words=11, seed=1), options, init_from="old.bin")
    topic = [f"t0w{word}" for word in range(10)]

    def nearness(vectors, words):
        return np.mean([vectors.similarity(a, b) for a in words for b in topic if a != b])

    assert nearness(new, topic) > nearness(old, topic) - 0.03
    assert nearness(new, ["t0w10"]) > nearness(old, topic) - 0.03


def test_a_slow_seller_gets_a_vector_unless_a_minimum_count_is_given():
    train(OLD, {"dim": 24}, output="old.bin")
    night = NEW[:300] + [["t1w0", "slow", "t1w1"]] * 4
    assert train(night, init_from="old.bin").neighbours("slow")[0].word.startswith("t1w")
    assert "slow" not in train(night, {"min_count": 5}, init_from="old.bin")


@pytest.mark.parametrize(("lines", "least"), [(100, 2), (3000, 3), (30_000, 5)])
def test_a_new_word_needs_the_texts_share_of_the_minimum_count(lines, least):
    old = train(OLD, {"dim": 8})
    rare = [["t1w0", f"seen{count}"] for count in range(1, 7) for _ in range(count)]
    new = train(topic_sentences(lines, seed=1) + rare, {"epochs": 1}, init_from=old)
    assert set(new.words[len(old) :]) == {f"seen{count}" for count in range(least, 7)}


@pytest.mark.parametrize(
    "options", [{"subwords": True, "buckets": 500}, {"model": "sg"}, {"model": "glove"}], ids=str
)
def test_the_checkpoint_of_an_update_keeps_every_part_of_its_model(options):
    train(OLD, options | {"dim": 8}, output="monday.safetensors")
    night = {"output": "tuesday.safetensors", "checkpoint": "tuesday.state"}
    train(NEW[:300], init_from="monday.safetensors", **night)
    for parent in night.values():
        train(NEW[300:600], init_from=parent, output=f"{parent}.safetensors")
    of_model, of_checkpoint = (load_file(f"{parent}.safetensors") for parent in night.values())
    assert of_checkpoint.keys() == of_model.keys() == load_file("monday.safetensors").keys()
    for name, tensor in of_model.items():
        np.testing.assert_array_equal(of_checkpoint[name], tensor)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ["cbow", "sg", "glove"])
def test_an_update_may_share_only_one_word_with_its_parent(model):
    old = train(OLD[:1500], {"model": model, "dim": 8})
    new = train([["t1w0", "zork", "blip"]] * 6, init_from=old)
    assert np.isfinite(new.matrix).all()
    assert new["zork"].any()


def test_an_option_of_the_parents_model_needs_no_flag_for_that_model():
    old = train(OLD, {"model": "glove", "dim": 8})
    assert train(NEW[:300], {"x_max": 20}, init_from=old).record.settings["x_max"] == 20
