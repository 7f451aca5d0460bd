import json
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread
from sklearn.decomposition import PCA

from w2vcli.analysis.plot import maps
from w2vcli.analysis.plot.drawing import build_figure
from w2vcli.cli.app import run
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.vectors import Vectors
from w2vcli.vectors.queries import Lookup


@pytest.fixture(autouse=True)
def vectors():
    """Four topics of 15 words, such as `t2w7`."""
    random = np.random.default_rng(0)
    matrix = np.tile(3 * np.eye(12)[:4], (15, 1)) + random.normal(0, 0.3, (60, 12))
    vectors = Vectors([f"t{row % 4}w{row // 4}" for row in range(60)], matrix)
    vectors.save("vectors.bin")
    return vectors


def svg_labels(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return [text.text for text in texts][:-1]  # the last is the caption


def test_pca_is_scikit_learns(vectors):
    found = maps.make_map(Lookup(vectors), maps.frequent_words(vectors, 60, 4, 1), "pca", 1)
    directions = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    pca = PCA(2).fit(directions.astype(float))
    expected = pca.transform(directions)
    np.testing.assert_allclose(found.points, expected * -np.sign(expected[0]), atol=1e-5)
    assert f"{pca.explained_variance_ratio_.sum():.0%}" in found.caption


def test_tsne_and_the_colours_keep_topics_together(vectors):
    found = maps.make_map(Lookup(vectors), maps.frequent_words(vectors, 300, 4, 1), None, 1)
    assert found.caption == "60 words, t-SNE"
    topics = np.arange(60) % 4
    distances = np.linalg.norm(found.points[:, None] - found.points, axis=2)
    assert (topics[distances.argsort(axis=1)[:, :15]] == topics[:, None]).all()
    assert found.groups == topics.tolist()


def test_neighbours_take_the_colour_of_the_nearest_given_word(vectors):
    lookup = Lookup(vectors)
    found = maps.make_map(lookup, maps.neighbourhoods(lookup, ["t0w0", "T1W0"], [], 59), "pca", 1)
    assert sorted(found.words) == sorted(vectors.words)
    assert [w for w, bold in zip(found.words, found.bold, strict=True) if bold] == ["t0w0", "t1w0"]
    for word, group in zip(found.words, found.groups, strict=True):
        assert group == (vectors.similarity(word, "t1w0") > vectors.similarity(word, "t0w0"))


def test_an_arrow_runs_from_a_pairs_first_word_to_its_second(vectors):
    lookup, pairs = Lookup(vectors), [("t0w0", "t1w0"), ("t0w1", "t1w1"), ("t1w1", "t2w1")]
    found = maps.make_map(lookup, maps.neighbourhoods(lookup, [], pairs, 0), None, 1)
    assert [(found.words[tail], found.words[head]) for tail, head in found.arrows] == pairs
    (axes,) = build_figure(found, found.words).axes
    points = axes.collections[-1].get_offsets()
    for arrow, (tail, head) in zip(axes.patches, found.arrows, strict=True):
        shaft = arrow.get_path().vertices
        assert np.linalg.norm(shaft[0] - points[tail]) < 10
        assert np.linalg.norm(shaft[2] - points[head]) < 15


@pytest.mark.parametrize(("spread", "arrows"), [(0, 0), (1, 0), (1, 60)])
def test_labels_stay_on_the_page_and_off_each_other(spread, arrows):
    random, count = np.random.default_rng(0), 120
    words = ["".join(random.choice(list("Wgim_É"), random.integers(1, 14))) for _ in range(count)]
    points = spread * random.standard_t(2, (count, 2))
    bold = [at % 5 == 0 for at in range(count)]
    pairs = [(at, at + arrows) for at in range(arrows)]
    with matplotlib.rc_context({"text.hinting": "no_hinting"}):
        figure = build_figure(maps.WordMap(words, points, [0] * count, bold, pairs, ""), words)
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts[:-1]]
    assert len(boxes) == count
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.filterwarnings("error")
def test_labels_are_literal_whatever_the_users_matplotlib_settings(capsys):
    literal = ["$x$", "<b>", "</s>", "a&amp;", r"$\frac{$", r"\$5", "_x", "東京", "\U000f0abc"]
    spelt = {"a\x1b[0m": r"a\x1b[0m", "caf\udce9": r"caf\xe9", "x" * 5000: "x" * 39 + "…"}
    Vectors([*literal, *spelt], np.random.default_rng(0).normal(size=(12, 4))).save("odd.bin")
    with matplotlib.rc_context({"text.usetex": True}):
        assert run(["plot", "-i", "odd.bin", "-o", "map.svg", "--quiet"]) == 0
        assert svg_labels("map.svg") == [*literal, *spelt.values()]
        assert not capsys.readouterr().err
        assert run(["plot", "-i", "odd.bin", "--quiet"]) == 0
    assert "no installed font has" in capsys.readouterr().err
    assert imread("map.png")[..., :3].min() < 0.5


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        ("t0w0 --top 0", 1),
        ("t0w0 t1w0 --top 3", 8),
        ("t0w0", 11),
        ("--pairs t0w0:t1w0", 2),
        ("t2w0 --pairs t0w0:t1w0 t0w1:t1w1", 5),
        ("--top 7 --method tsne --classes 2", 7),
    ],
)
def test_each_kind_of_map_is_the_same_every_time(arguments, labels, capfd):
    assert run(["plot", *arguments.split(), "-o", "map.SVG"]) == 0
    assert len(svg_labels("map.SVG")) == labels
    assert run(["plot", *arguments.split(), "-o", "-"]) == 0
    assert capfd.readouterr().out == Path("map.SVG").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("t0w0x", 1, "did you mean 't0w0'"),
        ("-o map.jpg", 2, "end it in .png, .svg or .pdf"),
        ("-o absent/map.png", 1, "does not exist"),
        ("--pairs t0w0 t1w0", 2, "--pairs needs pairs"),
        ("t0w0 --classes 3", 2, "only to a map of the most frequent"),
        ("-o - --json", 2, "--json needs standard output"),
        ("--top 0", 2, "nothing to draw"),
        ("--top 3 --method tsne", 2, "5 words or more"),
        ("--top 51", 2, "at most 50 words"),
        ("t0w0 --top 99999999999999999999", 2, "at most 50 words"),
    ],
)
def test_refusals(arguments, status, message, monkeypatch, capsys):
    monkeypatch.setattr(maps, "MAX_WORDS", 50)
    assert run(["plot", *arguments.split()]) == status
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["vectors.bin"]


