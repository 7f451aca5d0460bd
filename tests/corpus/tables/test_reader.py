import csv
import gzip
import io
import json
import lzma
import re
from pathlib import Path

import duckdb
import pytest

from w2vcli.corpus.tables.options import TableOptions
from w2vcli.corpus.tables.texts import read_texts
from w2vcli.errors import W2VError
from w2vcli.reporting import SILENT

ROWS = [("007", 'a "b", c'), ("2", ""), ("3", "d;é\nf")]


def rows_of(path, columns=("id", "text"), **options):
    """(id, text) for each row, or (text,) if only one column is named."""
    id, text = [None, *columns][-2:]
    batches = read_texts([str(path)], text, id, TableOptions(**options), SILENT)
    columns = [filter(None, [one.ids, map(bytes.decode, one.texts)]) for one in batches]
    return [row for batch in columns for row in zip(*batch, strict=True)]


def as_csv(rows=ROWS, header=("id", "text"), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue().encode()


def as_json_lines(rows=ROWS):
    return "".join(
        json.dumps({"text": text or None, "id": id}) + "\n" for id, text in rows
    ).encode()


@pytest.mark.parametrize(
    "data",
    [
        as_csv(),
        as_csv(delimiter=";"),
        as_csv(delimiter="\t"),
        as_csv(delimiter="|", quoting=csv.QUOTE_ALL),
        b"\xef\xbb\xbf" + as_csv(lineterminator="\r\n"),
        as_csv().replace(b"\n", b"\r\n", 1),
        b"Report of 2024,\n\n" + as_csv(),
        as_csv(header=["ID", "Text"]),
        as_json_lines().replace(b"text", b"TEXT"),
        as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
        as_csv(lineterminator="\r\r\n"),
        as_csv(ROWS[:1]) + b" \t \n" + as_csv(ROWS[1:], lineterminator="\r\n"),
        as_csv() + b",\n" * 50,
        as_csv(doublequote=False, escapechar="\\"),
        b"\xef\xbb\xbf" + as_json_lines(),
        b"sep=;\n" + as_csv(delimiter=";"),
        as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
        as_csv(ROWS[:1]) + b"\xef\xbb\xbf" + as_csv(ROWS[1:]),
        as_csv(ROWS[:1]) + b"\xef\xbb\xbf" + as_csv(ROWS[1:], quoting=csv.QUOTE_ALL),
        gzip.compress(as_csv()),
        as_json_lines(),
        lzma.compress(as_json_lines()),
    ],
    ids=lambda data: repr(data[:12]),
)
def test_a_table_is_known_by_its_content(tmp_path, data):
    (tmp_path / "table").write_bytes(data)
    assert rows_of(tmp_path / "table") == ROWS


def test_parquet_values_become_text(tmp_path):
    path = tmp_path / "table"
    duckdb.sql("SELECT 'a b' AS text, 7 AS id, [1] AS tags").write_parquet(str(path))
    assert rows_of(path, ["id", "text"]) == [("7", "a b")]
    with pytest.raises(W2VError, match="holds lists"):
        rows_of(path, ["tags"])
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(W2VError, match=re.escape(f"cannot read {path}")):
        rows_of(path)


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
@pytest.mark.parametrize("kind", ["DOUBLE", "FLOAT", "DECIMAL(9, 1)"])
def test_whole_numbers_stored_as_floats_are_the_same_ids(format, kind):
    columns = f"id::{kind} AS id, version::{kind} AS text"
    rows = "VALUES (85123, 2), (NULL, 2.5), (-7, 3)"
    duckdb.sql(f"COPY (SELECT {columns} FROM ({rows}) t(id, version)) TO 'table' (FORMAT {format})")
    assert rows_of("table") == [("85123", "2.0"), ("", "2.5"), ("-7", "3.0")]


def test_one_rule_for_floats_holds_for_the_ids_of_all_the_files():
    Path("whole").write_bytes(gzip.compress(as_csv([("2.0", "a"), ("3.0", "b")])))
    Path("more").write_bytes(as_csv([("4", "c")]))
    Path("versions").write_bytes(as_csv([("2.1", "c")]))

    def ids_of(*paths):
        batches = read_texts(list(paths), "text", "id", TableOptions(), SILENT)
        return [id for batch in batches for id in batch.ids]

    assert ids_of("whole", "more") == ["2", "3", "4"]
    assert ids_of("whole", "versions") == ["2.0", "3.0", "2.1"]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("backslash", ["\\", "\\\\"], ids=["R", "Spark"])
def test_backslashes_stay_where_quotes_are_escaped(delimiter, backslash):
    texts = ['say "hi", all', r"C:\dir\new", r"\\server\a b", '"', "plain"]
    cells = [text.replace("\\", backslash).replace('"', '\\"') for text in texts]
    written = f"id{delimiter}text\n" + "".join(f'a\\b{delimiter}"{cell}"\n' for cell in cells)
    Path("table").write_text(written)
    assert rows_of("table") == [("a\\b", text) for text in texts]
    assert Path("table").read_text() == written


def test_a_text_that_is_its_columns_name_is_no_header():
    Path("table").write_text("id,text\n1,text\nid,text\nid,b\n")
    assert rows_of("table", ["text"]) == [("text",), ("b",)]
    assert rows_of("table", ["id"]) == [("1",), ("id",)]
    Path("table").write_text("word\na\nword\n")
    assert rows_of("table", ["word"]) == [("a",), ("word",)]


def test_a_single_column_may_hold_other_delimiters():
    Path("table").write_text("text\na;b\nc;d\n")
    assert rows_of("table", ["text"]) == [("a;b",), ("c;d",)]


def test_names_are_neither_sql_nor_patterns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    column = "x\"'); SELECT 1 --"
    Path("a1.csv").write_bytes(as_csv([("wrong", "file")], ["id", column]))
    Path("a[1].csv").write_bytes(as_csv(ROWS, ["id", column]))
    assert rows_of("a[1].csv", ["id", column]) == ROWS
    Path("lines").write_text(json.dumps({column: "a"}))
    assert rows_of("lines", [column]) == [("a",)]


def test_a_tsv_may_have_bare_quotes(tmp_path):
    (tmp_path / "table").write_text('id\ttext\n1\t"No," she said\n2\t"Yes"\n')
    assert rows_of(tmp_path / "table") == [("1", '"No," she said'), ("2", '"Yes"')]


def test_stray_quotes_of_a_tsv_do_not_join_its_rows(tmp_path):
    (tmp_path / "table").write_text('id\ttext\n1\t"So\n2\tit\n3\tis 5"\n')
    assert rows_of(tmp_path / "table") == [("1", '"So'), ("2", "it"), ("3", 'is 5"')]


def test_parquet_bytes_are_text_if_they_can_be(tmp_path):
    query = r"SELECT '\xFF'::BLOB AS id, encode('café') AS text UNION ALL SELECT NULL, NULL"
    duckdb.sql(query).write_parquet(str(tmp_path / "table"))
    assert rows_of(tmp_path / "table") == [(r"\xFF", "café"), ("", "")]


def test_a_column_is_found_as_its_name_looks(tmp_path):
    (tmp_path / "table").write_bytes(as_csv(header=["id ", "cafe\N{COMBINING ACUTE ACCENT}"]))
    assert rows_of(tmp_path / "table", ["id ", "café"]) == ROWS


def test_other_encodings(tmp_path):
    (tmp_path / "table").write_bytes(as_csv().decode().encode("utf-16"))
    assert rows_of(tmp_path / "table", encoding="utf-16") == ROWS
    with pytest.raises(W2VError, match="add --encoding utf-16"):
        rows_of(tmp_path / "table")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"id,text\n1,a\n2,b,c\n", r"row 3 \('2,b,c'\) has more fields"),
        (b"id,text\n1\n", "row 2 .* has fewer fields"),
        (b'id,text\n1,"a\n2,b\n', "not closed, at '\"a"),
        (b"id,text\n1,caf\xe9\n", "row 2 .* give --encoding"),
        (b"id;body\n", "no column 'text'; it has 'id', 'body'"),
        (b"id,text,text\n", "more than one column 'text'"),
        (b"a,b\nid,text\n1,2\n", "no column 'text'; it has 'a', 'b'"),
        (b'[\n{"id": 1, "text": "a"}]', "one JSON array"),
        (b"{'id': 1, 'text': 'a'}\n", "Python's dictionaries"),
        (b'{\n  "id": 1,\n  "text": "a"\n}\n', "jq -c"),
        (b"id,text\n1,a\ntext,id\nb,2\n", "a later header .* another order"),
        (b"", "has no rows"),
        (b'{"id": 1, "text": "a"}\n{"id": 2, oops}\n{"id": 3}\n', "row 2 is not one whole"),
        (b'{"id": 1, "text": ["a"]}\n', "holds lists"),
    ],
)
def test_bad_tables_are_named(tmp_path, data, message):
    (tmp_path / "table").write_bytes(data)
    with pytest.raises(W2VError, match=message):
        rows_of(tmp_path / "table")


