"""What is known of an output before it is written, and what is refused."""

import os
import re

import numpy as np
import pytest
import typer

from tests.vectors.samples import WORDS, random_vectors
from tests.vectors.test_subwords import trained_model
from w2vcli.cli.app import build_app
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import check_words, least_size, output_paths
from w2vcli.vectors.formats.registry import READERS, WRITERS
from w2vcli.words import pack_words


@pytest.mark.parametrize(
    ("format", "word"),
    [
        ("binary", "new york"),
        ("text", "new "),
        ("glove", "\ufeffnew"),
        ("fasttext", "a\0b"),
        ("projector", "a\tb"),
        *(("projector", blank) for blank in ("", " \r", "\xa0", "\u3000\u2003", "\ufeff", "\f")),
    ],
)
def test_a_word_is_refused_alike_before_and_when_saving(format, word):
    words = [word, *WORDS[1:]]
    check_words(pack_words(WORDS), format)
    check_words(pack_words(words), "safetensors")
    with pytest.raises(W2VError, match=f"{format} format cannot hold the word '{word}'") as early:
        check_words(pack_words(words), format)
    with pytest.raises(W2VError, match=re.escape(str(early.value))):
        Vectors.from_subwords(words, trained_model().subwords).save("v", format)
    assert not os.listdir()


@pytest.mark.parametrize("format", ["binary", "text", "glove", "safetensors", "projector"])
@pytest.mark.parametrize("scale", [0.01, 1, 5])
def test_the_least_size_is_a_little_under_the_real_one(format, scale):
    words, matrix = random_vectors(100, 20)
    Vectors(words, scale * matrix).save("v", format)
    size = sum(map(os.path.getsize, output_paths("v", format)))
    assert 0.7 * size < least_size(pack_words(words), 20, format) <= size


def test_the_least_size_of_a_model_counts_its_buckets():
    (model := trained_model(buckets=1000)).save("v.bin")
    size = os.path.getsize("v.bin")
    assert 0.9 * size < least_size(model.index.packed, model.dim, "fasttext", 1000) <= size


@pytest.mark.parametrize("format", ["binary", "text", "glove", "safetensors", "projector"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_vector_that_would_not_load_is_not_saved(format, value):
    words, matrix = random_vectors(300, 1000)
    matrix[250, 7] = value
    with pytest.raises(W2VError, match="the vector of 'w250' holds NaN or infinity"):
        Vectors(words, matrix).save("v", format)
    assert not os.listdir()


def test_a_model_with_nan_in_an_ngram_is_not_saved():
    model = trained_model()
    model.subwords.bucket_rows[3, 0] = np.nan
    with pytest.raises(W2VError, match="holds NaN or infinity"):
        model.save("v.bin")
    assert not os.listdir()


def test_the_help_of_convert_names_the_formats_of_the_table():
    convert = typer.main.get_command(build_app()).commands["convert"]
    named = {option.name: re.split(", | or ", option.help[:-1]) for option in convert.params}
    assert (named["source_format"], named["target_format"]) == (list(READERS), list(WRITERS))
