"""NaN in any one table of a whole model."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import w2vcli
from tests.support import topic_sentences
from w2vcli.cli.app import run
from w2vcli.vectors.record import TrainedTables

TABLES = [
    "weight",
    "input",
    "target",
    "subwords.word_rows",
    "subwords.output_rows",
    "subwords.bucket_rows",
]


@pytest.fixture(scope="module")
def model():
    model = w2vcli.train(topic_sentences(300), subwords=True, buckets=500, dim=8, threads=1)
    tables = TrainedTables(2 * model.matrix, 3 * model.matrix)
    settings = model.record.settings | {"model": "sg", "subwords": False}  # so that it recommends
    return model.with_record(replace(model.record, tables=tables, settings=settings))


def save_damaged(model, table, rows=5, value=np.nan):
    model.save("sound.safetensors")
    tensors = load_file("sound.safetensors")
    tensors[table][rows, 2] = value
    with safe_open("sound.safetensors", "np") as file:
        save_file(tensors, "m.safetensors", file.metadata())


def test_the_list_of_tables_is_complete(model):
    model.save("m.safetensors")
    stored = {name for name, tensor in load_file("m.safetensors").items() if tensor.ndim == 2}
    assert stored == set(model.tables()) == set(TABLES)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "command",
    [
        "info m.safetensors",
        "convert m.safetensors out.safetensors",
        "align m.safetensors sound.safetensors -o out.safetensors",
    ],
)
def test_a_command_that_takes_the_whole_model_names_the_table(model, table, command, capsys):
    save_damaged(model, table)
    assert run(command.split()) == 1
    assert f"of `{table}` holds NaN or infinity" in "".join(capsys.readouterr())
    assert not Path("out.safetensors").exists()


@pytest.mark.parametrize("table", TABLES)
def test_a_repair_leaves_out_the_word_or_the_bucket(model, table):
    save_damaged(model, table, value=np.inf)
    assert run(["convert", "m.safetensors", "out.safetensors", "--repair"]) == 0
    sound, repaired = load_file("sound.safetensors"), load_file("out.safetensors")
    for name in [*TABLES, "counts", "subwords.buckets"]:
        is_cut = ("bucket" in name) == ("bucket" in table)
        expected = np.delete(sound[name], 5, axis=0) if is_cut else sound[name]
        np.testing.assert_array_equal(repaired[name], expected, name)


@pytest.mark.parametrize("table", ["input", "target"])
def test_a_table_fails_only_the_queries_that_use_it(model, table):
    save_damaged(model, table)
    loaded, word = w2vcli.load("m.safetensors"), model.words[5]
    assert loaded.neighbours(word) == w2vcli.load("sound.safetensors").neighbours(word)
    for use in (lambda: loaded.recommend(model.words[0]), lambda: pickle.dumps(loaded)):
        with pytest.raises(w2vcli.W2VError, match=rf"row 6 \('{word}'\) of `{table}` holds NaN"):
            use()


def test_an_unseen_word_names_its_damaged_table(model):
    save_damaged(model, "subwords.bucket_rows", rows=slice(None))
    with pytest.raises(w2vcli.W2VError, match=r"'t1w1x' holds NaN.*`subwords.bucket_rows`"):
        w2vcli.load("m.safetensors")["t1w1x"]