@pytest.mark.parametrize(
    "cell", ['"' + "a b\n" * 12_000 + '"', "a b " * 12_000], ids=["lines", "line"]
)
@pytest.mark.parametrize("after", ["", "3,c\n"])
def test_a_row_over_the_limit_is_an_error(cell, after, monkeypatch):
    for module in "csv_files", "tidying":
        monkeypatch.setattr(f"w2vcli.corpus.tables.{module}.MAX_ROW_BYTES", 16384)
    monkeypatch.setattr("w2vcli.corpus.tables.tidying._BLOCK_BYTES", 1000)
    Path("table").write_text(f"id,text\n1,a\n2,{cell}\n{after}")
    with pytest.raises(W2VError, match=r"over \d+ MiB"):
        rows_of("table")


def test_half_an_emoji_is_a_replacement_character():
    texts = ["cut \ud83d", "\ude00 cut", "whole 😀", "\\\ud83d", r"spelt \ud83d"]
    Path("table").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    expected = ["cut \ufffd", "\ufffd cut", "whole 😀", "\\\ufffd", r"spelt \ud83d"]
    assert rows_of("table", ["text"]) == [(text,) for text in expected]


def test_a_json_key_may_first_come_late():
    Path("table").write_text('{"text": "a"}\n' * 2000 + '{"text": "b", "id": 7}\n')
    assert rows_of("table")[-1] == ("7", "b")


