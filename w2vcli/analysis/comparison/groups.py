"""The two groups of a comparison: two values of a table's column, or two files or folders."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vcli.analysis.texts.batches import Batch, corpus_batches, text_batches
from w2vcli.corpus.finding import find_corpus
from w2vcli.corpus.tokens import TextOptions
from w2vcli.corpus.units import Unit
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.files.delimited import list_cells
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.files.wildcards import expand_wildcards
from w2vcli.reporting import Reporter
from w2vcli.vectors.rows import Indices
from w2vcli.words import quote

_VALUES_NAMED = 20


class GroupedBatch(NamedTuple):
    batch: Batch
    groups: Indices  # of each text: 0 or 1


@dataclass
class Groups:
    """`names` are in the order of the groups' numbers, and complete once `batches` are read."""

    names: list[str]
    batches: Iterator[GroupedBatch]
    advice: str  # for a group with too few documents
    are_ordered: bool = True  # by the user, and not by which row came first

    def order(self) -> list[int]:
        """The groups' numbers, in the order in which to show them."""
        return [0, 1] if self.are_ordered or self.names[0] < self.names[1] else [1, 0]


def find_groups(
    corpus: Sequence[StrPath],
    reading: TextOptions,
    by: str | None,
    chosen: Sequence[str] | None,
    outputs: Sequence[StrPath | None],
    inputs: Sequence[StrPath | None],
    reporter: Reporter,
) -> Groups:
    """Refuses what it can before any text is read. `outputs` and `inputs` are the job's others."""
    if by is None:
        _check_two_places(corpus, chosen)
    elif reading.text is None:
        raise UsageError(f"{option('by')} names a column of a table, so it needs {option('text')}")
    elif chosen is not None and not len(chosen) == len(set(chosen)) == 2:
        raise UsageError(f"{option('groups')} takes two different values of {quote(by)}")
    sources = find_corpus(corpus, reading, outputs, inputs, reporter, kinds=["text"])
    advice = "each row is one"
    if by is not None:
        names = list(chosen or ())
        batches = corpus_batches(sources, reading, by, reporter)
        return Groups(names, _by_value(batches, by, names, reporter), advice, bool(chosen))
    if reading.text is None:
        advice = f"each file of a folder is one, or each line of a lone file; see {option('unit')}"
    return Groups(list(map(input_name, corpus)), _by_place(corpus, reading, reporter), advice)


def given_groups(texts: Mapping[str, Iterable[str]]) -> Groups:
    """From a program's own documents, under each group's name."""
    if len(texts) != 2 or any(isinstance(own, str) for own in texts.values()):
        raise UsageError("the groups must be two names, each with a list of texts")
    batches = (
        _of_one_group(batch, group)
        for group, own in enumerate(texts.values())
        for batch in text_batches(own)
    )
    return Groups(list(map(str, texts)), batches, "each text is one")


def _of_one_group(batch: Batch, group: int) -> GroupedBatch:
    return GroupedBatch(batch, np.full(batch.lines.count(b"\n"), group))


def _check_two_places(corpus: Sequence[StrPath], chosen: Sequence[str] | None) -> None:
    if chosen is not None:
        raise UsageError(f"{option('groups')} names values of a column; give {option('by')} too")
    if len(corpus) != 2:
        raise UsageError(
            f"the groups are two files or folders, but {option('corpus')} has {len(corpus)}: "
            f"{list_cells([os.fspath(place) for place in corpus])}\n"
            f"give two, or a table with {option('text', 'COLUMN')} {option('by', 'COLUMN')}"
        )
    groups = [expand_wildcards([place]) for place in corpus]
    for own, other in groups, groups[::-1]:
        outer = {Path(name).resolve() for name in other}
        for name in own:
            path = Path(name).resolve()
            if outer.intersection([path, *path.parents]):
                raise UsageError(f"both groups hold {name}; give two separate files or folders")


def _by_place(
    corpus: Sequence[StrPath], reading: TextOptions, reporter: Reporter
) -> Iterator[GroupedBatch]:
    for group, place in enumerate(corpus):
        sources = find_corpus([place], reading, [], [], reporter, kinds=["text"])
        unit: Unit | None = "file" if os.path.isdir(place) or len(sources) > 1 else None
        for batch in corpus_batches(sources, reading, None, reporter, unit):
            yield _of_one_group(batch, group)


def _by_value(
    batches: Iterator[Batch], by: str, names: list[str], reporter: Reporter
) -> Iterator[GroupedBatch]:
    """With no `names`, the column must have just two values, which are added in order of sight."""
    are_chosen = bool(names)
    seen: dict[str, None] = {}
    unlabelled = 0
    for batch in batches:
        values = batch.ids or []
        unlabelled += values.count("")
        for value in dict.fromkeys(filter(None, values)):
            if value in names or len(seen) < _VALUES_NAMED:
                seen[value] = None
        if not are_chosen:
            if len(seen) > 2:
                raise W2VError(
                    f"the column {quote(by)} has more than two values, such as "
                    f"{list_cells(list(seen))}\n"
                    f"choose two with {option('groups')}, or make two with {option('sql')}"
                )
            names[:] = seen
        rows = zip(batch.lines.splitlines(keepends=True), values, strict=True)
        if kept := [(line, names.index(value)) for line, value in rows if value in names]:
            lines, groups = zip(*kept, strict=True)
            yield GroupedBatch(Batch(b"".join(lines), batch.source), np.array(groups))
    found = f"it has {list_cells(list(seen))}" if seen else "it is empty"
    if absent := [name for name in names if name not in seen]:
        raise W2VError(f"the column {quote(by)} has no value {quote(absent[0])}; {found}")
    if len(names) < 2:
        raise W2VError(f"the column {quote(by)} must tell two groups apart, but {found}")
    if unlabelled:
        reporter.warn(f"left out {unlabelled:,} rows in which {quote(by)} is empty")
