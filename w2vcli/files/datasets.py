"""Named data sets: downloaded once, checked against a checksum, and kept."""

import hashlib
import os
import time
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import IO

from w2vcli.errors import W2VError
from w2vcli.files.outputs import check_outputs
from w2vcli.files.replacing import replacing
from w2vcli.reporting import SILENT, Reporter

_BLOCK_BYTES = 1 << 16
_TIMEOUTS = (5, 30)  # seconds to connect, and between packets
_RETRY_PAUSES = (1, 3, 9)  # seconds
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Dataset:
    kind: str
    url: str
    checksum: str  # algorithm:hex
    size: int = 0  # bytes to download, if they are many
    shape: Sequence[int] = ()  # of vectors: the words and the dimensions
    credit: str = ""

    @property
    def path(self) -> Path:
        """Where the download goes."""
        return data_dir() / self.url.rpartition("/")[2]

    def matches(self, blocks: Iterable[bytes]) -> bool:
        algorithm, expected = self.checksum.split(":")
        digest = hashlib.new(algorithm, usedforsecurity=False)  # or a FIPS host refuses MD5
        for block in blocks:
            digest.update(block)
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
    path = dataset.path
    if path.is_file():
        with path.open("rb") as file:
            if dataset.matches(iter(lambda: file.read(_BLOCK_BYTES), b"")):
                return path
        reporter.warn(f"{path} does not match its checksum; downloading it again")
    check_keepable(name, path)
    size = f"{dataset.size / 1e6:,.0f} MB from " if dataset.size else ""
    reporter.note(f"downloading {size}{dataset.url} to {path}")
    _download(name, dataset, path, reporter)
    return path


def check_keepable(name: str, path: Path) -> None:
    """Makes the folder of `path`, and fails now if the set `name` could not be written there."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        check_outputs([path])
    except (OSError, W2VError) as error:
        cause = getattr(_root_cause(error), "strerror", error)
        raise W2VError(
            f"cannot keep {name} in {path.parent}: {cause}; set W2V_DATA_DIR to another folder"
        ) from error


def _download(name: str, dataset: Dataset, path: Path, reporter: Reporter) -> None:
    fix = f"get {dataset.url} another way and save it as {path}"
    for pause in (*_RETRY_PAUSES, None):
        try:
            with replacing(path.resolve()) as file:
                if not dataset.matches(_saved_blocks(name, dataset.url, file, reporter)):
                    raise W2VError(f"the download of {name} does not match its checksum\n{fix}")
            return
        except OSError as error:
            if pause is None or not _is_transient(error):
                raise W2VError(f"cannot download {name}: {_root_cause(error)}\n{fix}") from error
            reporter.note(f"{_root_cause(error)}; trying again in {pause} s")
            time.sleep(pause)


def _saved_blocks(name: str, url: str, file: IO[bytes], reporter: Reporter) -> Iterator[bytes]:
    import requests

    with requests.get(url, stream=True, timeout=_TIMEOUTS) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        for block in response.iter_content(_BLOCK_BYTES):
            file.write(block)
            reporter.progress(f"downloading {name}", response.raw.tell(), size, "B")
            yield block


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
