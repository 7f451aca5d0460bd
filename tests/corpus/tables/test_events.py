import csv
import random
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pytest

import w2vcli
from tests.support import Recorder
from w2vcli.cli.app import run
from w2vcli.corpus.sentences import read_sentences
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import W2VError

COLUMNS = {"session": "user", "item": "sku", "time": "at"}
IDS = ["007", "7", "aB", "Ab", "red mug, large", "cup", '5" nail', "é", "Null"]


def write_log(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS.values(), *rows])
    return path


def sessions_of(*paths, reporter=None, **columns):
    options = TextOptions(**COLUMNS | columns)
    return list(read_sentences(paths, options, 2, reporter or Recorder()))


def random_log(count=3000):
    rng = random.Random(0)
    return [(str(rng.randrange(200)), rng.choice(IDS), rng.randrange(12)) for _ in range(count)]


@pytest.mark.parametrize("time", ["at", None])
def test_sessions_are_those_of_a_stable_sort(time, monkeypatch):
    monkeypatch.setattr("w2vcli.corpus.tables.events.BLOCK_BYTES", 100)
    monkeypatch.setattr("w2vcli.corpus.text.BLOCK_BYTES", 100)
    rows = random_log()
    expected = defaultdict(list)
    for user, sku, _ in sorted(rows, key=lambda row: row[2]) if time else rows:
        expected[user].append(sku)
    paths = write_log("a.csv", rows[:1000]), write_log("b.csv", rows[1000:])
    assert sessions_of(*paths, time=time) == [expected[user] for user in sorted(expected)]


@pytest.mark.parametrize("late_row", [None, 2048, 122_880])  # where DuckDB's batches meet
def test_a_log_in_order_of_time_but_for_one_row(late_row):
    times = list(range(1, 125_000))
    if late_row:
        times[late_row] = 0
    expected = [str(time) for time in sorted(times)]
    assert sessions_of(write_log("log", [("u", time, time) for time in times])) == [expected]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y %H:%M",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%B %d, %Y %H:%M",
        "%Y%m%d%H%M",
        "%Y%m%d",
        "%d%m%Y",
        "%m%d%Y",
        "%d%m%Y%H%M",
        "%m%d%Y%H%M%S",
        "%Y%m%dT%H%M%SZ",
        "%m/%d/%Y, %I:%M:%S\N{NARROW NO-BREAK SPACE}%p",
        "%d.%m.%Y, %H:%M",
        "%B %d, %Y at %I:%M %p",
        "%Y-%m-%d %H:%M:%S,123",
        "%a %b %d %H:%M:%S %Y",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%d%b%Y:%H:%M:%S",
        "%Y-%m-%d %H:%M:%S.000 -0800",
        "%Y-%m-%d %H:%M:%S EST",
        "%a %b %d %Y %H:%M:%S GMT+0100 (Central European Standard Time)",
    ],
)
def test_spellings_of_dates(spelling):
    moments = [datetime(2023, 12, 1) + timedelta(hours=31 * number) for number in range(40)]
    rows = [("u", number, moment.strftime(spelling)) for number, moment in enumerate(moments)]
    random.Random(0).shuffle(rows)
    assert sessions_of(write_log("log", rows)) == [list(map(str, range(40)))]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("10", "9"),
        ("2", "1.75"),
        ("1700000000000000001", "1700000000000000000"),
        ("2024-01-01T09:00:00Z", "2024-01-01T10:00:00+02:00"),
        ("2024-01-01 09:00:00", "2024-01-01 10:00+02"),
        ("2024-01-01 09:00:00.00000001", "2024-01-01 10:00:00.000000009+01:00"),
        ("2024-01-01 09:00:00.000000001", "2024-01-01 09:00:00"),
        ("15e-1", "14e-1"),
        ("-1700000000000000001", "-1700000000000000002"),
        ("10:05", "9:05:30"),
        ("1022024", "31012024"),
        ("1012024", "12312023"),
        ("1022024.0", "31012024.0"),
        ("31012024", "1029024"),  # numbers, since one is no likely date
        ("240131", "240130"),
        ("10199", "10150"),
        ("40601", "40520"),  # a spreadsheet's days
        ("2024-01-31 09:00:00.000 -0800", "2024-01-31 10:00:00.000 +0100"),
        ("1700000000", "0"),
        ("01/02/2024 10:00", "01/02/2024 09:00"),  # either date gives this order
        ("2024-01-02", "2024-01-01 23:00:00"),
    ],
)
def test_times_compare_by_value(later, earlier):
    assert sessions_of(write_log("log", [("u", "b", later), ("u", "a", earlier)])) == [["a", "b"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("u", "a", "02/01/2024"), ("u", "b", "01/02/2024")], "ambiguous.*'01/02/2024'"),
        ([("u", "a", "2012024"), ("u", "b", "1022024")], "ambiguous.*'1022024'"),
        ([("u", "a", "24.01.31"), ("u", "b", "24.02.01")], "ambiguous.*'24.01.31'"),
        ([("u", "a", "310124"), ("u", "b", "010224")], "ambiguous.*'010224'"),
        ([("u", "a", "13/01/2024"), ("u", "b", "01/13/2024")], "'01/13/2024', which is no time"),
        ([("u", "a", "1"), ("u", "b", "inf")], "'inf', which is no time like '1'"),
        ([("u", "a", "31.01.2024"), ("u", "b", "31.01.25")], "'31.01.25', which is no time"),
        ([("u", "a", "1700000001"), ("u", "b", "1700000000000")], "mixes units"),
        ([("u", "a", "2024-06-01 10:30:00 UTC"), ("u", "b", "2024-06-01 12:00:00 BST")], "zone"),
        ([("u", "a", "noon")], "'at' of log has 'noon'"),
        ([("u", "a\nb", "1")], "cannot hold a tab"),
        ([("u\tv", "a", "1")], "cannot hold a tab"),
        ([("u", "a\v", "1")], "'sku' of log has .* cannot hold a tab"),
        ([("", "a", "1")], "1 of 1 rows of log have no value in 'user', so"),
        ([], "log has no rows"),
    ],
)
def test_bad_logs(rows, message):
    with pytest.raises(W2VError, match=message):
        sessions_of(write_log("log", rows))


