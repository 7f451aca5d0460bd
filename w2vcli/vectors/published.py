"""Published vectors by name: downloaded once, and kept as safetensors, which opens at once."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from itertools import count
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.files import datasets
from w2vcli.files.inputs import StrPath
from w2vcli.files.locks import claimed
from w2vcli.files.room import check_room
from w2vcli.reporting import Reporter
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.saving import save_vectors

_WAIT_SECONDS = 0.2
_SUGGESTIONS = 4


def published_file(
    name: str, read: Callable[[Path], Embeddings], reporter: Reporter
) -> Path | None:
    """The kept file of these vectors, or None if none have this name. `read` loads a download."""
    names = datasets.dataset_names("vectors")
    if name not in names:
        _refuse_near_miss(name, names)
        return None
    kept = datasets.data_dir() / f"{name}.safetensors"
    if kept.is_file():
        return kept
    datasets.check_keepable(name, kept)
    with _one_run_at_a_time(kept, reporter):
        if not kept.is_file():  # or the run before has made it
            _make(kept, name, read, reporter)
    return kept


def _make(kept: Path, name: str, read: Callable[[Path], Embeddings], reporter: Reporter) -> None:
    dataset = datasets.catalogue()[name]
    is_users_copy = dataset.path.exists()
    matrix_bytes = 4 * math.prod(dataset.shape)
    sizes: dict[StrPath, int] = {
        dataset.path: 0 if is_users_copy else dataset.size,
        Path(tempfile.gettempdir(), kept.stem): matrix_bytes,  # while they are converted
        kept: matrix_bytes,
    }
    try:
        check_room(sizes)
    except W2VError as error:
        raise W2VError(f"{error}; set W2V_DATA_DIR and TMPDIR to choose the folders") from error
    words, dim = dataset.shape
    reporter.note(f"{name} is {words:,} words x {dim}, {dataset.credit}")
    download = datasets.fetch_dataset(name, reporter)
    save_vectors(read(download), kept, reporter=reporter)
    if not is_users_copy:
        download.unlink(missing_ok=True)
    reporter.note(f"kept as {kept}")


@contextmanager
def _one_run_at_a_time(kept: Path, reporter: Reporter) -> Iterator[None]:
    with ExitStack() as held:
        for tries in count():
            try:
                held.enter_context(claimed(kept))
                break
            except BlockingIOError:
                if not tries:
                    reporter.note(f"waiting for another run, which is fetching {kept.stem}")
                time.sleep(_WAIT_SECONDS)
        yield


def _refuse_near_miss(typed: str, names: list[str]) -> None:
    """For a part of a name, such as `google-news`, or a misspelt one."""
    spelling = typed.lower()
    near = [name for name in names if f"-{spelling}-" in f"-{name}-"]
    if near := near or get_close_matches(spelling, names, _SUGGESTIONS):
        raise W2VError(
            f"cannot read {typed}: there is no such file, and no published vectors have that name\n"
            f"did you mean {', '.join(near)}?"
        )
