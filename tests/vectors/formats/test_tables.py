"""Tables as pandas, R, spreadsheets and Deeplearning4j write them."""

import base64
import csv
import gzip
import io
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.vectors.formats.test_real_files import assert_holds, read
from tests.vectors.samples import binary_file, random_vectors, text_file
from w2vcli.cli.app import run
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors

WORDS, MATRIX = random_vectors(30, 4)
# Those that need quotes come after the lines from which the layout is worked out, and before.
WORDS[20:] = ["new york", '"', 'a"b', ",", "a;b", "1990", "café", "\\", "NA", "route 66"]
WORDS[1:3] = ["1,000", "it's"]
NUMBERED, NAMED = [0, 1, 2, 3], ["V1", "V2", "V3", "V4"]


def table(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue().encode()


def body(words=WORDS, matrix=MATRIX):
    return [[word, *row] for word, row in zip(words, matrix.tolist(), strict=True)]


def assert_loads(data, words=WORDS, matrix=MATRIX):
    file = read(data)
    assert_holds(file.vectors, words, matrix)
    assert file.defects == []


all_delimiters = pytest.mark.parametrize("delimiter", [",", ";", "\t", " ", "|"])


@all_delimiters
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    "above",
    [
        [],
        [["", *NUMBERED]],
        [["", 0.0, 1.0, 2.0, 3.0]],
        [["word", *(f"{n:.1e}" for n in NUMBERED)]],
        [["sku", *NUMBERED]],
        [[*NUMBERED, 4]],
        [["word", *NAMED]],
        [NAMED],
        [["token", "x", "y", "z", "t"]],
        [["Vectors of 2024"], [], ["", *NAMED]],
    ],
)
def test_headings_quotes_and_delimiters(delimiter, quoting, above):
    assert_loads(table(above + body(), delimiter, quoting=quoting))


@all_delimiters
@pytest.mark.parametrize("headed", [True, False])
@pytest.mark.parametrize(
    "arrange",
    [
        lambda number, word, *numbers: [number, word, *numbers],
        lambda number, word, *numbers: [*numbers, word],
        lambda number, word, *numbers: [number, *numbers, word],
    ],
)
def test_row_numbers_and_words_in_the_last_column(delimiter, headed, arrange):
    rows = [["", "word", *NUMBERED]] * headed + [[n, *row] for n, row in enumerate(body())]
    assert_loads(table([arrange(*row) for row in rows], delimiter))


@all_delimiters
def test_row_numbers_under_a_name(delimiter):
    rows = [["row", "word", *NUMBERED], *([n, *row] for n, row in enumerate(body()))]
    assert_loads(table(rows, delimiter))


@all_delimiters
def test_decimal_commas(delimiter):
    rows = [[word, *(str(x).replace(".", ",") for x in row)] for word, *row in body()]
    assert_loads(table([["", *NAMED], *rows], delimiter))


def test_spaces_belong_to_a_word_unless_every_cell_has_them():
    assert_loads(b" a,0.5\na,1.5\n", [" a", "a"], [[0.5], [1.5]])
    assert_loads(b' a,"0,5"\na,"1,5"\n', [" a", "a"], [[0.5], [1.5]])
    assert_loads(b" a ,0.5\n b ,1.5\n", ["a", "b"], [[0.5], [1.5]])
    assert_loads(b" a , 0.5 \n b , 1.5 \n", ["a", "b"], [[0.5], [1.5]])


@all_delimiters
@pytest.mark.parametrize("dim", [1, 4])
def test_words_that_look_like_numbers(delimiter, dim):
    words, matrix = ["1,000", "3.14", "nan", "1e5", "inf", "the"], MATRIX[:6, :dim]
    data = table(body(words, matrix), delimiter)
    assert_loads(data, words, matrix)


@all_delimiters
@pytest.mark.parametrize("corner", ["", "word"])
@pytest.mark.parametrize("names", [[1, 2, 3], [100, 101, 102], [0, 2, 4], NAMED[:3]])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_numbering_of_columns_in_a_table_that_was_appended_to(delimiter, corner, names, end):
    rows = body(matrix=MATRIX[:, :3])
    rows = [[corner, *names], *rows[:9], [corner, *names], *rows[9:]]
    assert_loads(table(rows, delimiter, lineterminator=end), WORDS, MATRIX[:, :3])


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("more", [0, NUMBERED])
def test_a_spreadsheets_total_and_a_stray_space(delimiter, more):
    rows = body([" the ", *WORDS[1:20]], MATRIX[:20])
    file = read(table([*rows, ["Total", *MATRIX[:20].sum(axis=0).round(2) + more]], delimiter))
    assert_holds(file.vectors, ["the", *WORDS[1:20]], MATRIX[:20])
    assert "'Total', sums up" in file.defects[0].message
    assert_loads(table(body([*WORDS[:-1], "total"]), delimiter), [*WORDS[:-1], "total"])


