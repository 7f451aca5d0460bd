import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import W2V
from tests.systems import WINDOWS

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in a folder of its own, with an empty download cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("W2V_DATA_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("W2V_VECTORS", raising=False)


@pytest.fixture(autouse=WINDOWS)
def text_files_as_on_linux(monkeypatch):
    """A test's own files are UTF-8 with the line ends that it gives. w2v gets no such help."""
    read_text, write_text = Path.read_text, Path.write_text

    def read(path, encoding="utf-8", errors=None, newline=None):
        return read_text(path, encoding, errors, newline)

    def write(path, text, encoding="utf-8", errors=None, newline=""):
        return write_text(path, text, encoding, errors, newline)

    monkeypatch.setattr(Path, "read_text", read)
    monkeypatch.setattr(Path, "write_text", write)


@pytest.fixture
def w2v():
    """Runs the installed command and checks its status. Pass bytes as `stdin` to get bytes back."""

    def run(*arguments, stdin="", status=0, env=None):
        text = (
            {} if isinstance(stdin, bytes) else {"encoding": "utf-8", "errors": "surrogateescape"}
        )
        result = subprocess.run(
            [W2V, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            env=os.environ | (env or {}),
            timeout=120,
            **text,
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in str(result.stderr)
        return result

    return run
