import shutil
import subprocess
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.gensim_bridge import datapath, ft_ngram_hashes, load_facebook_vectors
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors._ngrams import hash_ngrams
from w2vcli.vectors.conversion import convert
from w2vcli.vectors.queries import UnknownWordError
from w2vcli.vectors.subword_tables import Subwords, TrainingRecord
from w2vcli.words import pack_words

WORDS = ["the", "night", "nights", "naïve", "привет", "日本語"]
UNSEEN = ["nightly", "приветы", "日本", "naive"]


def trained_model(buckets=1000):
    """A model as a trainer hands it over: padded tables, and only the buckets in use."""
    used = np.unique(hash_ngrams(pack_words(WORDS), 3, 6, buckets)[1])
    table = np.random.default_rng(0).normal(size=(6 + len(used), 16)).astype(np.float32)
    record = TrainingRecord(5, 5, 1, 5, "ns", "sg", 1e-4, 21)
    counts = np.arange(6, 0, -1)
    subwords = Subwords(
        3, 6, buckets, table[:6, :5], used, table[6:, :5], counts, table[:6, 5:10], record
    )
    return Vectors.from_subwords(WORDS, subwords)


@pytest.mark.parametrize(
    ("word", "code"), [("the", 3020861980), ("é", 1002806231), ("при", 1137405689)]
)
def test_hashes_are_fasttexts(word, code):
    assert code in hash_ngrams(pack_words([word]), 3, 3, 2**32 - 1)[1]


@given(st.lists(st.text("ab<é日😀", max_size=8), max_size=3), st.integers(1, 4), st.integers(0, 6))
def test_ngrams_are_gensims(words, min_n, max_n):
    starts, buckets = hash_ngrams(pack_words(words), min_n, max_n, 2_000_000)
    for word, start, stop in zip(words, starts[:-1], starts[1:], strict=True):
        assert sorted(buckets[start:stop]) == sorted(ft_ngram_hashes(word, min_n, max_n, 2_000_000))


@pytest.mark.parametrize("name", ["crime-and-punishment", "toy-model"])
def test_a_model_gives_the_vectors_that_fasttext_wrote_beside_it(name):
    model, plain = (load_vectors(datapath(name + ending)) for ending in (".bin", ".vec"))
    assert model.words == plain.words
    np.testing.assert_allclose(model.matrix, plain.matrix, rtol=1e-4, atol=1e-7)


def test_a_model_without_ngrams_has_no_vector_for_an_unseen_word():
    model = Vectors.from_subwords(WORDS, replace(trained_model().subwords, max_n=0))
    assert model["Night"].tolist() == model["night"].tolist()
    with pytest.raises(UnknownWordError, match="did you mean"):
        model["nigt"]


def test_a_classifier_gives_its_word_vectors_but_is_not_rewritten():
    model = load_vectors(datapath("pang_lee_polarity_fasttext.bin"))
    plain = load_vectors(datapath("pang_lee_polarity_fasttext.vec"))
    np.testing.assert_allclose(model.matrix, plain.matrix, rtol=1e-4, atol=1e-7)
    with pytest.raises(W2VError, match="classifier"):
        model.save("m.bin")


def test_a_model_is_rewritten_byte_for_byte():
    convert(datapath("crime-and-punishment.bin"), "m.bin.gz")
    convert("m.bin.gz", "m.bin")
    assert Path("m.bin").read_bytes() == Path(datapath("crime-and-punishment.bin")).read_bytes()


def test_gensim_reads_a_trained_model():
    model = trained_model()
    model.save("m.bin")
    theirs, ours = load_facebook_vectors("m.bin"), load_vectors("m.bin")
    for word in WORDS + UNSEEN:
        np.testing.assert_allclose(model[word], theirs[word], atol=1e-6)
        np.testing.assert_array_equal(model[word], ours[word])


@pytest.mark.skipif(not shutil.which("fasttext"), reason="fastText is not installed")
def test_fasttext_prints_our_vectors_and_we_print_its(w2v):
    trained_model().save("ours.bin")
    Path("corpus").write_text(f"{' '.join(WORDS)}\n" * 50)
    train = "skipgram -input corpus -output theirs -dim 5 -bucket 1000 -minn 1 -thread 1 -epoch 1"
    subprocess.run(["fasttext", *train.split()], check=True, capture_output=True)
    words = "\n".join([*WORDS, *UNSEEN, "</s>", "x"]) + "\n"
    for model in ("ours.bin", "theirs.bin"):
        printed = subprocess.check_output(
            ["fasttext", "print-word-vectors", model], input=words, encoding="utf-8"
        )
        ours = w2v("embed", "-i", model, stdin=words).stdout
        ours, theirs = (np.loadtxt(t.splitlines(), usecols=range(1, 6)) for t in (ours, printed))
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-7)


