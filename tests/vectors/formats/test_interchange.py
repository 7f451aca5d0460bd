"""Our files in other programs, and theirs in ours."""

import gzip
import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.gensim_bridge import KeyedVectors, datapath
from tests.vectors.samples import MATRIX, WORDS, binary_file, text_file
from w2vcli.errors import UsageError, W2VError
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.conversion import convert
from w2vcli.vectors.formats import output_format, output_paths
from w2vcli.vectors.formats.tensors import (
    CHECKPOINT_KEY,
    read_tensors,
    write_tensors,
)
from w2vcli.vectors.loading import read_vector_file
from w2vcli.words import pack_words, unpack_words

GENSIM_OPTIONS = {"binary": {"binary": True}, "text": {}, "glove": {"no_header": True}}
GENSIM_FILES = {
    "EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt": "text",
    "IT.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt": "text",
    "crime-and-punishment.vec": "text",
    "euclidean_vectors.bin": "binary",
    "high_precision.kv.bin": "binary",
    "high_precision.kv.txt": "text",
    "lee_fasttext.vec": "text",
    "pang_lee_polarity_fasttext.vec": "text",
    "poincare_vectors.bin": "binary",
    "test_glove.txt": "glove",
    "toy-model.vec": "text",
    "w2v_keyedvectors_load_test.modeldata": "text",
    "word2vec_pre_kv_c": "text",
}


def assert_gensim_agrees(vectors, path, format):
    theirs = KeyedVectors.load_word2vec_format(
        path, unicode_errors="surrogateescape", **GENSIM_OPTIONS[format]
    )
    assert vectors.words == theirs.index_to_key
    np.testing.assert_array_equal(vectors.matrix, theirs.vectors)


@pytest.mark.parametrize(("name", "format"), GENSIM_FILES.items())
def test_gensims_files_load_as_in_gensim(name, format):
    file = read_vector_file(datapath(name))
    assert file.format == format
    assert_gensim_agrees(file.vectors, datapath(name), format)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("pretrained.vec", "promises 3 rows, but it holds 1"),
        ("word2vec_3.3", "pickle"),
        ("ft_kv_3.6.0.model.gz", "pickle"),
        ("lee_fasttext.bin", "layout of 2016"),
    ],
)
def test_gensims_other_files_are_refused_for_a_true_reason(name, reason):
    with pytest.raises(W2VError, match=reason):
        load_vectors(datapath(name))


@pytest.mark.parametrize("format", GENSIM_OPTIONS)
@pytest.mark.parametrize("path", ["v", "v.gz"])
def test_gensim_reads_what_we_write(format, path):
    padded = np.hstack([MATRIX, MATRIX])
    vectors = Vectors(WORDS, padded[:, :3])
    vectors.save(path, format)
    assert_gensim_agrees(vectors, path, format)


def test_every_float_survives_text():
    bits = np.random.default_rng(1).integers(0, 1 << 32, (3000, 100), np.uint32)
    bits[0, :6] = 0, 1 << 31, 1, 0x007FFFFF, 0x00800000, 0x7F7FFFFF
    matrix = np.where(np.isfinite(bits.view(np.float32)), bits.view(np.float32), np.float32(1))
    original = binary_file([f"w{row}" for row in range(3000)], matrix)
    Path("a.bin").write_bytes(original)
    convert("a.bin", "a.txt")
    convert("a.txt", "b.bin")
    assert Path("b.bin").read_bytes() == original


@settings(max_examples=60)
@given(
    st.lists(st.text("ab1.- \t\r\xa0é", max_size=4), min_size=1, max_size=4, unique=True),
    st.integers(1, 3),
    st.sampled_from(["binary", "text", "glove", "safetensors"]),
)
@example(["", "\t"], 1, "glove")
def test_a_word_reads_back_or_is_refused_by_name(words, dim, format):
    matrix = np.arange(len(words) * dim, dtype=np.float32).reshape(-1, dim) + 0.1
    try:
        Vectors(words, matrix).save("v", format)
    except W2VError as error:
        assert f"the {format} format cannot hold the word" in str(error)
    else:
        vectors = load_vectors("v")
        assert vectors.words == words
        np.testing.assert_array_equal(vectors.matrix, matrix)