@pytest.mark.parametrize("time", ["at", None])
def test_joined_files_give_the_sessions_of_separate_ones(time):
    paths = write_log("a.csv", random_log(50)), write_log("b.csv", random_log(30))
    Path("joined.csv").write_bytes(b"".join(Path(path).read_bytes() for path in paths))
    assert sessions_of("joined.csv", time=time) == sessions_of(*paths, time=time)


@pytest.mark.parametrize("time", ["at", None])
@pytest.mark.parametrize("spell", [str, "lesson{:02}".format])
def test_a_series_taken_id_by_id_keeps_its_order(time, spell):
    courses = [list(map(spell, range(user % 20, user % 20 + 6))) for user in range(40)]
    rows = [(f"{user:02}", item, 1) for user, items in enumerate(courses) for item in items]
    assert sessions_of(write_log("log", rows), time=time) == courses


@pytest.mark.parametrize(
    "options",
    [
        "--session user",
        "--time at",
        "--session user --item user",
        "--session user --item nothing",
        "--session user --item sku --text at",
        "--session user --item sku --tokenize words",
    ],
)
def test_wrong_usage(options):
    assert run(["tokenize", "--corpus", write_log("log", random_log(5)), *options.split()]) == 2


def test_tokenize_uses_tabs_only_for_ids_with_spaces(capfd):
    write_log("log", [("1", "a b", 5), ("2", "c", 6), ("2", "d", 7)])
    command = ["tokenize", "--corpus", "log", "--session", "user", "--item"]
    assert run([*command, "sku"]) == run([*command, "at"]) == 0
    assert capfd.readouterr().out == "a b\nc\td\n" + "5\n6 7\n"
    assert run(["phrases", *command[1:], "sku"]) == 1
    assert "'a b' holds a space" in capfd.readouterr().err


def test_ids_stay_whole_from_log_to_query(capfd):
    write_log("log.csv", random_log())
    train = "train --corpus log.csv --session user --item sku --time at --threads 1 --quiet"
    assert run(f"{train} -o a.safetensors --save-vocab vocab".split()) == 0
    assert run(f"{train} -o b.safetensors --read-vocab vocab".split()) == 0
    for vectors in map(w2vcli.load, ["a.safetensors", "b.safetensors"]):
        assert sorted(vectors.words) == sorted(IDS)
    assert run(["distance", "-i", "a.safetensors", "red mug, large"]) == 0
    answers = [line.split("\t")[0] for line in capfd.readouterr().out.splitlines()]
    assert set(answers) == set(IDS) - {"red mug, large"}
    assert run(f"{train} -o a.bin".split()) != 0
    assert not Path("a.bin").exists()


def test_python_takes_a_log_or_its_sessions():
    path = write_log("log.csv", random_log())
    for vectors in w2vcli.train(path, **COLUMNS), w2vcli.train(sessions_of(path)):
        assert sorted(vectors.words) == sorted(IDS)


def test_embed_and_similarity_keep_ids_whole(capfd, monkeypatch):
    rows = [(user, sku.replace("red ", "red  "), at) for user, sku, at in random_log()]
    vectors = w2vcli.train(write_log("log.csv", rows), **COLUMNS, dim=4, epochs=1)
    mug, cup = vectors["red  mug, large"], vectors["cup"]
    texts = ["cup", "red  mug, large", "cup\tno such 7\t red  mug, large", "7 007"]
    expected = [cup, mug, (cup + mug) / 2, (vectors["7"] + vectors["007"]) / 2]
    np.testing.assert_allclose(w2vcli.embed(vectors, texts), expected, atol=1e-6)
    vectors.save("items.safetensors")
    Path("pairs").write_text("cup\tred  mug, large\n")
    with open("pairs") as pairs:
        monkeypatch.setattr("sys.stdin", pairs)
        assert run(["similarity", "-i", "items.safetensors"]) == 0
    cosine = cup @ mug / np.linalg.norm(cup) / np.linalg.norm(mug)
    assert float(capfd.readouterr().out.split()[-1]) == pytest.approx(cosine, abs=1e-5)


