import csv
import gzip
import re
import socket
import subprocess
from pathlib import Path

import duckdb
import pytest

import w2vcli
from tests.corpus.tables.test_events import random_log, sessions_of, write_log
from tests.corpus.tables.test_reader import rows_of
from tests.docs.pages import examples, run_shell
from tests.support import Recorder
from tests.systems import needs_sh
from w2vcli.cli.app import run
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, W2VError

ROWS = [("u", "a", 1), ("u", "b", 2)]


def test_the_docs_queries():
    Path("shop.csv").write_text(
        "user,product,time,event\n"
        "7,tent,2026-04-01 09:00:00,view\n"
        "7,mug,2026-04-01 11:05:00,view\n"
        "7,stove,2026-04-01 09:10:00,view\n"
        "7,map,2026-04-01 09:20:00,advert\n"
        "7,lamp,2026-05-02 11:00:00,view\n"
    )
    for day in "2026-03-31", "2026-04-01":
        Path(f"posts/day={day}").mkdir(parents=True)
        Path(f"posts/day={day}/0.jsonl").write_text(f'{{"post": {{"body": "on {day}"}}}}\n')
    assert "".join(examples("docs/corpora.md", "sh", "SQL")).count("--sql") == 3
    assert run_shell("docs/corpora.md", "SQL").splitlines() == [
        "tent stove mug",
        *("tent stove map", "mug", "lamp"),
        "on 2026-04-01",
    ]


def test_the_docs_query_for_pauses_keeps_ties_in_order_and_knows_zones():
    rows = [
        f"{user},{item},2026-04-01 {clock},view\n"
        for user in range(1000)
        for item, clock in zip("abcde", 3 * ["09:00:00Z"] + 2 * ["11:10:00+02"], strict=True)
    ]
    Path("shop.csv").write_text("user,product,time,event\n" + "".join(rows))
    Path("posts/day=2026-04-01").mkdir(parents=True)
    Path("posts/day=2026-04-01/0.jsonl").write_text('{"post": {"body": "end"}}\n')
    assert run_shell("docs/corpora.md", "SQL").splitlines() == 2000 * ["a b c d e"] + ["end"]


def test_a_file_that_lacks_a_named_column_is_not_dropped_silently():
    Path("renamed").write_text("user_id,sku,at\nv,c,1\n")
    sql, recorder = "FROM corpus WHERE user <> 'bot'", Recorder()
    assert sessions_of(write_log("log", ROWS), "renamed", sql=sql, reporter=recorder) == [
        ["a", "b"]
    ]
    assert recorder.warnings == ["renamed has no column 'user', which other files have"]


def test_floats_in_one_file_do_not_round_the_ids_of_another():
    duckdb.sql("SELECT 1 AS user, 9007199254740993 AS sku").write_parquet("whole")
    duckdb.sql("SELECT 1 AS user, 7::DOUBLE AS sku").write_parquet("float")
    found = sessions_of("whole", "float", sql="FROM corpus", time=None)
    assert found == [["9007199254740993", "7"]]


def test_a_query_may_unnest_a_list():
    Path("log").write_text("user,skus\nu,a;b\n")
    sql = "SELECT user, sku FROM corpus, UNNEST(split(skus, ';')) AS t(sku) ORDER BY sku"
    assert sessions_of("log", sql=sql, time=None) == [["a", "b"]]


def test_corpus_is_all_the_files_by_the_names_of_their_columns():
    Path("a[1].csv").write_text("id;text\n007;one\n")
    Path("b's").write_bytes(gzip.compress(b'{"text": "two", "id": 2, "more": [1]}\n'))
    duckdb.sql("SELECT 'three' AS text, 3 AS id").write_parquet("c")
    Path("empty").touch()
    sql = "SELECT filename AS user, id || text AS sku FROM corpus; -- all"
    found = sessions_of("a[1].csv", "b's", "c", "empty", sql=sql, time=None)
    assert found == [["007one"], ["2two"], ["3three"]]


def test_a_query_reads_columns_by_number_and_json_values():
    Path("table").write_text("7,a\n8,b\n")
    sql = 'SELECT "1" AS id, "2" || "2" AS text FROM corpus ORDER BY 1 DESC'
    assert rows_of("table", sql=sql, no_header=True) == [("8", "bb"), ("7", "aa")]
    Path("table").write_text('{"post": {"id": 7, "text": "a"}}\n')
    assert rows_of("table", sql="SELECT post.id AS id, post.text AS text FROM corpus") == [
        ("7", "a")
    ]


def test_a_query_finds_the_header_that_is_found_without_it():
    Path("table").write_text("Details,,,Values\nid,text,day,price\n7,a,1,2\n")
    assert rows_of("table", sql="FROM corpus") == rows_of("table") == [("7", "a")]


