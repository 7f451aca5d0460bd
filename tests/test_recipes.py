"""Runs the examples of docs/recipes.md and docs/python.md as they stand on the page."""

import os
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.support import W2V

DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language, heading=""):
    text = (DOCS / page).read_text("utf-8")
    section = text.split(f"\n## {heading}")[1].split("\n## ")[0] if heading else text
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


def run_shell(heading):
    script = "".join(examples("recipes.md", "sh", heading))
    env = os.environ | {"PATH": f"{Path(W2V).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def vectors():
    words = ["the", "king", "queen", "prince", "paris", "lyon", "café"]
    matrix = [[0, 0, 1], [9, 0, 0], [9, 1, 0], [9, 2, 0], [0, 9, 0], [0, 9, 1], [0, 0, -1]]
    vectors = w2vcli.Vectors(words, np.array(matrix))
    vectors.save("vectors.bin")
    return vectors


def test_item2vec_recommends_from_the_same_aisle():
    aisles = [["tent", "camping stove", "lantern", "sleeping bag"]]
    aisles += [[f"item {aisle} {shelf}" for shelf in range(6)] for aisle in range(9)]
    rng = random.Random(0)
    header = examples("recipes.md", "csv")[0].splitlines()[0]

    def write_log(name, sessions):
        events = [
            f"{session},{item},{rng.randrange(10**6)}"
            for session in range(sessions)
            for item in rng.sample(rng.choice(aisles), 3)
        ]
        rng.shuffle(events)
        Path(name).write_text("\r\n".join([header, *events]))

    write_log("events.csv", 1000)
    aisles[0].append("new hammock")
    write_log("today.csv", 300)
    write_log("held-out.csv", 100)
    Path("stock.txt").write_text("\n".join(item for aisle in aisles for item in aisle[1:]))
    found = {line.split("\t")[0] for line in run_shell("Recommend").splitlines()}
    assert found == {"camping stove", "lantern", "sleeping bag"}
    table = [line.split("\t") for line in Path("table.tsv").read_text().splitlines()]
    assert len(table) == 20 * sum(map(len, aisles))
    assert {row[1] for row in table if row[0] == "tent"} >= set(aisles[0][1:])
    after_hammock = [row[1] for row in table if row[0] == "new hammock"]
    assert set(after_hammock[:3]) == found


def test_query_expansion(vectors):
    assert run_shell("Expand") == "(king OR queen OR prince) AND (paris OR lyon) AND (zzyzx)\n"


def test_an_embedding_layer_gets_each_words_vector(vectors):
    run_shell("Fill")
    names = {}
    exec(examples("recipes.md", "python", "Fill")[0], names)
    assert names["words"] == vectors.words
    assert names["embedded"].tolist() == [[0, 0, 1], [9, 0, 0]]


def test_the_python_page():
    names = {}
    exec("\n".join(examples("python.md", "python")), names)
    assert names["best"].word == "queen"
    assert names["items"].matrix.shape == (26, 16)
