import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

import w2vcli
from tests.support import W2V, topic_sentences, write_lines
from tests.systems import STOPPABLE, stop, stopped_by
from w2vcli.cli.app import run

SMALL = "--threads 1 --epochs 1 --dim 8 --quiet"


@pytest.fixture
def tables():
    sentences = topic_sentences(200)
    write_lines("plain", sentences)
    rows = [{"label": "good", "body": "\r\n".join(tokens)} for tokens in sentences]
    with open("a.csv", "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, ["label", "body"], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    Path("a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    duckdb.read_json("a.jsonl").write_parquet("a.parquet")


@pytest.mark.parametrize("table", ["a.csv", "a.jsonl", "a.parquet"])
def test_a_column_trains_as_its_text_does(tables, table, capsys):
    assert run(f"train --corpus plain -o plain.bin {SMALL}".split()) == 0
    assert run(f"train --corpus {table} --text body -o table.bin {SMALL}".split()) == 0
    assert Path("table.bin").read_bytes() == Path("plain.bin").read_bytes()
    for command in "train", "phrases", "tokenize":
        assert run([command, "--corpus", "plain", table]) == 2
        assert f"{table} is a table, with the columns 'label', 'body'" in capsys.readouterr().err


def test_the_classic_tools_read_any_name_as_text(tables):
    Path("plain").replace("a.csv")
    for tool in "word2vec", "word2phrase":
        assert run(["classic", tool, "-train", "a.csv", "-output", tool]) == 0
        assert b"t1w1" in Path(tool).read_bytes()


def test_python_and_phrases_read_a_column(tables):
    assert "good" not in w2vcli.train("a.csv", text="body", epochs=1).words
    with pytest.raises(w2vcli.W2VError, match="not a table"):
        w2vcli.train([["a", "b"]], text="body")
    assert run(["phrases", "--corpus", "a.csv", "--text", "body", "-o", "out"]) == 0
    assert Path("out").read_text() == Path("plain").read_text()


def test_the_column_is_part_of_a_checkpoint(tables, caplog):
    caplog.set_level("INFO")
    options = {"epochs": 1, "checkpoint": "state", "resume": True}
    w2vcli.train("a.csv", text="body", **options)
    w2vcli.train("a.csv", text="body", **options)
    assert caplog.text.count("epoch 1/1") == 1
    w2vcli.train("plain", **options)
    assert caplog.text.count("epoch 1/1") == 2


def test_the_extra_is_named(tables, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert run(["tokenize", "--corpus", "a.csv", "--text", "body"]) == 1
    assert ".[tables]" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")
@pytest.mark.parametrize(("spare_mb", "status"), [(600, 1), (1200, 0)])
def test_a_limit_on_address_space_gives_one_line_or_the_rows(spare_mb, status, tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    Path("log").write_text("user,item\n7,a\n7,b\n")
    program = f"""
import resource, sys, duckdb, numpy
from w2vcli.cli.app import run
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, [used + ({spare_mb} << 20)] * 2)
sys.exit(run("tokenize --corpus log --session user --item item --threads 1".split()))
"""
    environment = os.environ | {"TMPDIR": str(folder)}
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=environment
    )
    assert (done.returncode, done.stdout) == (status, "" if status else "a b\n")
    assert done.stderr.count("\n") == done.stderr.count("ulimit -v") == status
    assert not list(folder.iterdir())


def test_a_signal_leaves_no_working_files(tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    command = [W2V, "tokenize", "--corpus", "-", "--text", "body"]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **STOPPABLE) as process:
        process.stdin.write(b"body\n" + b"a b\n" * 500_000)
        process.stdin.flush()
        while not list(folder.glob("*/table-0")):
            time.sleep(0.01)
        stop(process)
        process.stdin.close()  # Python may see a signal only once its read returns
        assert process.wait(30) == stopped_by(signal.SIGTERM)
    assert not list(folder.iterdir())
