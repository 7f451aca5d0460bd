"""Named data sets: downloaded once, checked against a checksum, and kept."""

import hashlib
import os
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.files.outputs import check_outputs
from w2vcli.reporting import SILENT, Reporter

_TIMEOUTS = (5, 30)  # seconds to connect, and between packets


@dataclass(frozen=True)
class Dataset:
    kind: str
    url: str
    checksum: str  # algorithm:hex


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
        algorithm, expected = dataset.checksum.split(":")
        with path.open("rb") as file:
            if hashlib.file_digest(file, algorithm).hexdigest() == expected:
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
    import pooch

    pooch.get_logger().disabled = True
    downloader = pooch.HTTPDownloader(
        progressbar=_Progress(f"downloading {name}", reporter),
        chunk_size=1 << 16,
        timeout=_TIMEOUTS,
    )
    fix = f"get {dataset.url} another way and save it as {path}"
    try:
        pooch.retrieve(dataset.url, dataset.checksum, path.name, path.parent, downloader=downloader)
    except OSError as error:
        raise W2VError(f"cannot download {name}: {_root_cause(error)}\n{fix}") from error
    except ValueError as error:
        raise W2VError(f"the download of {name} does not match its checksum\n{fix}") from error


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
        # pooch counts a short last chunk as a whole one.
        self.done = min(self.done + size, self.total) if self.total else self.done + size
        self.reporter.progress(self.phase, self.done, self.total or None, "B")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
