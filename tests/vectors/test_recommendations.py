"""`recommend`, `--among` and `--all`, against the formulas worked out in float64."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from w2vcli.cli.app import run
from w2vcli.vectors.record import Record, TrainedTables

COUNT, DIM = 300, 7
RANDOM = np.random.default_rng(0)
MATRIX, INPUT, TARGET = RANDOM.normal(size=(3, COUNT, DIM)).astype(np.float32)
COUNTS = np.sort(RANDOM.integers(1, 1000, COUNT))[::-1]
ITEMS = ["007", "red mug", "red mug ", "red", *(f"i{row}" for row in range(4, COUNT))]


@pytest.fixture(autouse=True)
def model(empty_folder, monkeypatch):
    tables = TrainedTables(INPUT, TARGET)
    settings = {"model": "sg", "negative": 5, "ns_exponent": 0.5}
    record = Record(events=True, settings=settings, counts=COUNTS, tables=tables)
    w2vcli.Vectors(ITEMS, MATRIX, record=record).save("items.safetensors")
    monkeypatch.setenv("W2V_VECTORS", "items.safetensors")
    return w2vcli.load("items.safetensors")


def best(scores, barred, top, among):
    rows = sorted(set(among) - set(barred), key=lambda row: -scores[row])[:top]
    return [(ITEMS[row], pytest.approx(scores[row], abs=1e-4)) for row in rows]


def next_items(history, top=10, among=range(COUNT)):
    products = INPUT.astype(float) @ TARGET.T
    weights = 0.4 ** np.arange(len(history))[::-1]
    affinity = np.average((products + products.T)[history] / 2, axis=0, weights=weights)
    return best(affinity + 0.55 * np.log(COUNTS), history, top, among)


def similar_items(history, top=10, among=range(COUNT)):
    units = MATRIX / np.linalg.norm(MATRIX.astype(float), axis=1, keepdims=True)
    return best(units @ units[history[0]], history, top, among)


def printed(capsys):
    lines = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    return [(fields[-2], float(fields[-1])) for fields in lines]


@pytest.mark.parametrize("sessions", [1, 5, 100])  # each takes another path through the search
def test_recent_items_weigh_more(model, sessions):
    histories = [RANDOM.integers(0, COUNT, RANDOM.integers(1, 9)).tolist() for _ in range(sessions)]
    found = model.recommend_each([ITEMS[row] for row in rows] for rows in histories)
    assert found == [next_items(rows) for rows in histories]


def test_unknown_items_are_skipped(model, capsys):
    assert run(["recommend", "i9", "gone", "007"]) == 0
    assert printed(capsys) == next_items([9, 0])
    assert run(["recommend", "gone", "lost"]) == 1
    assert "no item of 'gone lost'" in capsys.readouterr().err
    with pytest.raises(w2vcli.UnknownWordError):
        model.recommend("gone")


@pytest.mark.parametrize(
    ("command", "expected"), [("recommend", next_items), ("distance", similar_items)]
)
def test_the_table_of_every_item_comes_from_the_stock(command, expected, capsys):
    stock = [2, *range(5, COUNT, 7)]
    listed = ["red mug ", "unheard of", *(f" {ITEMS[row]}" for row in stock[1:])]
    Path("stock.txt").write_text("\ufeff" + "\r\n".join(listed), "utf-8")
    assert run([command, "--all", "--among", "stock.txt", "--top", "3", "--json"]) == 0
    output = capsys.readouterr()
    records = list(map(json.loads, output.out.splitlines()))
    assert [record["query"] for record in records[::3]] == ITEMS
    found = [(record["word"], record["score"]) for record in records]
    assert found == [pair for row in range(COUNT) for pair in expected([row], 3, stock)]
    assert "lack 1 of its" in output.err


def test_python_takes_a_list_of_what_is_in_stock(model):
    stock = ["i7", "i8", "i9"]
    assert model.recommend("i8", among=stock) == next_items([8], among=[7, 9])
    assert model.recommend("i8") == next_items([8])
    found = model.neighbours("i5", "gone", among=stock, restrict=9, skip_unknown=True)
    assert found == similar_items([5], among=[7, 8])
    with pytest.raises(w2vcli.W2VError, match="lists no word"):
        model.recommend("i8", among=["gone"])
    with pytest.raises(w2vcli.W2VError, match="among is empty"):
        model.recommend("i8", among=[])


def test_tabs_keep_the_ids_of_a_batch_whole(w2v):
    lines = w2v("recommend", "-n", 1, stdin="red mug \ti5\r\nred cup\ti6\ni7 i8\n").stdout
    expected = [next_items(rows, 1)[0][0] for rows in ([2, 5], [6], [7, 8])]
    assert [line.split("\t")[1] for line in lines.splitlines()] == expected


def test_plain_vectors_say_how_to_get_a_model(model, capsys, monkeypatch):
    w2vcli.Vectors(["a", "b"], MATRIX[:2]).save("plain.bin")
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert run(["recommend", "-i", "plain.bin"]) == 1
    assert "save as .safetensors" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["--all", "i5"], ["--among", "-"]])
def test_queries_come_from_one_place(arguments):
    assert run(["recommend", *arguments]) == 2


def test_an_item_that_no_session_had_is_never_offered():
    Path("sessions").write_text("a b c\nc b d\n" * 20)
    Path("vocabulary").write_text("unsold 1000\nb 40\nc 40\na 20\nd 20\n")
    options = "--corpus sessions --sg --read-vocab vocabulary -o new.safetensors --quiet"
    assert run(["train", *options.split()]) == 0
    assert {item for item, _ in w2vcli.load("new.safetensors").recommend("a")} == set("bcd")


def test_ids_may_be_numpys_strings_but_not_numbers():
    sessions = [["1", "2", "3"], ["3", "2", "4"]] * 50
    vectors = w2vcli.train(sessions, model="sg", dim=4, epochs=1)
    ids = np.array(["1", "2", "3"])
    assert vectors.recommend(ids[0], among=ids) == vectors.recommend("1", among=ids.tolist())
    assert vectors.search(ids) == vectors.search(ids.tolist())
    for sessions, among in ([1], None), ([[1]], None), (["1"], [2]):
        with pytest.raises(w2vcli.W2VError, match="must be a string, not int"):
            vectors.recommend_each(sessions, among=among)


def test_a_session_with_no_known_item_spoils_no_other(model):
    found = model.recommend_each([["gone"], ["i9"], [], ["gone", "lost"], ["gone", "007"]])
    assert found == [[], next_items([9]), [], [], next_items([0])]
    assert model.recommend_each([["gone"]]) == [[]]
    with pytest.raises(w2vcli.UnknownWordError):
        model.recommend("gone")


def test_a_long_session_keeps_even_its_first_items_out_of_the_answers(model):
    rows = [*range(1, 11), *[0] * 45]
    assert model.recommend_each([[ITEMS[row] for row in rows], "i9"]) == [
        next_items(rows),
        next_items([9]),
    ]
