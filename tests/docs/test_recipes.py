"""Runs the examples of docs/recipes.md and docs/python.md as they stand on the page."""

from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.docs.pages import examples, run_shell, shop_aisles, write_shop_log

RECIPES = "docs/recipes.md"


@pytest.fixture
def vectors():
    words = ["the", "king", "queen", "prince", "paris", "lyon", "café"]
    matrix = [[0, 0, 1], [9, 0, 0], [9, 1, 0], [9, 2, 0], [0, 9, 0], [0, 9, 1], [0, 0, -1]]
    vectors = w2vcli.Vectors(words, np.array(matrix))
    vectors.save("vectors.bin")
    return vectors


def test_the_nightly_job_learns_a_new_item():
    aisles = shop_aisles()
    write_shop_log("events.csv", aisles, 1000)
    w2vcli.train("events.csv", session="user", item="product", time="time").save(
        "items.safetensors"
    )
    aisles[0].append("new hammock")
    write_shop_log("today.csv", aisles, 300)
    write_shop_log("held-out.csv", aisles, 100)
    Path("stock.txt").write_text("\n".join(item for aisle in aisles for item in aisle[1:]))
    assert run_shell(RECIPES, "Recommend") == ""
    table = [line.split("\t") for line in Path("table.tsv").read_text().splitlines()]
    assert len(table) == 20 * sum(map(len, aisles))
    assert {row[1] for row in table if row[0] == "tent"} >= set(aisles[0][1:])
    after_hammock = [row[1] for row in table if row[0] == "new hammock"]
    assert set(after_hammock[:3]) == {"camping stove", "lantern", "sleeping bag"}


def test_the_nightly_job_publishes_nothing_after_a_night_of_junk():
    aisles = shop_aisles()
    write_shop_log("events.csv", aisles, 200)
    model = w2vcli.train("events.csv", session="user", item="product", time="time")
    model.save("items.safetensors")
    write_shop_log("today.csv", [[*shelf] for shelf in zip(*aisles[1:], strict=True)], 3000)
    write_shop_log("held-out.csv", aisles, 100)
    with pytest.raises(AssertionError, match=r"held-out\.csv scores .*, under 0\.9"):
        run_shell(RECIPES, "Recommend")
    assert not Path("table.tsv").exists()


def test_query_expansion(vectors):
    expanded = run_shell(RECIPES, "Expand")
    assert expanded == "(king OR queen OR prince) AND (paris OR lyon) AND (zzyzx)\n"


def test_an_embedding_layer_gets_each_words_vector(vectors):
    run_shell(RECIPES, "Fill")
    names = {}
    exec(examples(RECIPES, "python", "Fill")[0], names)
    assert names["words"] == vectors.words
    assert names["embedded"].tolist() == [[0, 0, 1], [9, 0, 0]]


def test_the_python_page():
    names = {}
    exec("\n".join(examples("docs/python.md", "python")), names)
    assert names["best"].word == "queen"
    assert names["items"].matrix.shape == (26, 16)