def test_a_counter_may_span_the_units_of_unix_time():
    times = [10**12, 10**9, 10**10, 10**11]
    assert sessions_of(write_log("log", [("u", time, time) for time in times])) == [
        list(map(str, sorted(times)))
    ]


def test_one_rule_for_floats_holds_in_the_whole_log():
    whole = write_log("whole", [("7", "2.0", 1), ("7", "3.0", 2), ("7.0", "2", "3.0")])
    versions = write_log("versions", [("8", "2.0", 1), ("8", "2.1", 2)])
    assert sessions_of(whole) == [["2", "3", "2"]]
    assert sessions_of(whole, versions) == [["2.0", "3.0", "2"], ["2.0", "2.1"]]


def test_padding_is_no_part_of_an_id():
    rows = [("7  ", "tent   ", " 1"), ("7", "  red mug ", "2 "), ("7", "NULL   ", 3)]
    assert sessions_of(write_log("log", rows)) == [["tent", "red mug"]]


def test_binary_ids_stay_apart():
    ids = "unhex(['61096263', '610A6263', '61006263', 'FFFE', '6162'][i + 1])"
    duckdb.sql(f"SELECT 1 AS user, {ids} AS sku FROM range(5) t(i)").write_parquet("log")
    assert sessions_of("log", time=None) == [
        [r"a\x09bc", r"a\x0Abc", r"a\x00bc", r"\xFF\xFE", "ab"]
    ]


def test_several_columns_make_a_key_or_a_time(capfd):
    Path("log").write_text(
        "shop,user,sku,day,clock\n1,11,B,2024-01-02,0900\n1,11,A,2024-01-01,2300\n"
        "11,1,D,2024-01-01,1000\n11,1,C,2024-01-01,0959\n1,1,E,2024-01-01,0000\n"
    )
    columns = "--session shop --session user --item sku --time day --time clock"
    assert run(f"tokenize --corpus log {columns}".split()) == 0
    assert sorted(capfd.readouterr().out.splitlines()) == ["A B", "C D", "E"]


@pytest.mark.parametrize("by_user", [False, True])
def test_a_log_that_is_newest_first_gives_the_same_sessions(by_user):
    rows = sorted(random_log(), key=lambda row: (by_user and row[0], row[2]))
    assert sessions_of(write_log("down", rows[::-1])) == sessions_of(write_log("up", rows))


def test_baskets_that_are_newest_first_give_the_same_sessions():
    rng = random.Random(0)
    rows = [(time, sku, time) for time in range(50) for sku in rng.sample(range(99), 4)]
    down = sessions_of(write_log("down", rows[::-1]), reporter=(recorder := Recorder()))
    assert down == sessions_of(write_log("up", rows))
    assert "newest first" in recorder.notes[0]


def test_a_late_row_or_the_order_of_the_files_does_not_reverse_ties():
    def day(number):
        return [(f"{number}-{user}", sku, number) for user in range(5) for sku in "abc"]

    files = [write_log(f"day{number}", day(number)) for number in range(30, 0, -1)]
    assert sessions_of(*files) == 150 * [["a", "b", "c"]]
    assert sessions_of(write_log("late", day(2) + day(1)[:3])) == 6 * [["a", "b", "c"]]


def test_empty_files_in_a_folder_are_passed_over():
    Path("parts").mkdir()
    for name in "_SUCCESS", "part-1.csv":
        Path("parts", name).touch()
    write_log("parts/part-0.csv", [("7", "11", 1), ("7", "12", 2)])
    assert sessions_of("parts") == [["11", "12"]]


def test_a_log_of_mostly_single_visits_trains():
    bounces = [(f"b{user}", user % 20, 1) for user in range(20_000)]
    pairs = [(user, item, item) for user in range(1000) for item in (user % 20, user % 20 ^ 1)]
    vectors = w2vcli.train(write_log("log", bounces + pairs), **COLUMNS, dim=16, threads=1)
    assert [vectors.recommend(str(item), top=1)[0].word for item in range(0, 20, 2)] == [
        str(item + 1) for item in range(0, 20, 2)
    ]
    with pytest.raises(W2VError, match="no session of log has two items"):
        w2vcli.train(write_log("log", bounces), **COLUMNS)


def test_each_command_advises_only_options_that_it_has(capsys):
    w2vcli.Vectors(["a"], np.ones((1, 2), np.float32)).save("vectors.bin")
    Path("log.json").write_text('{"user": 1, "sku": "a"}\n')
    assert run(["evaluate", "--sessions", "log.json"]) == 2
    assert "'user', 'sku'\nadd --session COLUMN --item COLUMN" in capsys.readouterr().err
    assert run(["embed", "--corpus", "log.json"]) == 2
    assert "add --text COLUMN;" in capsys.readouterr().err
