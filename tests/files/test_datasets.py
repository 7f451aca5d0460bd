import hashlib
import os
import threading
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.systems import needs_modes
from w2vcli.errors import W2VError
from w2vcli.files import datasets
from w2vcli.files.datasets import Dataset, data_dir, dataset_names, fetch_dataset
from w2vcli.reporting import Reporter

CONTENT = b"cat dog 7\n" * 20_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        status, body = self.server.status, self.server.body
        if self.server.mishaps:
            status, body = self.server.mishaps.pop(0)
        if status is None:
            return
        self.send_response(status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Listener(Reporter):
    def __init__(self):
        self.steps, self.warnings = [], []

    def progress(self, phase, done, total, unit, detail=""):
        self.steps.append((done, total))

    def warn(self, message):
        self.warnings.append(message)


@pytest.fixture
def server(monkeypatch):
    """A loopback server that holds the set `pets`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body = 0, 200, CONTENT
        server.mishaps = []
        monkeypatch.setattr(datasets, "_RETRY_PAUSES", (0, 0, 0))
        url = f"http://127.0.0.1:{server.server_port}/pets.txt"
        pets = Dataset("similarity", url, "sha256:" + hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(datasets, "catalogue", lambda: {"pets": pets})
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(server, monkeypatch):
    monkeypatch.setenv("W2V_DATA_DIR", "new/folder")
    listener = Listener()
    assert fetch_dataset("pets", listener).read_bytes() == CONTENT
    assert fetch_dataset("pets") == Path("new/folder/pets.txt")
    assert server.requests == 1
    assert listener.steps == sorted(listener.steps)
    assert listener.steps[-1] == (len(CONTENT), len(CONTENT))


def test_a_damaged_copy_is_replaced(server):
    (data_dir() / "pets.txt").write_bytes(CONTENT[:-1])
    listener = Listener()
    assert fetch_dataset("pets", listener).read_bytes() == CONTENT
    assert "does not match its checksum" in listener.warnings[0]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, CONTENT, "404"),
        (200, CONTENT.upper(), "does not match its checksum"),
        (200, CONTENT[:100], "cannot download pets"),
    ],
    ids=["missing", "changed", "cut"],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(server, status, body, cause):
    server.status, server.body = status, body
    with pytest.raises(W2VError, match=rf"{cause}.*\nget http://127.* save it as .*pets\.txt"):
        fetch_dataset("pets")
    assert os.listdir(data_dir()) == []


@pytest.mark.parametrize(
    "mishap", [(503, b""), (429, b""), (200, CONTENT[:70_000]), (None, b"")], ids=lambda m: m[0]
)
def test_a_passing_failure_is_tried_again(server, mishap):
    server.mishaps = [mishap] * 2
    assert fetch_dataset("pets").read_bytes() == CONTENT
    assert server.requests == 3


@pytest.mark.parametrize(("status", "requests"), [(503, 4), (404, 1)])
def test_trying_again_ends(server, status, requests):
    server.status = status
    with pytest.raises(W2VError, match=str(status)):
        fetch_dataset("pets")
    assert server.requests == requests


@needs_modes
def test_a_download_obeys_the_umask(server):
    before = os.umask(0o002)
    try:
        assert fetch_dataset("pets").stat().st_mode & 0o777 == 0o664
    finally:
        os.umask(before)


def test_md5_works_on_a_fips_host(server, monkeypatch):
    pets = replace(datasets.catalogue()["pets"], checksum=f"md5:{hashlib.md5(CONTENT).hexdigest()}")
    monkeypatch.setattr(datasets, "catalogue", lambda: {"pets": pets})
    new = hashlib.new

    def fips_new(name, *data, usedforsecurity=True):
        if name == "md5" and usedforsecurity:
            raise ValueError("unsupported")
        return new(name, *data)

    monkeypatch.setattr(hashlib, "new", fips_new)
    monkeypatch.setattr(hashlib, "md5", partial(fips_new, "md5"))
    assert fetch_dataset("pets") == fetch_dataset("pets")
    assert server.requests == 1


def test_a_server_that_is_down(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(W2VError, match=r"cannot download pets: .*refused"):
        fetch_dataset("pets")


def test_a_folder_that_cannot_be_made_is_named(server, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("W2V_DATA_DIR", "file/folder")
    with pytest.raises(W2VError, match=r"file.folder.*W2V_DATA_DIR"):
        fetch_dataset("pets")
    assert server.requests == 0


def test_the_default_folder_is_the_users_cache(monkeypatch):
    monkeypatch.setenv("W2V_DATA_DIR", "")
    assert "w2v" in data_dir().parts
    assert data_dir().is_absolute()


def test_the_catalogue_keeps_each_set_in_a_file_of_its_own():
    assert dataset_names("analogies") == ["google", "phrases"]
    names = [dataset.url.rpartition("/")[2] for dataset in datasets.catalogue().values()]
    assert len(set(names)) == len(names)
