"""Published vectors by name, from a loopback server whose files are laid out as the real ones."""

import gzip
import hashlib
import io
import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.support import Recorder, write_lines
from w2vcli.cli.app import run
from w2vcli.errors import W2VError
from w2vcli.files import datasets
from w2vcli.files.datasets import data_dir
from w2vcli.vectors import load_vectors

GLOVE, NEWS = "glove-twitter-25", "word2vec-google-news-300"
# GloVe's tweets have a word that is the control character NEL.
WORDS = ["</s>", ",", '"', "\x85", "#", "New_York", "king", "man", "woman", "queen"]
MATRIX = np.random.default_rng(0).integers(-64, 64, (len(WORDS), 4)).astype("<f4") / 64
MATRIX[6:] = [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0.75, -0.25, 1, 0]]
ROWS = list(zip(WORDS, MATRIX, strict=True))
BODIES = {
    GLOVE: "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in ROWS).encode(),
    NEWS: b"".join(f"{word} ".encode() + row.tobytes() for word, row in ROWS),  # no line ends
}


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.may_answer.wait()
        super().do_GET()

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path_factory):
    """Every name of the catalogue leads here, and two of them are found."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path_factory.mktemp("served")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.asked, server.folder, server.may_answer = [], folder, threading.Event()
        server.may_answer.set()
        local = {}
        for name, dataset in datasets.catalogue().items():
            data = gzip.compress(b"10 4\n" + BODIES.get(name, b""))
            (folder / f"{name}.gz").write_bytes(data)
            local[name] = replace(
                dataset,
                url=f"http://127.0.0.1:{server.server_port}/{name}.gz",
                checksum=f"md5:{hashlib.md5(data).hexdigest()}",
                shape=MATRIX.shape,
                size=2_000_000,
            )
        monkeypatch.setattr(datasets, "catalogue", lambda: local)
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.mark.parametrize("name", BODIES)
def test_they_are_downloaded_once_and_kept_in_a_file_that_is_mapped(server, name):
    for _ in range(2):
        vectors = w2vcli.load(name)
        assert vectors.words == WORDS
        np.testing.assert_array_equal(vectors.matrix, MATRIX)
    assert server.asked == [f"/{name}.gz"]
    assert os.listdir(data_dir()) == [f"{name}.safetensors"]
    assert vectors.rows.places


def test_the_first_query_tells_of_the_download_and_the_second_is_silent(capsys):
    query = ["analogy", "king", "man", "woman", "-n", "1", "-i", GLOVE]
    assert run(query) == 0
    first = capsys.readouterr()
    assert first.out.startswith("queen\t")
    assert "Pennington" in first.err and "PDDL" in first.err and "downloading 2 MB" in first.err
    assert run(query) == 0
    assert capsys.readouterr() == (first.out, "")


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (f"info {NEWS}", "words\t10"),
        (f"convert {NEWS} - --limit 1", "1 4\n</s> "),
        (f"align {NEWS} {GLOVE}", "king\t0.0000"),
        (f"classic distance {NEWS}", "Position in vocabulary: 6"),
        (f"embed -i {NEWS} king", "king\t1"),
    ],
)
def test_commands_take_a_name(capsys, monkeypatch, line, printed):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"king\nEXIT\n")))
    assert run(line.split()) == 0
    assert printed in capsys.readouterr().out


def test_training_starts_from_a_name(capsys):
    write_lines("new.txt", [["king", "queen", "prince"]] * 200)
    assert run(f"train --corpus new.txt --init-from {GLOVE} -o new.safetensors -q".split()) == 0
    assert set(w2vcli.load("new.safetensors")) == {*WORDS, "prince"}
    assert run(["info", "new.safetensors", "--json"]) == 0
    kept = (data_dir() / f"{GLOVE}.safetensors").read_bytes()
    assert json.loads(capsys.readouterr().out)["parent_hash"] == hashlib.sha256(kept).hexdigest()


def test_a_file_of_that_name_wins(server):
    w2vcli.Vectors(["mine"], [[1, 2]]).save(GLOVE)
    assert w2vcli.load(GLOVE).words == ["mine"]
    assert server.asked == []


def test_a_download_made_another_way_is_used_and_left_alone(server):
    (data_dir() / f"{NEWS}.gz").write_bytes((server.folder / f"{NEWS}.gz").read_bytes())
    assert w2vcli.load(NEWS).words == WORDS
    assert server.asked == []
    assert sorted(os.listdir(data_dir())) == [f"{NEWS}.gz", f"{NEWS}.safetensors"]


def test_a_wrong_download_leaves_nothing(server):
    (server.folder / f"{GLOVE}.gz").write_bytes(gzip.compress(b"1 2\nother 1 2\n"))
    with pytest.raises(W2VError, match="does not match its checksum"):
        w2vcli.load(GLOVE)
    assert os.listdir(data_dir()) == []


def test_an_interrupted_conversion_keeps_only_the_download(server):
    class Interrupting(Recorder):
        def progress(self, phase, *rest):
            if phase.startswith("writing"):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load_vectors(GLOVE, Interrupting())
    assert os.listdir(data_dir()) == [f"{GLOVE}.gz"]
    assert w2vcli.load(GLOVE).words == WORDS
    assert len(server.asked) == 1


def test_a_second_run_waits_for_the_first(server):
    class Waiting(Recorder):
        def note(self, message):
            if message.startswith("waiting for another run"):
                server.may_answer.set()

    server.may_answer.clear()
    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(load_vectors, GLOVE, Waiting()) for _ in range(2)]
        was_told = server.may_answer.wait(60)
        server.may_answer.set()
    assert was_told
    assert [one.result().words for one in both] == [WORDS, WORDS]
    assert len(server.asked) == 1


def test_room_is_checked_before_the_download(server, monkeypatch):
    monkeypatch.setattr("w2vcli.files.room.free_bytes", lambda place: 2_000_100)
    with pytest.raises(W2VError, match=r"(?s)no space.*W2V_DATA_DIR"):
        w2vcli.load(GLOVE)
    assert server.asked == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("google-news", NEWS),
        ("Word2Vec-GoogleNews-300", NEWS),
        ("glove", "glove-wiki-gigaword-50"),
        ("glove_twitter_25", GLOVE),
        (f"{GLOVE}.gz", GLOVE),
    ],
)
def test_a_near_miss_gets_the_name_and_no_download(server, typed, meant):
    with pytest.raises(W2VError, match=f"no such file.*\ndid you mean {meant}"):
        w2vcli.load(typed)
    assert server.asked == []


@pytest.mark.parametrize("typed", ["glove.txt", "text8", Path("models", "en.bin")])
def test_any_other_missing_file_is_only_that(server, typed):
    with pytest.raises(W2VError, match=r"No such file or directory$"):
        w2vcli.load(typed)
    assert server.asked == []
