"""Turns what a Python caller gives into what the library takes."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from w2vcli.corpus.sources import Sentences
from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath
from w2vcli.words import quote


def listed(value: str | Iterable[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(() if value is None else value)


def is_table(value: object) -> bool:
    """Looping over a table of pandas, Polars or Arrow gives its columns or their names."""
    return hasattr(value, "columns")


def paths_or_sentences(corpus: StrPath | Iterable[Any]) -> list[StrPath] | Sentences:
    """The first item tells which."""
    if isinstance(corpus, str | os.PathLike):
        return [corpus]
    if is_table(corpus):
        raise UsageError(
            "a table is read only from a file: save it, as with frame.to_parquet(path), "
            "and give the path with text=, or with session= and item="
        )
    rest = iter(corpus)
    first = list(islice(rest, 1))
    if not first or not isinstance(first[0], str | os.PathLike):
        return Sentences("<token lists>", chain(first, rest))
    paths = []
    for path in chain(first, rest):
        if not isinstance(path, str | os.PathLike):
            raise UsageError("the corpus mixes paths with token lists; give one kind")
        if len(os.fspath(path).split()) > 1 and not os.path.lexists(path):
            raise UsageError(
                f"there is no file {quote(os.fspath(path))}; if it is a sentence, split it first"
            )
        paths.append(path)
    return paths
