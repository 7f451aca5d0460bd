"""What vector files contain in the wild."""

import bz2
import gzip
import lzma
import pickle
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.vectors.samples import MATRIX, WORDS, binary_file, random_vectors, text_file
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.conversion import convert
from w2vcli.vectors.loading import read_vector_file

both_formats = pytest.mark.parametrize("make", [text_file, binary_file])


def read(data, **options):
    Path("v").unlink(missing_ok=True)  # an earlier one may still be mapped
    Path("v").write_bytes(data)
    return read_vector_file("v", **options)


def assert_holds(vectors, words=WORDS, matrix=MATRIX):
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data + b"\n \r\n\n",
        lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
        lambda data: data.rstrip(),
        lambda data: data.replace(b" ", b"\t"),
        lambda data: data.replace(b" ", b"   "),
        lambda data: data.replace(b"\n", b" \n"),
        lambda data: data.replace(b" 0.25", b" +2.5E-01"),
        gzip.compress,
        bz2.compress,
        lzma.compress,
    ],
)
def test_text_as_people_save_it(change, header):
    file = read(change(text_file(header=header)))
    assert (file.format, file.defects) == ("text" if header else "glove", [])
    assert_holds(file.vectors)


@pytest.mark.parametrize("row_end", [b"\n", b""])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_binary_whose_floats_look_like_separators(row_end, pack):
    matrix = np.frombuffer(b"\n\n\n\n    \n \n " * 6, np.float32).reshape(6, 3)
    assert_holds(read(pack(binary_file(WORDS, matrix, row_end=row_end))).vectors, WORDS, matrix)


@both_formats
@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
@pytest.mark.parametrize("low_memory", [False, True])
def test_rows_that_straddle_chunks(make, pack, low_memory, monkeypatch):
    for module in ("binary", "text"):
        monkeypatch.setattr(f"w2vcli.vectors.formats.{module}.CHUNK_BYTES", 37)
    words, matrix = random_vectors(50, 11)
    assert_holds(read(pack(make(words, matrix)), low_memory=low_memory).vectors, words, matrix)


@both_formats
def test_odd_words_survive_a_round_trip(make):
    words = ["cut\udcd0", "no\xa0break", "next\x85line", "a\tb", "tab\t", "x" * (1 << 20)]
    assert_holds(read(make(words)).vectors, words)
    convert("v", "v.txt")
    convert("v.txt", "v.bin")
    assert Path("v.bin").read_bytes() == binary_file(words)


@pytest.mark.parametrize("header", [True, False])
def test_words_with_spaces(header):
    words = ["route 66", ". . .", "at name@domain.com", "a", "b", "c"]
    file = read(text_file(words, header=header))
    assert_holds(file.vectors, words)
    assert not file.defects
    with pytest.raises(W2VError, match="binary format cannot hold the word 'route 66'"):
        convert("v", "v.bin")
    assert not Path("v.bin").exists()
    convert("v", "v.safetensors")
    assert_holds(load_vectors("v.safetensors"), words)


@both_formats
@pytest.mark.parametrize("count", [0, 5, 7, 10**15])
def test_wrong_count_fails_with_both_numbers_and_is_repaired(make, count):
    tracemalloc.start()
    with pytest.raises(W2VError, match=f"promises {count:,} rows, but it holds 6\n.*--repair"):
        read(make(count=count))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
    convert("v", "v.bin", repair=True)
    assert Path("v.bin").read_bytes() == binary_file()


def test_glove_header_leaves_out_unk():
    words = [*WORDS[:-1], "<unk>"]
    assert_holds(read(text_file(words, count=5)).vectors, words)


@pytest.mark.parametrize("dim", [1, 3])
def test_no_header_and_a_first_word_that_is_a_number(dim):
    words = ["1990", *WORDS[1:]]
    matrix = np.arange(7, 7 + 6 * dim, dtype=np.float32).reshape(6, dim)
    file = read(text_file(words, matrix, header=False).replace(b".0", b""))
    assert file.format == "glove"
    assert_holds(file.vectors, words, matrix)


