"""What `--corpus` can name, and the files that a name stands for."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.datasets import dataset_names, fetch_dataset
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.files.outputs import check_outputs
from w2vcli.files.wildcards import expand_wildcards
from w2vcli.reporting import Reporter
from w2vcli.system.files import is_hidden
from w2vcli.system.streams import is_stdin, is_stdout, is_stored_file


@dataclass(frozen=True)
class Sentences:
    """Token lists that a program supplies in place of a file."""

    name: str
    tokens: Iterable[Iterable[str]]


@dataclass(frozen=True)
class FileRange:
    """A range of bytes in an uncompressed UTF-8 file. It starts and stops between tokens."""

    name: str
    start: int
    stop: int


Source = str | Sentences | FileRange


def find_sources(
    names: Sequence[StrPath],
    outputs: Sequence[StrPath | None],
    other_inputs: Sequence[StrPath | None],
    reporter: Reporter,
    include: Sequence[str] = (),
) -> list[Source]:
    """The files that `names` stand for, with folders expanded and named corpora fetched.

    Also checks that the job's `outputs` can be written, and that none is or will become an input.
    """
    if not names:
        raise UsageError(f"there is no corpus; give {option('corpus')}")
    if sum(map(is_stdin, [*names, *other_inputs])) > 1:
        raise UsageError("standard input can be read only once, but - is given twice")
    check_outputs(outputs, other_inputs)  # before any download
    names = expand_wildcards(names)
    sources: list[Source] = []
    folders = _Folders(names, outputs, include)
    for name in (os.fspath(path) for path in names):
        if not is_stdin(name) and os.path.isdir(name):
            check_outside(name, outputs)
            repeats_before = folders.repeats
            files = list(folders.files_under(name))
            if not files and folders.repeats == repeats_before:
                matching = (
                    f" that match {option('include')} {' or '.join(include)}" if include else ""
                )
                raise W2VError(f"the corpus folder {name} holds no files{matching}")
            sources += files
        elif is_stdin(name) or os.path.lexists(name):
            sources.append(name)
        elif name == "sample":
            from w2vcli.corpus.sample import sample_sentences

            sources.append(Sentences("sample", sample_sentences()))
        elif name in dataset_names("corpus"):
            sources.append(str(fetch_dataset(name, reporter)))
        else:
            raise W2VError(
                f"the corpus {name} does not exist; give a file, a folder, - for standard input, "
                f"or one of the names {', '.join(['sample', *dataset_names('corpus')])}"
            )
    if not sources:
        raise W2VError(f"the corpus folder {names[0]} holds no files, only links to itself")
    check_outputs(outputs, source_paths(sources))
    return sources


def source_paths(sources: Iterable[Source]) -> list[str]:
    return [source for source in sources if isinstance(source, str)]


def describe_sources(sources: Sequence[Source]) -> str:
    first = input_name(sources[0]) if isinstance(sources[0], str) else sources[0].name
    return first if len(sources) == 1 else f"{first} and {len(sources) - 1:,} more"


def stored_size(source: Source) -> int | None:
    """Bytes on disk; None for a stream, which only this process can read."""
    if isinstance(source, FileRange):
        return source.stop - source.start
    if isinstance(source, str) and is_stored_file(source):
        return os.path.getsize(source)
    return None


def check_outside(folder: str, outputs: Iterable[StrPath | None]) -> None:
    """An output in the corpus's folder would work today, and be read as text tomorrow."""
    for output in outputs:
        if output is None or is_stdout(output):
            continue
        target = Path(os.path.realpath(output))
        for place in (target, *target.parents):
            # Names are not compared, since a Mac's disk ignores their case.
            if os.path.exists(place) and place.samefile(folder):
                raise UsageError(
                    f"{output} is inside the corpus folder {folder}; write it elsewhere"
                )
            if place.name.startswith("."):  # what is hidden is not read
                break


class _Folders:
    """Lists a corpus's folders. A link is followed only to text that is not read otherwise."""

    def __init__(
        self, names: Sequence[StrPath], outputs: Sequence[StrPath | None], include: Sequence[str]
    ) -> None:
        self._include = include
        self._named = {os.path.realpath(name) for name in names if not is_stdin(name)}
        self._outputs = outputs
        self._linked: set[str] = set()
        self.repeats = 0  # the links passed over, because their text is read anyway

    def files_under(self, folder: str, linked: bool = False) -> Iterator[str]:
        """Every file that is not hidden, in an order that depends on names alone."""
        for name in sorted(os.listdir(folder), key=os.fsencode):
            path = Path(folder, name)
            if is_hidden(path) or not self._is_included(path):
                continue
            is_link = path.is_symlink() or path.is_junction()
            through_link = linked or is_link
            if through_link and path.exists() and self._is_repeat(path.resolve()):
                self.repeats += 1
            elif path.is_dir():
                if is_link:
                    check_outside(str(path), self._outputs)
                yield from self.files_under(str(path), through_link)
            else:
                yield str(path)

    def _is_included(self, path: Path) -> bool:
        return not self._include or any(map(path.absolute().match, self._include)) or path.is_dir()

    def _is_repeat(self, target: Path) -> bool:
        if str(target) in self._linked:
            return True
        self._linked.add(str(target))
        for place in (target, *target.parents):
            if str(place) in self._named:
                return True
            if place.name.startswith(".") or not self._is_included(place):
                # A named folder above it skips it.
                break
        return False
