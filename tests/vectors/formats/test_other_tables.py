"""Files that would read as GloVe text, and are something else."""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from tests.vectors.samples import MATRIX, WORDS, random_vectors, text_file
from w2vcli.errors import W2VError
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.loading import read_vector_file


def test_a_matrix_without_words_is_refused():
    words, matrix = random_vectors(20, 5)
    matrix[1, 0], matrix[2, 0] = 0, 1e-7
    Vectors(words, matrix).save("v.tsv")
    np.savetxt("v.txt", matrix)
    for path in ("v.tsv", "v.txt"):
        with pytest.raises(W2VError, match="numbers with no words"):
            load_vectors(path)
    assert read_vector_file("v.tsv", format="glove").vectors.dim == 4


def test_words_may_all_be_whole_numbers():
    Path("nodes").write_text("0 0.5 1.5\n1 0.5 2.5\n2 0.5 3.5\n")
    assert load_vectors("nodes").words == ["0", "1", "2"]


def test_a_vocabulary_is_refused():
    Path("vocab").write_text("the 900\nof 80\nand 7\n")
    with pytest.raises(W2VError, match="words and counts"):
        load_vectors("vocab")


@pytest.mark.parametrize("layout", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_archive_is_named(layout):
    Path("v").write_bytes(text_file())
    with tarfile.open("v.tgz", "w:gz", format=layout) as archive:
        archive.add("v")
    with pytest.raises(W2VError, match="tar archive"):
        load_vectors("v.tgz")


@pytest.mark.parametrize("corner", ["", "word", "\ufeffToken"])
def test_numbered_column_headings_are_not_a_word(corner):
    rows = [[corner, 0, 1, 2], *([word, *row] for word, row in zip(WORDS, MATRIX, strict=True))]
    Path("v").write_text("".join("\t".join(map(str, row)) + "\r\n" for row in rows), "utf-8")
    vectors = load_vectors("v")
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)