def test_a_fault_of_a_file_is_blamed_on_it():
    Path("bad").write_text("user,sku,at\nu,a,1\nu,b\n")
    with pytest.raises(W2VError, match=r"^bad, row 3"):
        sessions_of(write_log("a", ROWS), "bad", write_log("z", ROWS), sql="FROM corpus")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("", "one SELECT"),
        ("FROM corpus; FROM corpus", "one SELECT"),
        ("COPY corpus TO 'other'", "one SELECT"),
        ("LOAD httpfs", "one SELECT"),
        ("SET enable_external_access = true", "one SELECT"),
        ("WITH x AS (COPY (SELECT 1) TO 'log' (USE_TMP_FILE false)) FROM x", "COPY .* not allowed"),
        ("FROM read_csv('other')", "no other file"),
        ("SELECT content AS sku, 1 AS user, 1 AS at FROM read_text('other')", "no other file"),
        ("FROM read_xlsx('log')", "cannot call 'read_xlsx'"),
        ("FROM 'other.csv'", "no other file"),
        ("FROM corpus, enable_profiling(save_location='log')", "cannot call 'enable_profiling'"),
        ("FROM corpus WHERE EXISTS (FROM query('FROM enable_logging()'))", "call 'enable_logging'"),
        ("FROM query('FROM enable_' || 'logging()')", "cannot call 'query'"),
        ("SELEC 1", 'syntax error at or near "SELEC"'),
        ("SELECT item FROM corpus", "\"item\" not found.*\n.* has 'user', 'sku', 'at'"),
        ("SELECT user FROM corpus", "result of --sql has no column 'sku'"),
        ("SELECT *, 1 AS sku FROM corpus", "more than one column 'sku'"),
        ("FROM corpus WHERE sku::INT > 0", "--sql: Could not convert string 'a'"),
        ("FROM corpus WHERE sku = 'z'", "no rows that --sql selects"),
    ],
)
def test_bad_queries_are_explained_and_change_nothing(sql, message):
    files = [Path(write_log(name, ROWS)) for name in ("log", "other")]
    before = [file.read_bytes() for file in files]
    with pytest.raises(W2VError, match=message) as failure:
        sessions_of("log", sql=sql)
    assert str(failure.value).count("\n") <= 1
    assert [file.read_bytes() for file in files] == before


def test_a_query_has_no_network():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/log.csv"
        with pytest.raises(UsageError, match="no other file or address"):
            sessions_of(write_log("log", ROWS), sql=f"FROM read_csv('{address}')")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def follow_advice(times, capsys, sql=None, column="time"):
    """Pastes the query that the first run's message gives into a shell, and runs with that."""
    rows = [("u", item, time) for item, time in zip("baxyz", times, strict=False)]
    with open("log", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("user", "sku", column), *rows])
    command = ["tokenize", "--corpus", "log", "--session", "user", "--item", "sku"]
    command += ["--time", column]
    assert run([*command, "--sql", sql] if sql else command) == 1
    advice = re.search(r"--sql ['\"]SELECT.*['\"]", capsys.readouterr().err)[0]
    shell = subprocess.run(["sh", "-c", f'printf "%s\\0" {advice}'], capture_output=True, text=True)
    assert run([*command, *shell.stdout.split("\0")[:-1]]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    "times",
    [
        ["2", "1", "NULL", "", "NULL"],
        ["01/02/2024 10:00", "02/01/2024", "NULL"],
        ["01/02/2024 1:00\N{NARROW NO-BREAK SPACE}PM", "02/01/2024 1:00 PM"],
        ["1022024.0", "2012024.0", "nan"],
        ["1700000001", "1700000000000", "NULL"],
        ["2024-06-01 12:00:00 BST", "2024-06-01 10:30:00 UTC", ""],
    ],
)
@needs_sh
def test_the_query_that_a_message_gives_works_as_printed(times, capsys):
    assert follow_advice(times, capsys) == "a b\n"


@pytest.mark.parametrize("times", [["2", "1", "", "", ""], ["01/02/2024", "02/01/2024"]])
@pytest.mark.parametrize("column", ['it\'s "$HOME" `x` {0} \\', "when!'"])
@needs_sh
def test_the_advice_quotes_any_name(times, column, capsys):
    assert follow_advice(times, capsys, column=column) == "a b\n"


@pytest.mark.parametrize("times", [["2", "1", "", "", ""], ["01/02/2024", "02/01/2024"]])
@needs_sh
def test_the_advice_builds_on_the_users_own_query(times, capsys):
    sql = "SELECT * REPLACE (sku || '1' AS sku) FROM corpus; -- renamed"
    assert follow_advice(times, capsys, sql) == "a1 b1\n"


def test_python_has_the_same_keywords():
    Path("log").write_text("".join(f"{user}\t{sku[0]}\n" for user, sku, _ in random_log()))
    table = {"no_header": True, "session": "1", "item": "2"}
    table["sql"] = "FROM corpus WHERE \"2\" IN ('a', 'A', 'r')"
    vectors = w2vcli.train("log", **table, dim=4, epochs=1)
    assert sorted(vectors.words) == ["A", "a", "r"]
    scores = w2vcli.evaluate(vectors, sessions="log", **table)
    assert scores["covered"] == scores["total"] > 0


def test_a_checkpoint_records_the_new_options_only_if_given():
    usual = {"lowercase": False, "tokenize": "whitespace", "encoding": "utf-8"}
    assert TextOptions(session=["u"], item="i").record() == usual | {"session": "u", "item": "i"}
    new = {"session": ["u", "v"], "item": "i", "no_header": True, "sql": "FROM corpus"}
    assert TextOptions(**new).record() == usual | new