@pytest.mark.parametrize("module", ["matplotlib", "sklearn.manifold"])
def test_a_missing_extra_is_named(module, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, module, None)
    assert run(["plot"]) == 1
    assert "pip install '.[analysis]'" in capsys.readouterr().err


def test_json_gives_each_words_place(vectors, capsys):
    assert run(["plot", "--method", "pca", "-k", "4", "-o", "map.svg", "--json"]) == 0
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [record["word"] for record in records] == svg_labels("map.svg") == vectors.words
    assert [record["group"] for record in records] == [0, 1, 2, 3] * 15
    expected = PCA(2).fit_transform(
        vectors.matrix / np.linalg.norm(vectors.matrix, axis=1)[:, None]
    )
    places = [[record["x"], record["y"]] for record in records]
    np.testing.assert_allclose(places, expected * -np.sign(expected[0]), atol=1e-3)


def test_a_terminal_is_told_of_each_long_phase(monkeypatch):
    phases = {}
    monkeypatch.setattr(
        TerminalReporter, "progress", lambda _, at, done, *more: phases.update({at: done})
    )
    assert run(["plot", "--method", "pca", "-o", "map.svg"]) == 0
    assert list(phases.items())[-3:] == [("projecting", 0), ("placing labels", 59), ("drawing", 0)]
