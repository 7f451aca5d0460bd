"""However a corpus is saved or delivered, the vectors are the same."""

import bz2
import gzip
import io
import lzma
import os
import threading
import zipfile
from pathlib import Path

import pytest
from xopen import xopen

from tests.support import topic_sentences
from tests.systems import WINDOWS, needs_fifos
from w2vcli.corpus.sources import Sentences
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, W2VError
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, run_job

SENTENCES = [[f"{word}é" for word in sentence] for sentence in topic_sentences(300)]
LINES = [" ".join(sentence).encode() + b"\n" for sentence in SENTENCES]
CLEAN = b"".join(LINES)
BOM = b"\xef\xbb\xbf"


def vectors_of(corpus, **reading):
    vectors = run_job(Job(corpus, Choices(dim=8, epochs=1), TextOptions(**reading), threads=1))
    return vectors.words, vectors.matrix.tobytes()


def saved(data, name="corpus"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def zipped(data):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("text", data)
    return stream.getvalue()


def zstd(data):
    with xopen(stream := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(data)
    return stream.getvalue()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd, zipped]
VARIANTS = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "bom": BOM + CLEAN,
    "files with boms, joined": BOM + LINES[0] + BOM + b"".join(LINES[1:]),
    "blank lines": b"\n \n" + CLEAN.replace(b"\n", b"\n\n"),
    "tabs": CLEAN.replace(b" ", b"\t"),
    "runs of spaces": CLEAN.replace(b" ", b"   ").replace(b"\n", b" \n "),
    "no final newline": CLEAN[:-1],
    "two gzip members": gzip.compress(CLEAN[:999]) + gzip.compress(CLEAN[999:]),
    **{f"compressed {n}": compress(CLEAN) for n, compress in enumerate(COMPRESSORS)},
}


@pytest.fixture
def clean():
    return vectors_of([saved(CLEAN, "clean")])


@pytest.mark.parametrize("variant", VARIANTS)
def test_saved_another_way(clean, variant):
    assert vectors_of([saved(VARIANTS[variant])]) == clean


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_in_another_encoding(clean, encoding):
    assert vectors_of([saved(CLEAN.decode().encode(encoding))], encoding=encoding) == clean


def test_in_several_files_or_a_folder(clean):
    parts = [b"".join(LINES[:100])[:-1], b"", gzip.compress(b"".join(LINES[100:]))]
    names = [saved(*pair) for pair in zip(parts, ["all/B", "all/a", "all/c/d"], strict=True)]
    saved(b"\0", "all/.DS_Store")
    if not WINDOWS:
        os.symlink("..", "all/c/loop")
    assert vectors_of(names) == vectors_of(["all"]) == clean


@pytest.mark.parametrize("data", [CLEAN, zipped(CLEAN)], ids=["plain", "zip"])
@needs_fifos
def test_through_a_fifo(clean, data):
    os.mkfifo("fifo")
    threading.Thread(target=Path("fifo").write_bytes, args=[data], daemon=True).start()
    assert vectors_of(["fifo"]) == clean


def test_as_token_lists(clean):
    assert vectors_of(Sentences("lists", iter(SENTENCES))) == clean


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (["a b"], "sentence 1 of lists is a string"),
        ([["a"], ["b", 3]], "sentence 2 of lists is not a list of strings"),
        ([["new\tyork", "b"]], "a tab, a line break or a NUL in the token 'new"),
    ],
)
def test_bad_token_lists(sentences, message):
    with pytest.raises(W2VError, match=message):
        vectors_of(Sentences("lists", sentences))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.decode().encode("utf-16"), "corpus is UTF-16 text; add --encoding utf-16"),
        (CLEAN.decode().encode("utf-16-le"), "NUL at byte 1, so it is binary data or UTF-16"),
        (CLEAN + bytes(range(256)), f"NUL at byte {len(CLEAN):,}"),
        *((compress(CLEAN)[:-30], "truncated or damaged") for compress in COMPRESSORS),
    ],
    ids=range(8),
)
def test_what_is_not_text_is_refused(data, message):
    with pytest.raises(W2VError, match=message):
        vectors_of([saved(data)])


def test_the_wrong_encoding_is_refused():
    with pytest.raises(W2VError, match="corpus is not valid utf-32"):
        vectors_of([saved(CLEAN)], encoding="utf-32")


def test_an_output_inside_the_corpus_folder_is_refused():
    saved(CLEAN, "all/text")
    with pytest.raises(UsageError, match="inside the corpus folder"):
        run_job(Job(["all"], output="all/vectors.txt"))


def test_a_path_wins_over_a_name(clean):
    assert vectors_of([saved(CLEAN, "sample")]) == vectors_of([saved(CLEAN, "text8")]) == clean
