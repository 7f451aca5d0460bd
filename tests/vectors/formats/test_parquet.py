"""Parquet vector files, against what DuckDB itself writes and reads."""

from pathlib import Path

import duckdb
import numpy as np
import pytest

import w2vcli
from w2vcli.cli.app import run
from w2vcli.vectors.formats import parquet

WORDS = ["007", "red mug", " café\t", "it's", "a\0b", "NULL", "😀"]


def table(query):
    duckdb.execute(f"COPY ({query}) TO 'in.parquet'")
    return "in.parquet"


@pytest.mark.parametrize("dim", [1, 7, 300])
def test_words_and_numbers_survive_exactly(dim, monkeypatch):
    monkeypatch.setattr(parquet, "_NUMBERS_AT_ONCE", 1000 * dim)
    monkeypatch.setattr(parquet, "_NUMBERS_A_GROUP", 2100 * dim)
    words = WORDS + [f"w{row}" for row in range(5000)]
    matrix = np.random.default_rng(dim).normal(size=(len(words), dim)).astype(np.float32)
    w2vcli.Vectors(words, matrix).save("v.parquet")
    found = duckdb.sql("FROM 'v.parquet'")
    assert found.columns == ["word", "vector"]
    assert found.fetchall() == list(zip(words, matrix.tolist(), strict=True))
    loaded = w2vcli.load("v.parquet")
    assert loaded.words == words
    assert np.array_equal(loaded.matrix, matrix)


@pytest.mark.parametrize(
    "columns",
    [
        "range AS word, [range, 0.5]::DOUBLE[] AS vector, 'x' AS note, [1] AS tags",
        "[range, 0.5]::FLOAT[2] AS embedding, range::VARCHAR AS id",
    ],
)
def test_a_data_frames_own_columns(columns, w2v):
    table(f"SELECT {columns} FROM range(3)")
    assert w2v("convert", "in.parquet", "-", "--limit", 2).stdout == "2 2\n0 0 0.5\n1 1 0.5\n"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT 'a' AS word, 1.0 AS x, 2.0 AS y", "need a column `word`"),
        ("VALUES ('a', [1, 2]), ('b', [1])", r"row 2 \('b'\) has 1 numbers, where the first has 2"),
        ("VALUES ('a', [1]), ('b', NULL)", "has 0 numbers"),
        ("VALUES ('a', [1]), (NULL, [2])", "word of row 2 is missing"),
        ("VALUES ('a', [1]), ('b', [NULL])", r"row 2 \('b'\) holds NaN"),
        ("VALUES ('a', ['one'])", "in.parquet: .*one"),
        ("SELECT 'a', [1] WHERE false", "holds no vectors"),
    ],
)
def test_what_is_not_vectors_is_refused(query, message):
    with pytest.raises(w2vcli.W2VError, match=message):
        w2vcli.load(table(query))


def test_a_cut_file_is_refused(capsys):
    Path("cut.parquet").write_bytes(Path(table("VALUES ('a', [1])")).read_bytes()[:-9])
    assert run(["info", "cut.parquet"]) == 1
    assert "cut.parquet" in capsys.readouterr().err


def test_a_word_that_is_not_utf8_is_refused():
    with pytest.raises(w2vcli.W2VError, match="is not UTF-8"):
        w2vcli.Vectors(["a", "caf\udce9"], np.eye(2)).save("v.parquet")
    assert not Path("v.parquet").exists()
