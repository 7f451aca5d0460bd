import json
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import w2vcli
from tests.support import topic_sentences
from tests.systems import needs_dev_fd
from w2vcli.analysis.alignment import Alignment
from w2vcli.cli.app import run
from w2vcli.vectors import Vectors

DIM = 20
ROTATION = ortho_group.rvs(DIM, random_state=0)


def space(count):
    matrix = np.random.default_rng(0).normal(size=(count, DIM))
    return [f"w{row}" for row in range(count)], matrix


def test_a_known_rotation_is_recovered_for_unshared_words_too():
    words, matrix = space(300)
    Vectors(words, matrix).save("source.bin")
    kept = np.random.default_rng(1).permutation(300)[:200]
    Vectors([words[row] for row in kept], 3 * matrix[kept] @ ROTATION).save("target.txt")
    assert run(["align", "source.bin", "target.txt", "-o", "out.safetensors"]) == 0
    written = w2vcli.load("out.safetensors")
    assert written.words == words
    np.testing.assert_allclose(written.matrix, matrix @ ROTATION, atol=1e-4)


def test_the_rotation_of_noisy_vectors_is_scipys():
    words, matrix = space(300)
    noisy = matrix @ ROTATION + np.random.default_rng(1).normal(size=matrix.shape)
    units = (m / np.linalg.norm(m, axis=1, keepdims=True) for m in (matrix, noisy))
    found = Alignment(Vectors(words, matrix), Vectors(words, noisy)).rotation
    np.testing.assert_allclose(found, orthogonal_procrustes(*units)[0], atol=1e-5)


@pytest.mark.parametrize("restrict", [None, 0])
def test_planted_changes_outrank_rare_words_that_moved_farther(restrict):
    words, matrix = space(4000)
    random = np.random.default_rng(1)
    noise = np.linspace(0.2, 1.5, 4000)[:, None] ** 2 * random.normal(size=matrix.shape)
    target = matrix + noise
    planted = [30, 400, 900]
    target[planted] += matrix[[2000, 2001, 2002]] * 1.5
    alignment = Alignment(Vectors(words, matrix), Vectors(words, target @ ROTATION))
    moves = alignment.moves(3, restrict)
    assert {move.word for move in moves} == {words[row] for row in planted}
    farther = [m for m in alignment.moves(4000, 0) if m.distance > max(m.distance for m in moves)]
    assert len(farther) > 100


def test_a_word_that_changes_topic_between_two_corpora_is_listed_first(capsys):
    before = topic_sentences(3000, topics=12)
    renamed = {"t0w0": "t0new", "t5w0": "t0w0"}
    after = [[renamed.get(w, w) for w in line] for line in topic_sentences(3000, 12, seed=1)]
    for seed, (name, corpus) in enumerate({"before.bin": before, "after.bin": after}.items()):
        w2vcli.train(corpus, model="sg", dim=DIM, seed=seed, threads=1).save(name)
    assert run(["align", "before.bin", "after.bin", "--top", "2", "--json"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert first["word"] == "t0w0"
    assert first["distance"] > 0.7 > 0.2 > second["distance"]
    assert {word[:2] for word in first["source_neighbours"]} == {"t0"}
    assert {word[:2] for word in first["target_neighbours"]} == {"t5"}

    assert run(["align", "before.bin", "after.bin", "--top", "1"]) == 0
    word, _, _, *sides = capsys.readouterr().out.removesuffix("\n").split("\t")
    assert (word, sides[1].split()) == ("t0w0", first["target_neighbours"])


def test_words_are_shared_as_queries_find_them_but_only_once():
    words, matrix = space(50)
    source = Vectors(["Paris", "paris", "ROME", "Rome", "cafe\u0301", *words[5:]], matrix)
    target = Vectors(["x", "paris", "rome", "y", "café", *words[5:]], matrix @ ROTATION)
    alignment = Alignment(source, target)
    assert (alignment.shared, alignment.mean_cosine) == (48, pytest.approx(1))


def test_a_subword_model_keeps_its_unseen_words():
    model = w2vcli.train(topic_sentences(300), subwords=True, buckets=500, dim=DIM, threads=1)
    model.save("source.bin")
    noise = np.random.default_rng(0).normal(size=model.matrix.shape)
    target = Vectors(model.words, model.matrix @ ROTATION + 0.01 * noise)
    target.save("target.bin")
    assert run(["align", "source.bin", "target.bin", "-o", "out.bin"]) == 0
    rotation, written = Alignment(model, target).rotation, w2vcli.load("out.bin")
    for word in ("t1w1", "t1w1unseen"):
        np.testing.assert_allclose(written[word], model[word] @ rotation, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "sg", "lowercase": True},
        {"model": "cbow", "hs": True},
        {"model": "glove"},
        {"subwords": True, "buckets": 500},
        {"session": "user", "item": "item"},
    ],
    ids=str,
)
def test_every_part_of_a_model_is_rotated_or_kept(options):
    """It looks at the files themselves, so that it also covers any part that models gain."""
    corpus = topic_sentences(300)
    if "session" in options:
        rows = (f"{user},{item}\n" for user, items in enumerate(corpus) for item in items)
        (corpus := Path("log.csv")).write_text("user,item\n" + "".join(rows))
    model = w2vcli.train(corpus, dim=DIM, threads=1, **options)
    model.save("a.safetensors")
    Vectors(model.words, model.matrix @ ROTATION).save("b.bin")
    assert run(["align", "a.safetensors", "b.bin", "-o", "c.safetensors"]) == 0
    rotation = Alignment(model, w2vcli.load("b.bin")).rotation
    with safe_open("a.safetensors", "np") as old, safe_open("c.safetensors", "np") as new:
        assert (old.metadata(), old.keys()) == (new.metadata(), new.keys())
        for name in old.keys():  # noqa: SIM118
            tensor = old.get_tensor(name)
            is_table = tensor.dtype.kind == "f" and tensor.shape[1:] == (DIM,)
            expected = tensor @ rotation if is_table else tensor
            np.testing.assert_allclose(new.get_tensor(name), expected, atol=1e-4, err_msg=name)
    assert run(["convert", "a.safetensors", "d.safetensors"]) == 0
    assert Path("d.safetensors").read_bytes() == Path("a.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("command", "loss"),
    [
        ("align a.safetensors a.safetensors -o b.txt", "its subwords and what it records"),
        ("convert a.safetensors b.bin", "as fasttext the model loses what it records"),
        ("convert a.safetensors b.safetensors --normalize", "loses its subwords"),
    ],
)
def test_a_part_that_cannot_be_kept_is_named(command, loss, capsys):
    model = w2vcli.train(topic_sentences(300), subwords=True, buckets=500, dim=DIM, threads=1)
    model.save("a.safetensors")
    assert run(command.split()) == 0
    assert loss in capsys.readouterr().err


