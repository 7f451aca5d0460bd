import json
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.corpus.tables.test_events import sessions_of, write_log
from tests.support import Recorder
from w2vcli.cli.app import run

TEXT = "--corpus table --text body"
EVENTS = "--session user --item body"
COMMANDS = [
    f"train {TEXT} --min-count 1 --epochs 1 -o out.bin",
    f"train --corpus table {EVENTS} --min-count 1 --epochs 1 -o out.bin",
    f"tokenize {TEXT}",
    f"phrases {TEXT} -o out.bin",
    f"embed {TEXT} --skip-unknown -o out.bin",
    f"evaluate --sessions table {EVENTS}",
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("renamed", "status"), [(10, 0), (90, 1)])
def test_every_command_tells_of_a_renamed_key_even_when_quiet(command, renamed, status, capfd):
    words = ["a", "b", "c"] if "--item" in command else ["a b", "b c", "c a"]
    rows = [
        {"user": number // 5, "text" if number >= 100 - renamed else "body": words[number % 3]}
        for number in range(100)
    ]
    Path("table").write_text("".join(json.dumps(row) + "\n" for row in rows))
    w2vcli.Vectors(["a", "b", "c"], np.eye(3, dtype=np.float32)).save("vectors.bin")
    assert run([*command.split(), "--quiet"]) == status
    assert f"{renamed} of 100 rows of table have no value in 'body'" in capfd.readouterr().err
    assert Path("out.bin").exists() == (status == 0 and " -o " in command)


@pytest.mark.parametrize("missing", ["", " ", "NULL", "NA", "\\N", "nan", "0000-00-00 00:00:00"])
def test_a_value_is_missing_alike_in_each_column(missing):
    rows = [(missing, "x", 1), ("u", missing, 2), ("u", "y", missing)]
    rows += [("u", item, 3) for item in "abc"]
    recorder = Recorder()
    assert sessions_of(write_log("log", rows), reporter=recorder) == [["a", "b", "c"]]
    assert recorder.warnings == ["3 of 6 rows of log have no value in 'user' or 'sku' or 'at'"]


def test_a_missing_text_is_an_empty_line(capfd):
    Path("table").write_text('id,body\n1,a\0b\n2,NULL\n3,"NULL\r\nis a word"\n')
    assert run(f"tokenize {TEXT}".split()) == 0
    assert capfd.readouterr().out == "a b\n\nNULL is a word\n"