@both_formats
def test_the_first_of_two_words_wins(make):
    file = read(make(["a", "b", "a", "c", "b", "a"]))
    assert_holds(file.vectors, ["a", "b", "c"], MATRIX[[0, 1, 3]])
    assert [defect.message for defect in file.defects] == [
        "3 rows repeat a word, such as 'a'; the first one wins"
    ]
    assert file.vectors.neighbours("a", top=1)[0].word == "b"


@pytest.mark.parametrize("method", ["add", "mul"])
def test_a_row_of_zeros_scores_zero(method):
    vectors = Vectors([*WORDS, "zero"], np.vstack([MATRIX, np.zeros(3)]))
    assert dict(vectors.analogy("king", "man", "woman", method=method))["zero"] == 0
    assert {score for _, score in vectors.neighbours("zero")} == {0}
    assert vectors.similarity("zero", "king") == 0


@both_formats
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_nan_or_infinity_names_its_row(make, value):
    matrix = MATRIX.copy()
    matrix[2, 1] = value
    with pytest.raises(W2VError, match=r"v: row 3 \('man'\) holds NaN or infinity"):
        read(make(WORDS, matrix))
    repaired = read_vector_file("v", repair=True).vectors
    assert_holds(repaired, WORDS[:2] + WORDS[3:], np.delete(MATRIX, 2, 0))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"2 3\na 1.0 2 3\nb 1 2\n", r"line 3 \('b'\) is short: it has 2 of 3 numbers"),
        (b"a 1 2\nb 1 2 3\nc 1 2 3\n", r"line 1 \('a'\) is short"),
        (b"2 3\na 1.0 2 3\n7 1 2\n", r"line 3 \('7'\) is short"),
        (b"1 2\na 0.5 0,25\n", r"line 2 \('a'\) has '0,25' where a number should be"),
        (b"2 2\na 1.5 2.5 3\nb 1 2 3\n", "rows hold more than the 2 numbers"),
        (b"1 2\na 1e60 2.0\n", "holds NaN or infinity"),
        (binary_file()[:-5], "holds 5 and then 15 bytes that are not a whole row"),
        (binary_file().replace(b"6 3", b"6 2", 1), "are not the 2 float32 numbers"),
        (b"0 300\n", "holds no vectors"),
        (b"5 0\n", "0 dimensions"),
        (b"1 99999999999\nx \0\0\0\0", "99,999,999,999 dimensions"),
        (text_file().replace(b"\n", b"\r"), "end in CR alone"),
        (b"", "it is empty"),
        (b"some prose, not vectors\n", "not a vector file"),
        (b"\n<!DOCTYPE html>\n<title>404</title>", "HTML"),
        (b"<!DOCTYPE html>\n<p>Error 404\n<p>Try again in 5\n", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS"),
        (pickle.dumps({"a": 1}), "pickle"),
    ],
)
def test_refusals_name_their_cause(data, message):
    with pytest.raises(W2VError, match=message):
        read(data)


def test_a_row_with_a_number_too_many_is_reported():
    (defect,) = read(b"3 2\na 1 2\nb 0.5 1 2\nc 1 2\n").defects
    assert "row 2 has a number too many" in defect.message


def test_numbers_too_small_for_a_float_are_zero():
    assert read(b"a 1e-60 1e-40\n").vectors.matrix.tolist() == [[0, np.float32(1e-40)]]


def test_repair_keeps_the_whole_rows_of_a_cut_file():
    for data in (binary_file()[:-5], text_file()[:-9]):
        assert_holds(read(data, repair=True).vectors, WORDS[:5], MATRIX[:5])


@both_formats
def test_damage_past_the_limit_does_not_matter(make):
    assert_holds(read(make()[:-9], limit=5).vectors, WORDS[:5], MATRIX[:5])


def test_a_zip_of_one_file_loads_and_of_several_lists_them():
    with zipfile.ZipFile("v.zip", "w") as archive:
        archive.writestr("50d.txt", text_file())
    assert_holds(load_vectors("v.zip"))
    with zipfile.ZipFile("v.zip", "a") as archive:
        archive.writestr("100d.txt", text_file())
    with pytest.raises(W2VError, match=r"50d\.txt, 100d\.txt"):
        load_vectors("v.zip")