@pytest.mark.parametrize("format", ["binary", "text", "glove", "safetensors", "fasttext"])
def test_a_damaged_file_loads_or_fails_cleanly(format):
    random = np.random.default_rng(2)
    source = load_vectors(datapath("toy-model.bin")) if format == "fasttext" else None
    (source or Vectors(WORDS, MATRIX)).save("whole", format)
    whole = Path("whole").read_bytes()
    for attempt in range(150):
        data = bytearray(whole[: random.integers(len(whole))] if attempt % 3 == 0 else whole)
        for at in random.integers(min(len(data), 200) or 1, size=2 * bool(data)):
            data[at] = random.choice(list(b"\0\n 9-\xff"))
        Path(name := f"v{attempt}").write_bytes(data)
        with suppress(W2VError):
            vectors = load_vectors(name)
            assert all(np.isfinite(score) for _, score in vectors.neighbours(vectors.words[0]))


def test_safetensors_both_ways():
    Vectors(WORDS, MATRIX).save("v.safetensors")
    tensors = safetensors.numpy.load_file("v.safetensors")
    np.testing.assert_array_equal(tensors["weight"], MATRIX)
    assert tensors["words"].tobytes().decode().split("\n")[:-1] == WORDS
    for dtype in (np.float16, np.float32, np.float64):
        data = safetensors.numpy.save(tensors | {"weight": MATRIX.astype(dtype)})
        Path("theirs").write_bytes(gzip.compress(data))
        vectors = load_vectors("theirs")
        assert vectors.words == WORDS
        np.testing.assert_array_equal(vectors.matrix, MATRIX.astype(dtype))


def test_the_container_holds_any_tensors():
    tensors = {
        "words": np.frombuffer(pack_words(WORDS), np.uint8),
        "strided": MATRIX[:, :2],
        "counts": np.arange(5),
        "none": np.zeros((0, 3), np.float32),
        "step": np.array(7, np.uint32),
    }
    stream = io.BytesIO()
    write_tensors(stream, tensors, {CHECKPOINT_KEY: "{}"})
    ours, metadata = read_tensors(stream.getbuffer(), "c")
    assert metadata == {CHECKPOINT_KEY: "{}"}
    assert unpack_words(ours["words"].tobytes()) == WORDS
    for found in (ours, safetensors.numpy.load(stream.getvalue())):
        for name, tensor in tensors.items():
            np.testing.assert_array_equal(found[name], tensor, strict=True)
    Path("c").write_bytes(stream.getvalue())
    with pytest.raises(W2VError, match="training checkpoint"):
        load_vectors("c")


def test_other_safetensors_files_are_refused():
    safetensors.numpy.save_file({"layer.0": MATRIX}, "other")
    with pytest.raises(W2VError, match=r"it holds layer\.0"):
        load_vectors("other")
    Path("cut").write_bytes(Path("other").read_bytes()[:-1])
    with pytest.raises(W2VError, match=r"promises \d+ bytes"):
        load_vectors("cut")


def test_the_projector_gets_numbers_and_words():
    Vectors(WORDS, MATRIX).save("v.tsv.gz")
    numbers, words = output_paths("v.tsv.gz", "projector")
    np.testing.assert_array_equal(np.loadtxt(numbers, np.float32, delimiter="\t"), MATRIX)
    assert str(words) == "v.metadata.tsv.gz"
    assert gzip.decompress(words.read_bytes()).decode().splitlines() == WORDS
    with pytest.raises(W2VError, match="cannot hold the word 'a\tb'"):
        Vectors(["a\tb"], MATRIX[:1]).save("bad.tsv")
    assert not list(Path().glob("*bad*"))


@pytest.mark.parametrize(
    ("path", "subwords", "format"),
    [
        ("a.bin", False, "binary"),
        ("a.bin.zst", True, "fasttext"),
        ("a.VEC.GZ", True, "text"),
        ("a.safetensors", False, "safetensors"),
        ("a.model", False, "binary"),
        ("-", True, "text"),
    ],
)
def test_the_ending_chooses_the_format(path, subwords, format):
    assert output_format(path, None, subwords) == format


@pytest.mark.parametrize(("path", "name"), [("a", "csv"), ("a", "fasttext"), ("-", "projector")])
def test_impossible_formats(path, name):
    with pytest.raises(UsageError, match=name):
        output_format(path, name)


def test_a_named_format_overrides_the_content():
    Path("v").write_bytes(b"1 2\n3 4\n")
    assert read_vector_file("v", format="glove").vectors.words == ["1", "3"]
    Path("w").write_bytes(text_file(header=False))
    for format in ("binary", "text", "fasttext", "safetensors"):
        with pytest.raises(W2VError, match=r"header|fastText"):
            read_vector_file("w", format=format)