def test_rs_backslashes():
    lines = ['"{}" {} {} {} {}\n'.format(w.replace('"', '\\"'), *row) for w, *row in body()]
    assert_loads("".join(lines).encode())
    assert_loads(('"V1" "V2" "V3" "V4"\n' + "".join(lines)).encode())


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [[*row, "", ""] for row in rows],
        lambda rows: [[""] * 6, *(["", *row] for row in rows)],
        lambda rows: [*rows[:3], [""] * 5, [], *rows[3:], [""] * 5],
        lambda rows: [[word, *(f" {cell} " for cell in row)] for word, *row in rows[1:]],
    ],
)
def test_what_spreadsheets_add(delimiter, change):
    rows = change([["word", *NAMED], *body()])
    assert_loads(gzip.compress(b"\xef\xbb\xbf" + table(rows, delimiter)))


@given(
    st.lists(st.text('ab1.,;" é\\', min_size=1, max_size=4), max_size=5, unique=True),
    st.sampled_from(",;\t "),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC]),
    st.integers(1, 4),
)
def test_any_words_under_pandas_headings(odd_words, delimiter, quoting, dim):
    words = [f"w{n}" for n in range(6)] + [f"x{word}x" for word in odd_words]
    matrix = MATRIX[: len(words), :dim]
    rows = [["", *range(dim)], *body(words, matrix)]
    assert_loads(table(rows, delimiter, quoting=quoting), words, matrix)


def test_headings_over_rows_longer_than_the_usual_sample():
    words, matrix = random_vectors(4, 3000)
    assert_loads(table([["", *range(3000)], *body(words, matrix)]), words, matrix)


@pytest.mark.parametrize("words", [['"', '"the"', "a"], ['"the"', "a", "b"], ['"a b"', 'c"', "d"]])
def test_quotes_that_are_the_words_own_stay(words):
    assert_loads(text_file(words, MATRIX[:3], header=False), words, MATRIX[:3])


def test_words_that_would_lose_their_quotes_are_not_written_as_glove():
    vectors = Vectors(['"a"', '"b"'], MATRIX[:2])
    with pytest.raises(W2VError, match="would lose its quotes"):
        vectors.save("out", "glove")
    vectors.save("out", "text")
    assert read(Path("out").read_bytes()).vectors.words == vectors.words
    data = text_file(vectors.words, MATRIX[:2], header=False)
    assert read(data, format="glove").vectors.words == vectors.words


def test_a_first_row_of_whole_numbers_is_a_row():
    matrix = np.array([[1, 2, 3], [0.5, 0.5, 0.5]])
    assert_loads(b"a 1 2 3\nb 0.5 0.5 0.5\n", ["a", "b"], matrix)
    assert_loads(b"7 2 3\n8 1 1\n", ["7", "8"], [[2, 3], [1, 1]])


@pytest.mark.parametrize("dim", [2, 4])
@pytest.mark.parametrize("spell", [str, lambda w: "B64:" + base64.b64encode(w.encode()).decode()])
def test_deeplearning4j(dim, spell):
    rows = text_file(list(map(spell, WORDS)), MATRIX[:, :dim], header=False)
    for header in (b"30 %d 120\n" % dim, b""):
        assert_loads(header + rows, WORDS, MATRIX[:, :dim])


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize("at", [0, 25])
@pytest.mark.parametrize("cells", [[1.5] * 3, [1.5, "", 1.5, 1.5], ["NA"] * 4, [1.5] * 5])
def test_every_row_is_accounted_for(delimiter, at, cells):
    rows = body()
    rows[at] = ["bad", *cells]
    with pytest.raises(W2VError, match=rf"line {at + 2} \('bad'\)|row {at + 1} \('bad"):
        read(table([["", *NAMED], *rows], delimiter))