def test_queries_answer_for_unseen_words():
    model = trained_model(buckets=100_000)
    assert {word for word, _ in model.neighbours("nightly", top=2)} == {"night", "nights"}
    assert model.similarity("Night", "night") == pytest.approx(1)
    assert len(model.analogy("nightly", "night", "приветы")) == 5
    with pytest.raises(UnknownWordError):  # none of its n-grams was ever trained
        model.neighbours("qqq")


def test_repeated_searches_put_the_rows_together_only_twice(monkeypatch):
    model, sizes = trained_model(), []

    def word_vectors(self, packed, rows, original=Subwords.word_vectors):
        sizes.append(len(rows))
        return original(self, packed, rows)

    monkeypatch.setattr(Subwords, "word_vectors", word_vectors)
    answers = [model.neighbours("night") for _ in range(5)]
    assert answers == answers[:1] * 5
    assert sizes.count(len(WORDS)) == 2


def test_two_million_buckets_are_neither_held_nor_loaded():
    tracemalloc.start()
    trained_model(2_000_000).save("m.bin")
    saving = tracemalloc.get_traced_memory()[1]
    tracemalloc.reset_peak()
    assert load_vectors("m.bin").neighbours("nightly")
    querying = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = Path("m.bin").stat().st_size
    assert size > 40e6
    assert saving < 0.8 * size
    assert querying < 0.3 * size


def test_convert_makes_plain_vectors_or_a_smaller_model():
    model = trained_model()
    model.save("m.bin")
    convert("m.bin", "plain.bin", target_format="binary")
    plain = load_vectors("plain.bin")
    assert plain.subwords is None
    np.testing.assert_array_equal(plain.matrix, model.matrix)
    convert("m.bin", "small.bin", limit=2)
    small = load_vectors("small.bin")
    assert small.words == WORDS[:2]
    np.testing.assert_array_equal(small["nightly"], model["nightly"])


def test_a_huffman_trees_missing_output_row_is_zero():
    subwords = trained_model().subwords
    Vectors.from_subwords(WORDS, replace(subwords, output_rows=subwords.output_rows[:5])).save(
        "m.bin"
    )
    output = load_vectors("m.bin").subwords.output_rows[:]
    np.testing.assert_array_equal(output, np.vstack([subwords.output_rows[:5], np.zeros(5)]))


def test_quantised_and_cut_models_are_named():
    trained_model().save("m.bin")
    data = bytearray(Path("m.bin").read_bytes())
    Path("cut").write_bytes(data[:-1])
    with pytest.raises(W2VError, match="get a whole copy"):
        load_vectors("cut")
    data[92 + sum(len(word.encode()) + 10 for word in WORDS)] = 1
    Path("m.ftz").write_bytes(data)
    with pytest.raises(W2VError, match="quantised"):
        load_vectors("m.ftz")


def test_the_qout_flag_alone_does_not_make_a_model_quantised():
    (model := trained_model()).save("m.bin")
    data = bytearray(Path("m.bin").read_bytes())
    data[-(17 + 4 * len(model) * model.dim)] = 1
    Path("flagged.bin").write_bytes(data)
    convert("flagged.bin", "again.bin")
    assert Path("again.bin").read_bytes() == Path("m.bin").read_bytes()


def test_memory_follows_the_buckets_in_use():
    model = trained_model(buckets=10**9)
    tracemalloc.start()
    model.save("v.txt")
    found = [model[word] for word in ("nights", "nightly")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
    rows = dict(zip(model.subwords.used_buckets.tolist(), model.subwords.bucket_rows, strict=True))
    own_rows = {"nights": [model.subwords.word_rows[2]], "nightly": []}
    for vector, (word, own) in zip(found, own_rows.items(), strict=True):
        parts = own + [rows.get(code, np.zeros(5)) for code in ft_ngram_hashes(word, 3, 6, 10**9)]
        np.testing.assert_allclose(vector, np.mean(parts, axis=0), atol=1e-6)
