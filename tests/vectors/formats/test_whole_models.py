import json
import pickle
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from tests.gensim_bridge import datapath, load_facebook_vectors
from tests.vectors.samples import MATRIX, WORDS
from tests.vectors.test_subwords import UNSEEN, trained_model
from w2vcli.errors import UsageError, W2VError
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.conversion import convert
from w2vcli.vectors.record import Record, TrainedTables
from w2vcli.vectors.rows import in_memory

RECORD = Record(
    lowercase=True,
    tokenize="words",
    settings={"model": "sg", "window": 3},
    version="9.9",
    corpus_hash="ab",
    counts=np.array([60, 50, 40, 30, 20, 10]),
    tables=TrainedTables(2 * MATRIX, 3 * MATRIX),
)


@pytest.fixture
def model():
    Vectors(WORDS, MATRIX, record=RECORD).save("a.safetensors")
    return "a.safetensors"


def test_a_record_survives_a_file_and_a_pickle(model):
    for vectors in load_vectors(model), pickle.loads(pickle.dumps(load_vectors(model))):
        assert vectors.record.facts() == RECORD.facts()
        assert vectors.counts.tolist() == [60, 50, 40, 30, 20, 10]
        np.testing.assert_array_equal(in_memory(vectors.record.tables.input), 2 * MATRIX)
        np.testing.assert_array_equal(in_memory(vectors.record.tables.target), 3 * MATRIX)


def test_the_safetensors_library_reads_a_whole_model(model):
    tensors = load_file(model)
    assert tensors["words"].tobytes().decode().split() == WORDS
    np.testing.assert_array_equal(tensors["weight"], MATRIX)
    np.testing.assert_array_equal(tensors["target"], 3 * MATRIX)
    with safe_open(model, "np") as file:
        assert json.loads(file.metadata()["w2v.record"])["settings"]["window"] == 3


def test_plain_vectors_stay_two_tensors():
    Vectors(WORDS, MATRIX).save("a.safetensors")
    assert set(load_file("a.safetensors")) == {"weight", "words"}
    assert load_vectors("a.safetensors").record is None


def test_chosen_words_keep_their_own_counts_and_tables(model):
    Path("words.txt").write_text("man\nqueen\n")
    convert(model, "b.safetensors", words="words.txt", normalize=True)
    tensors = load_file("b.safetensors")
    assert tensors["counts"].tolist() == [50, 40]
    np.testing.assert_array_equal(tensors["input"], 2 * MATRIX[1:3])


def test_float16_halves_every_table(model):
    convert(model, "b.safetensors", dtype="float16")
    tensors = load_file("b.safetensors")
    for name, factor in {"weight": 1, "input": 2, "target": 3}.items():
        np.testing.assert_array_equal(tensors[name], (factor * MATRIX).astype("f2"), strict=True)
    np.testing.assert_allclose(load_vectors("b.safetensors").matrix, MATRIX, rtol=1e-3)


def test_float16_is_refused_where_it_cannot_be_kept(model):
    with pytest.raises(UsageError, match="float16 for safetensors"):
        convert(model, "b.bin", dtype="float16")
    Vectors(WORDS, 1e5 * MATRIX).save("large.bin")
    with pytest.raises(W2VError, match="as large as 200000"):
        convert("large.bin", "b.safetensors", dtype="float16")
    assert not Path("b.safetensors").exists()


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_fasttext_model_keeps_its_ngrams(dtype):
    source = datapath("crime-and-punishment.bin")
    convert(source, "a.safetensors", dtype=dtype)
    ours, theirs = load_vectors("a.safetensors"), load_facebook_vectors(source)
    for word in [*UNSEEN, ours.words[7]]:
        np.testing.assert_allclose(ours[word], theirs[word], atol=1e-4)


def test_a_subword_model_comes_back_as_the_same_fasttext_file():
    trained_model().save("direct.bin")
    convert("direct.bin", "a.safetensors")
    convert("a.safetensors", "back.bin")
    assert Path("back.bin").read_bytes() == Path("direct.bin").read_bytes()
    in_use = len(trained_model().subwords.used_buckets)
    assert load_file("a.safetensors")["subwords.bucket_rows"].shape == (in_use, 5)


def test_the_buckets_of_a_large_table_may_come_in_any_order():
    model = trained_model(buckets=50_000_000)
    tables = model.subwords
    backwards = replace(
        tables, used_buckets=tables.used_buckets[::-1], bucket_rows=tables.bucket_rows[::-1].copy()
    )
    np.testing.assert_array_equal(backwards.unseen_vectors(UNSEEN), tables.unseen_vectors(UNSEEN))


@pytest.mark.parametrize("part", ["counts", "target", "w2v.record"])
def test_a_damaged_part_is_named(model, part):
    tensors = load_file(model)
    with safe_open(model, "np") as file:
        metadata = file.metadata()
    if part in tensors:
        tensors[part] = tensors[part][:-1]
    else:
        metadata[part] = '{"lowercase": 3}'
    save_file(tensors, "b.safetensors", metadata)
    with pytest.raises(W2VError, match=f"`{part}` is missing or damaged"):
        load_vectors("b.safetensors")


def test_a_changed_header_loads_or_fails_plainly():
    trained_model().with_record(replace(RECORD, tables=None)).save("a.safetensors")
    sound, rng, refused = Path("a.safetensors").read_bytes(), random.Random(0), 0
    for _ in range(200):
        data = bytearray(sound)
        data[rng.randrange(8, int.from_bytes(sound[:8], "little"))] = rng.choice(b'0179-."a{')
        Path("b.safetensors").write_bytes(data)
        try:
            assert load_vectors("b.safetensors").dim == 5
        except W2VError:
            refused += 1
    assert refused > 100