PLAIN = body(*random_vectors(8, 4))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"8 2 4 5 2 2166136261 < >\n0 0.5 0.5\n1 0.5 0.5\n", "floret"),
        *(
            ("".join(f"{w}{first}{rest.join(map(str, row))}\n" for w, *row in PLAIN).encode(), text)
            for first, rest, text in [
                (",", " ", "end in their first number"),
                (":", " ", "end in their first number"),
                ("\t", ",", "end in their first number"),
                (",NOUN,", ",", "more columns"),
            ]
        ),
        (table([[word, row] for word, *row in PLAIN]), "not a vector file|more columns"),
        (table([[*row, "noun"] for row in PLAIN]), "column 6, 'noun' is neither"),
        (table([[w, "(0.5)", a, b, c] for w, a, b, c, _ in PLAIN]), "'.0.5.'"),
        (table([[w, a, "0.5-", b, c] for w, a, b, c, _ in PLAIN]), "'0.5-'"),
        (table([NAMED, *(row[1:] for row in PLAIN)]), "numbers with no words"),
        (table([["word", "count"], ["a", 5], ["b", 3]]), "words and counts"),
        (table([["w", "count", *NAMED], *([w, 7, *row] for w, *row in PLAIN)]), "2 .'count'"),
        (table([["", "id", *NUMBERED], *([1, 7, *row] for _, *row in PLAIN)]), "2 .'id'"),
        (b"8 4\n" + table(PLAIN), "only 0 of 8 rows are sound"),
        (table(PLAIN).decode().encode("utf-16"), "UTF-16"),
        (text_file(WORDS, MATRIX).replace(b"\n", b"\r"), "CR alone"),
        *(
            (table([*above, *([n, 90 - n * n, *row[1:]] for n, row in enumerate(PLAIN))]), "mn 2")
            for above in ([], [["", *range(5)]], [["id", *NAMED, "V5"]])
        ),
        (table([*row, 90 - n] for n, row in enumerate(PLAIN)), "column 6 seems"),
        (table([["", *"abcd"], *([n, *row[1:]] for n, row in enumerate(PLAIN))]), "transpose"),
        (table(([n * 3 % 8, *row] for n, row in enumerate(PLAIN)), " "), "before each word"),
        (text_file(WORDS, MATRIX).replace(b"30 4", b"30 5"), "only 1 of 30 rows are sound|only 0"),
        (gzip.compress(text_file(*random_vectors(9000, 20)).replace(b"w5 ", b"w5\n"))[:-9], "gz"),
        *(
            (binary_file(WORDS[3:20], MATRIX[3:20], row_end=end).replace(b" 4", dim, 1), "are not")
            for end, dim in [(b"\n", b" 5"), (b"", b" 3")]
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_no_repair_would_mend_is_refused_without_that_advice(data, message):
    for repair in (False, True):
        with pytest.raises(W2VError, match=message) as refusal:
            read(data, repair=repair)
        assert "--repair" not in str(refusal.value)


@pytest.mark.parametrize(
    "rows",
    [
        [[f"{100 + n}:{row[1]}", *row[2:]] for n, row in enumerate(PLAIN)],
        [row[1:] for row in PLAIN],
        [[row[0], 90 - n] for n, row in enumerate(PLAIN)],
        [["word", "pos", *NAMED], *([word, "NOUN", *row] for word, *row in PLAIN)],
    ],
)
def test_no_format_is_advised_that_would_misread_the_file(rows):
    with pytest.raises(W2VError) as refusal:
        read(table(rows, " "))
    assert "--from" not in str(refusal.value)


@pytest.mark.parametrize("delimiter", [",", " "])
def test_the_advice_for_a_dimension_of_whole_numbers_works(delimiter):
    rows = [[*row, 90 - n] for n, row in enumerate(PLAIN)]
    with pytest.raises(W2VError, match="one of 5 dimensions") as refusal:
        read(table(rows, delimiter))
    advised = re.search(r"--from (\w+)", str(refusal.value))[1]
    vectors = read(table(rows, delimiter), format=advised).vectors
    assert_holds(vectors, [row[0] for row in rows], [row[1:] for row in rows])


def test_a_first_row_with_no_numbers_is_no_title():
    with pytest.raises(W2VError, match=r"line 1 \('lost'\) is short"):
        read(table([["lost", "", "", "", ""], *PLAIN]))


def test_text_among_a_tsvs_numbers_is_no_part_of_the_word():
    with pytest.raises(W2VError, match=r"row 9 .* more cells"):
        read(table([["word", *NAMED], *PLAIN, ["cat", "about 0.5", 1, 1, 1]], "\t"))


def test_a_first_row_that_may_be_headings_is_kept_with_a_warning():
    file = read(b"sku,0,1\na,0.5,1.5\nb,2.5,3.5\n")
    assert file.vectors.words == ["sku", "a", "b"]
    assert "'sku', is read as a vector" in file.defects[0].message


def test_words_in_a_last_column_with_no_heading():
    assert_loads(table([[*NAMED, ""], *([*row, word] for word, *row in body())]))


@pytest.mark.skipif(not shutil.which("sed"), reason="needs sed")
@pytest.mark.parametrize(("first", "rest"), [(":", " "), (",", " "), ("|", ","), (" ", ",")])
def test_the_advice_for_a_word_joined_to_its_first_number_works(first, rest):
    data = "".join(f"{word}{first}{rest.join(map(str, row))}\n" for word, *row in PLAIN).encode()
    with pytest.raises(W2VError, match="end in their first number") as refusal:
        read(data)
    command = shlex.split(str(refusal.value).split("`")[1])
    mended = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    assert_loads(mended, *random_vectors(8, 4))


def test_no_header_keeps_a_first_row_that_looks_like_one():
    Path("table").write_text("id,0,1\nb,0.5,0.25\n")
    for options, rows in ([], []), (["--no-header"], ["id 0 1"]):
        assert run(["convert", "table", "out", "--to", "glove", *options]) == 0
        assert Path("out").read_text().splitlines() == [*rows, "b 0.5 0.25"]