def test_the_list_is_ordered_by_its_last_column(capsys):
    words, matrix = space(2000)
    noise = np.random.default_rng(1).normal(size=matrix.shape) * np.linspace(0.2, 1, 2000)[:, None]
    Vectors(words, matrix).save("a.bin")
    Vectors(words, matrix + noise).save("b.bin")
    assert run(["align", "a.bin", "b.bin"]) == 0
    last = [float(line.split("\t")[-1]) for line in capsys.readouterr().out.splitlines()]
    assert last == sorted(last, reverse=True) and last[0] > last[-1] > 0


def test_standard_output_gets_the_vectors_alone(capfd):
    Vectors(*space(50)).save("a.bin")
    assert run(["align", "a.bin", "a.bin", "-o", "-"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert (lines[0], len(lines)) == (f"50 {DIM}", 51)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("a.bin narrow.bin -o out.bin", 1, "20 dimensions and the target 5"),
        ("a.bin few.bin -o out.bin", 1, "share 10 words"),
        ("a.bin few.bin -o few.bin", 2, "same file as the input"),
        pytest.param(
            "a.bin a.bin -o /dev/stdout --json",
            2,
            "--json needs standard output",
            marks=needs_dev_fd,
        ),
        ("- -", 2, "only one input"),
        ("a.bin a.bin -o - --json", 2, "--json needs standard output"),
    ],
)
def test_refusals(arguments, status, message, capsys):
    words, matrix = space(50)
    Vectors(words, matrix).save("a.bin")
    Vectors(words, matrix[:, :5]).save("narrow.bin")
    Vectors(words[:10], matrix[:10]).save("few.bin")
    assert run(["align", *arguments.split()]) == status
    assert message in capsys.readouterr().err
    assert not Path("out.bin").exists()


def test_no_drift_is_printed_as_minus_zero(capsys):
    Vectors(*space(50)).save("a.bin")
    assert run(["align", "a.bin", "a.bin", "--top", "50"]) == 0
    assert {line.split("\t")[1] for line in capsys.readouterr().out.splitlines()} == {"0.0000"}


def test_python_gives_what_the_command_does(capsys):
    words, matrix = space(300)
    noise = np.random.default_rng(1).normal(size=matrix.shape)
    Vectors(words, matrix).save("a.bin")
    Vectors(words, (matrix + 0.2 * noise) @ ROTATION).save("b.bin")
    assert run(["align", "a.bin", "b.bin", "-o", "c.bin", "--top", "5", "--json"]) == 0
    rotated, moves = w2vcli.align(w2vcli.load("a.bin"), w2vcli.load("b.bin"), top=5)
    assert moves == list(map(json.loads, capsys.readouterr().out.splitlines()))
    np.testing.assert_allclose(rotated.matrix, w2vcli.load("c.bin").matrix, atol=1e-5)
