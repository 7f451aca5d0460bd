import json
import random
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.support import topic_purity, write_lines


def communities(path="edges.txt", groups=4, size=9):
    """A ring of groups, with a few edges inside each and one to the next."""
    rng = random.Random(0)
    edges = [(f"t{group}w0", f"t{(group + 1) % groups}w1") for group in range(groups)]
    for group in range(groups):
        for node in range(size):
            others = rng.sample([other for other in range(size) if other != node], 3)
            edges += [(f"t{group}w{node}", f"t{group}w{other}") for other in others]
    return write_lines(path, edges)


@pytest.mark.parametrize(
    "options",
    [{}, {"walk_length": 5}, {"p": 0.5, "q": 2}, {"model": "cbow"}, {"model": "glove"}],
    ids=str,
)
def test_a_small_graph_shows_its_communities(options):
    vectors = w2vcli.train(communities(), graph=True, **options)
    assert len(vectors) == 36
    assert topic_purity(vectors) > 0.95


def test_from_edges_to_neighbours(w2v):
    edges = Path(communities()).read_text().replace(" ", "\t").replace("t0w5", "New York")
    w2v("train", "--corpus", "-", "--graph", "-o", "nodes.safetensors", stdin=edges)
    answer = w2v("distance", "-i", "nodes.safetensors", "New York").stdout
    assert "t0w" in answer.splitlines()[0]


def test_tokenize_prints_the_walks_that_train_sees(w2v):
    options = ["--corpus", communities(), "--graph", "--q", 2, "--seed", 3]
    tokens = w2v("tokenize", *options).stdout.split()
    w2v("train", *options, "--save-vocab", "counts.txt")
    counts = dict(map(str.split, Path("counts.txt").read_text().splitlines()))
    assert counts == {node: str(tokens.count(node)) for node in {*tokens}}


def test_tokenize_keeps_names_with_spaces_apart(w2v):
    options = ["--corpus", "-", "--graph", "--no-header", "--walks", 1, "--walk-length", 2]
    assert w2v("tokenize", *options, stdin="a b,c\n").stdout == "a b\tc\nc\ta b\n"
    first = w2v("tokenize", *options, "--json", stdin="a b,c\n").stdout.splitlines()[0]
    assert json.loads(first) == {"tokens": ["a b", "c"]}


def stop(epoch):
    raise InterruptedError


def test_a_run_resumes_only_with_the_same_walks():
    path, options = communities(), {"graph": True, "epochs": 3, "threads": 1, "q": 2}
    saving = {"checkpoint": "run.checkpoint", "resume": True}
    with pytest.raises(InterruptedError):
        w2vcli.train(path, **options, **saving, on_epoch=stop)
    saved, epochs = Path("run.checkpoint").read_bytes(), []
    resumed = w2vcli.train(path, **options, **saving, on_epoch=epochs.append)
    assert len(epochs) == 2
    assert np.array_equal(resumed.matrix, w2vcli.train(path, **options).matrix)
    Path("run.checkpoint").write_bytes(saved)
    with pytest.warns(UserWarning, match="it has q=2.0 where this run has q=3.0"):
        w2vcli.train(path, **options | {"q": 3}, **saving)


@pytest.mark.parametrize("walk_length", [5, 80])
@pytest.mark.parametrize("corpus", [["more.txt"], ["edges.txt", "more.txt"]], ids=len)
def test_an_update_places_new_nodes(corpus, walk_length):
    options = {"graph": True, "walk_length": walk_length}
    old = w2vcli.train(communities(), **options)
    edges = [(f"t{group}w99", f"t{group}w{node}") for group in range(4) for node in (2, 3, 4)]
    write_lines("more.txt", edges)
    new = w2vcli.train(corpus, **options, no_header=True, init_from=old)
    assert len(new) == 40
    assert topic_purity(new) > 0.95
    unit = new.matrix / np.linalg.norm(new.matrix, axis=1, keepdims=True)
    for group in range(4):
        nearest = np.argsort(-unit @ unit[list(new.words).index(f"t{group}w99")])[:4]
        assert {new.words[row][:2] for row in nearest} == {f"t{group}"}


def test_an_update_of_a_graph_never_reads_edges_as_text():
    old = w2vcli.train(communities(), graph=True)
    with pytest.raises(w2vcli.W2VError, match="add graph=True"):
        w2vcli.train("edges.txt", init_from=old)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 2}, "p applies only with graph=True"),
        ({"graph": True, "q": 0}, "q must be from"),
        ({"graph": True, "walk_length": 1}, "walk_length must be a whole number from 2"),
        ({"graph": True, "text": "body"}, "text cannot go with graph=True"),
        ({"graph": True, "tokenize": "words"}, "nodes stay whole"),
        ({"graph": True, "weight": "size"}, "no column 'size'"),
    ],
)
def test_options_that_make_no_sense(options, message):
    with pytest.raises(w2vcli.W2VError, match=message):
        w2vcli.train(communities(), **options)