def test_the_exact_name_wins():
    table = duckdb.sql("SELECT {'a': 1, 'b': [2]} AS nested, 'upper' AS ID, 'lower' AS iq")
    table.write_parquet("table")
    Path("table").write_bytes(Path("table").read_bytes().replace(b"iq", b"id"))
    Path("lines").write_text('{"ID": "upper", "id": "lower"}\n')
    Path("cells").write_text("ID,id\nupper,lower\n")
    for path in "table", "lines", "cells":
        assert rows_of(path, ["ID"]) + rows_of(path, ["id"]) == [("upper",), ("lower",)]


def test_long_parquet_texts_fit_in_the_memory_limit(monkeypatch):
    monkeypatch.setattr("w2vcli.corpus.tables.database.MEMORY_LIMIT", 64 * 10**6)
    query = "SELECT repeat(i || ' ', 1200) AS text FROM range(10000, 22000) t(i)"
    duckdb.sql(query).write_parquet("table", row_group_size=2048)
    assert [text[:5] for (text,) in rows_of("table", ["text"])] == list(
        map(str, range(10000, 22000))
    )


@pytest.mark.parametrize("delimiter", [",", "\t", "::"])
def test_columns_by_number(delimiter):
    Path("table").write_text("3,up,a cat\n2,down,a dog\n".replace(",", delimiter))
    assert rows_of("table", ["1", "3"], no_header=True) == [("3", "a cat"), ("2", "a dog")]
    for column in "2", "3":  # the label 3 is no column's name
        with pytest.raises(W2VError, match="add --no-header"):
            rows_of("table", [column])


def test_names_that_count_the_columns_are_names():
    Path("table").write_text(",0,1\n0,a,b\n")
    assert rows_of("table", ["0", "1"]) == [("a", "b")]


def test_rows_may_have_rs_names():
    Path("table").write_text('"id"\t"text"\n"1"\t7\t"a \\"b\\""\n"2"\t8\t"c"\n')
    assert rows_of("table") == [("7", 'a "b"'), ("8", "c")]
