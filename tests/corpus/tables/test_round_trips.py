"""What Python's `csv` and `json` write comes back row for row, across the readers' buffers."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

from tests.corpus.tables.test_events import sessions_of, write_log
from tests.corpus.tables.test_reader import rows_of
from w2vcli.errors import W2VError

PIECES = [*"ab ,;|'\"\n\t\\#é😀{\0", "\r\n", "\r", '""', "word", "\n7,", '",', "\\u", "\\ud83d"]


@pytest.fixture(autouse=True)
def small_buffers(monkeypatch):
    monkeypatch.setattr("w2vcli.corpus.tables.csv_files.MAX_ROW_BYTES", 4096)
    monkeypatch.setattr("w2vcli.corpus.tables.tidying._BLOCK_BYTES", 1000)
    monkeypatch.setattr("w2vcli.corpus.tables.quotes._TAIL_BYTES", 20)


def random_rows(rng, count, pieces):
    return [
        (str(number), "".join(rng.choices(pieces, k=rng.choice([0, 1, 3, 10, 40, 300]))))
        for number in range(count)
    ]


def as_words(rows):
    """No token tells one kind of white space from another."""
    return [(id, text.split()) for id, text in rows]


@pytest.mark.parametrize("seed", range(24))
def test_csv(seed):
    rng = random.Random(seed)
    rows = random_rows(rng, 600, rng.sample(PIECES, rng.randint(5, len(PIECES))))
    order = rng.choice([1, -1])
    with open("table", "w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as file:
        writer = csv.writer(
            file,
            delimiter=",;\t|"[seed % 4],
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        writer.writerows(row[::order] for row in [("id", "text"), *rows])
    sql = rng.choice([None, "FROM corpus"])
    assert as_words(rows_of("table", sql=sql)) == as_words(rows)


@pytest.mark.parametrize("sql", [None, "FROM corpus"])
@pytest.mark.parametrize("seed", range(18))
def test_a_cell_whose_lines_look_like_another_table(seed, sql):
    rng = random.Random(seed)
    delimiter, inner = rng.sample(",;\t|", 2)
    names = [["text"], ["id", "text"], ["id", "text", "more"]][seed % 3]
    texts = [
        "\n".join(f"{line}.{inner}some words" for line in range(rng.choice([1, 9, 150])))
        for _ in range(8)
    ]
    with open("table", "w", newline="") as file:
        writer = csv.DictWriter(file, names, restval="x", delimiter=delimiter)
        writer.writeheader()
        writer.writerows({"text": text} for text in texts)
    found = rows_of("table", ["text"], sql=sql)
    assert [text.split() for (text,) in found] == [text.split() for text in texts]


@pytest.mark.parametrize("seed", range(4))
def test_json_lines(seed):
    rows = random_rows(random.Random(seed), 1500, PIECES)
    lines = [json.dumps({"id": int(id), "text": text}, ensure_ascii=seed % 2) for id, text in rows]
    Path("table").write_bytes(("\n" if seed < 2 else "\r\n").join(lines).encode())
    assert rows_of("table") == rows


def test_a_file_that_is_cut_inside_quotes_is_refused_wherever_python_refuses_it():
    texts = ["plain", "ends a line\n", "a,", '"', 'say "no",\n"yes"', "", "\n"]
    whole = io.StringIO()
    csv.writer(whole, lineterminator="\n").writerows([("id", "text"), *enumerate(texts)])
    refused = 0
    for size in range(len("id,text\n0,plain\n1,"), len(whole.getvalue())):
        Path("table").write_text(cut := whole.getvalue()[:size])
        try:
            list(csv.reader(io.StringIO(cut), strict=True))
        except csv.Error:
            refused += 1
            with pytest.raises(W2VError, match="quote that is not closed"):
                rows_of("table")
    assert refused > 30


@pytest.mark.parametrize(
    "sql", [None, "FROM corpus WHERE sku NOT IN ('a', 'b', 'c', 'd', 'e', 'f')"]
)
def test_threads_keep_the_order_of_a_long_log(sql, monkeypatch):
    monkeypatch.setattr("w2vcli.corpus.tables.tidying._BLOCK_BYTES", 1 << 20)
    items = [
        str(number) if number % 5000 > 2500 or number % 99 == 0 else "a"
        for number in range(400_000)
    ]
    log = write_log("log", [("u", item, 1) for item in items])
    assert sessions_of(log, sql=sql) == [[item for item in items if not sql or item != "a"]]
