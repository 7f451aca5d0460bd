import csv
import io
import random

import pytest

from w2vcli.files.delimited import (
    SPACES,
    columns_named,
    find_table,
    find_text_table,
    is_name,
    split_line,
)


def written(rows, delimiter, **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def random_table(rng, letters):
    """A header and rows, whose cells hold anything but spaces at their ends."""
    width = rng.randint(2, 6)

    def cell():
        return "x" + "".join(rng.choices(letters, k=rng.randrange(6))) + "y"

    header = [f"name{column}" for column in range(width)]
    return [header, *([cell() for _ in header] for _ in range(rng.randint(1, 20)))]


@pytest.mark.parametrize("delimiter", "\t;|,")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_csv_writes_comes_back(delimiter, quoting):
    rng = random.Random(0)
    for _ in range(150):
        end = rng.choice(["\n", "\r\n"])
        rows = random_table(rng, "aé1 ,;|:\t\"'\\")
        text = written(rows, delimiter, quoting=quoting, lineterminator=end)
        table = find_table(text.split("\n"), fallbacks=[SPACES])
        assert (table.delimiter, table.rows) == (delimiter, rows)

        rows = random_table(rng, "aé1 ,;|:\t\"'\\\n")
        text = written(rows, delimiter, quoting=quoting, lineterminator=end)
        table = find_text_table(text, ["name1"])
        assert (table.delimiter, table.title_rows, table.rows) == (delimiter, 0, rows)


@pytest.mark.parametrize(
    ("line", "delimiter", "cells"),
    [
        ("a,b,,\r", ",", ["a", "b"]),
        (",a,,b", ",", ["", "a", "", "b"]),
        ('7::"a::b"::3', "::", ["7", "a::b", "3"]),
        (' a \t "b c"  d ', SPACES, ["a", "b c", "d"]),
        ('" 0.5 1', SPACES, ['"', "0.5", "1"]),
        ('"a\\"b"\t1', "\t", ['a"b', "1"]),
        ('"a,b" , "c" , 1', ",", ["a,b", "c", "1"]),
    ],
)
def test_cells(line, delimiter, cells):
    assert split_line(line, delimiter) == cells


@pytest.mark.parametrize(
    ("text", "wanted", "delimiter", "title_rows", "first"),
    [
        ("\ufeffReport\n\nid;body\n1;a, b\n2;c, d\n", [], ";", 2, ["id", "body"]),
        ("Report,,\na,b,\n1,2,\n", [], ",", 1, ["a", "b", ""]),
        ("Rows,12\na,b,c,d\n1,2,3,4\n", ["b"], ",", 1, ["a", "b", "c", "d"]),
        ("id,body\n1,a;b\n2,c;d\n3,e;f\n", [], ",", 0, ["id", "body"]),
        ("id,body\n1,a,b,c\n2,d,e,f\n", ["body"], ",", 0, ["id", "body"]),
        ('body\n"a\nb"\nc\n', [], ",", 0, ["body"]),
        ("7::12::3\n8::22::4\n", [], "::", 0, ["7", "12", "3"]),
        ("7\tone, two\n8\tthree, four\n", [], "\t", 0, ["7", "one, two"]),
        ('"a"\t"b"\n"1"\t7\t12\n"2"\t8\t22\n', ["a"], "\t", 0, ["", "a", "b"]),
        ('id,body\n1,"' + "long " * 50_000 + '"\n2,"cut sh', [], ",", 0, ["id", "body"]),
        ("", [], ",", 0, []),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_where_a_table_starts(text, wanted, delimiter, title_rows, first):
    table = find_text_table(text, wanted)
    assert (table.delimiter, table.title_rows, table.first) == (delimiter, title_rows, first)


def test_without_a_header_nothing_is_a_title():
    assert find_text_table("a\nb,c\nd,e\n", no_header=True).first == ["a"]


def test_titles_above_cells_between_spaces():
    lines = ["Our set", "of rated pairs", "left right score", "a b 1.5", "c d 2.5", "e f 3.5"]
    table = find_table(lines, fallbacks=[SPACES])
    assert (table.delimiter, table.title_rows) == (SPACES, 2)


def test_a_row_that_was_cut_short_is_no_title():
    assert find_table(["a,0.5", "b,1,2,3,4", "c,1,2,3,4"]).title_rows == 0


def test_names():
    assert columns_named(["ID", "id", "cafe\u0301"], "id") == [1]
    assert columns_named(["ID", "id", "cafe\u0301"], " CAFÉ") == [2]
    assert all(map(is_name, ["V1", "Human (mean)", "name"]))
    assert not any(map(is_name, ["", "NA", "n/a", "7", "#VALUE!", "about 7.5"]))
