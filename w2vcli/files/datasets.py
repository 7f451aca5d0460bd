"""Named data sets: downloaded once, checked against a checksum, and kept."""

import hashlib
import os
import shutil
import tempfile
import time
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import IO

from w2vcli.errors import W2VError
from w2vcli.files.outputs import check_outputs
from w2vcli.files.replacing import replacing
from w2vcli.reporting import SILENT, Reporter

_TIMEOUTS = (5, 30)  # seconds to connect, and between packets
_RETRY_PAUSES = (1, 3, 9)  # seconds
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Dataset:
    kind: str
    url: str
    checksum: str  # algorithm:hex

    def matches(self, file: IO[bytes]) -> bool:
        algorithm, expected = self.checksum.split(":")
        digest = hashlib.new(algorithm, usedforsecurity=False)  # or a FIPS host refuses MD5
        file.seek(0)
        while data := file.read(1 << 20):
            digest.update(data)
        return digest.hexdigest() == expected


@cache
def catalogue() -> dict[str, Dataset]:
    entries = tomllib.loads(files("w2vcli.data").joinpath("datasets.toml").read_text("utf-8"))
    return {name: Dataset(**entry) for name, entry in entries.items()}


def dataset_names(kind: str) -> list[str]:
    return [name for name, dataset in catalogue().items() if dataset.kind == kind]


def data_dir() -> Path:
    if chosen := os.environ.get("W2V_DATA_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("w2v")


def fetch_dataset(name: str, reporter: Reporter = SILENT) -> Path:
    """The path of a named set, downloaded first unless a sound copy is already kept."""
    dataset = catalogue()[name]
    path = data_dir() / dataset.url.rpartition("/")[2]
    if path.is_file():
        with path.open("rb") as file:
            if dataset.matches(file):
                return path
        reporter.warn(f"{path} does not match its checksum; downloading it again")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        check_outputs([path])
    except (OSError, W2VError) as error:
        cause = getattr(_root_cause(error), "strerror", error)
        raise W2VError(
            f"cannot keep {name} in {path.parent}: {cause}; set W2V_DATA_DIR to another folder"
        ) from error
    reporter.note(f"downloading {dataset.url} to {path}")
    _download(name, dataset, path, reporter)
    return path


def _download(name: str, dataset: Dataset, path: Path, reporter: Reporter) -> None:
    fix = f"get {dataset.url} another way and save it as {path}"
    try:
        with tempfile.TemporaryFile(dir=path.parent) as download:
            _get_with_retries(name, dataset.url, download, reporter)
            if not dataset.matches(download):
                raise W2VError(f"the download of {name} does not match its checksum\n{fix}")
            download.seek(0)
            with replacing(path.resolve()) as kept:
                shutil.copyfileobj(download, kept)
    except OSError as error:
        raise W2VError(f"cannot download {name}: {_root_cause(error)}\n{fix}") from error


def _get_with_retries(name: str, url: str, file: IO[bytes], reporter: Reporter) -> None:
    import pooch

    for pause in (*_RETRY_PAUSES, None):
        progress = _Progress(f"downloading {name}", reporter)
        get = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 16, timeout=_TIMEOUTS)
        file.seek(0)
        file.truncate()
        try:
            get(url, file, None)
            return
        except OSError as error:
            if pause is None or not _is_transient(error):
                raise
            reporter.note(f"{_root_cause(error)}; trying again in {pause} s")
            time.sleep(pause)


def _is_transient(error: OSError) -> bool:
    """Whether the server was busy or broke off. A host that is offline should say so at once."""
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError):
        return error.response is not None and error.response.status_code in _TRANSIENT_STATUSES
    if isinstance(error, exceptions.ConnectTimeout):
        return False
    is_cut = isinstance(error, exceptions.ChunkedEncodingError)
    return is_cut or isinstance(_root_cause(error), ConnectionResetError | TimeoutError)


def _root_cause(error: BaseException) -> BaseException:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error


@dataclass
class _Progress:
    """The progress bar that pooch expects, passed on to a reporter."""

    phase: str
    reporter: Reporter
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        if self.total:  # pooch counts a short last read as a whole one
            self.done = min(self.done, self.total)
        self.reporter.progress(self.phase, self.done, self.total or None, "B")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
