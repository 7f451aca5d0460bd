"""`train --replicates`: reads the text once, and trains many models on halves of its documents.

Random halves differ from the whole about as much as the whole does from another corpus of its size
and kind. So the models' spread shows how far a result could be chance.
"""

import os
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.sources import Sentences, check_outside, describe_sources
from w2vcli.corpus.tokens import LINE_END, FileLines, TextOptions, TokenBlock, read_tokens
from w2vcli.errors import UsageError, option
from w2vcli.files.folders import replacing_folder
from w2vcli.files.scratch import ScratchFile
from w2vcli.files.wildcards import expand_wildcards
from w2vcli.reporting import Epoch, Reporter
from w2vcli.training.job import Job, check_job, learn, own_hardware
from w2vcli.training.planning import settle
from w2vcli.vectors import Vectors

FEWEST_DOCUMENTS = 20
_STRETCHES = 200  # of a text with too few lines, such as text8
_FOR_ONE_MODEL = "checkpoint", "init_from", "save_vocab"
_MODEL_NAME = re.compile(r"replicate-\d+\.safetensors")


def train_replicates(job: Job, count: int, reporter: Reporter) -> Iterator[Vectors]:
    """Each model in turn. The folder `job.output` appears once the last has been taken."""
    _check_options(job, count)
    folder, hardware = job.output, own_hardware(job, reporter)
    settings = settle(job.choices, None, job.reading.is_event_log, job.recipe)
    sources = check_job(replace(job, output=None), settings, job.reading, hardware, reporter)
    if folder is not None:
        for path in () if isinstance(job.corpus, Sentences) else expand_wildcards(job.corpus):
            if os.path.isdir(path):
                check_outside(path, [folder])
    name = describe_sources(sources)
    files: list[FileLines] = []
    writing = nullcontext() if folder is None else replacing_folder(folder, _MODEL_NAME)
    with writing as partial, ScratchFile() as file:
        store = BlockStore(
            read_tokens(sources, job.reading, hardware.threads, reporter, files), file
        )
        documents = _find_documents(store, files, job.reading)
        reporter.note(f"{name}: each model learns from half of its {documents.description}")
        for number in range(1, count + 1):
            random = np.random.default_rng([settings.seed, number])
            output = partial and partial / f"replicate-{number:0{len(str(count))}}.safetensors"
            yield learn(
                replace(job, output=output),
                replace(settings, seed=int(random.integers(1 << 31))),
                documents.half(store, random),
                f"half of {name}",
                hardware,
                _OneOfMany(reporter, f"model {number}/{count}"),
            )


def _check_options(job: Job, count: int) -> None:
    replicates = option("replicates")
    if not isinstance(count, Integral) or count < 2:
        raise UsageError(f"{replicates} must be a whole number, 2 or more; 20 is usual")
    others = {name: getattr(job, name) for name in _FOR_ONE_MODEL} | {"graph": job.reading.graph}
    for name, value in others.items():
        if value is not None:
            raise UsageError(f"{option(name)} cannot go with {replicates}")
    if job.format not in (None, "safetensors"):
        raise UsageError(f"{replicates} writes safetensors; leave out {option('format')}")


@dataclass(frozen=True)
class _Documents:
    """What is kept or dropped as a whole."""

    description: str
    count: int
    # Where each ends but the last, in lines or in tokens. With none, each line is a document.
    ends: NDArray[np.int64] | None = None
    by_lines: bool = True

    def half(self, store: BlockStore, random: np.random.Generator) -> Iterator[TokenBlock]:
        is_kept = np.zeros(self.count, bool)
        is_kept[::2] = True
        random.shuffle(is_kept)
        passed = 0
        for index in range(len(store)):
            block = store[index]
            is_end = block.ids == LINE_END
            steps = is_end if self.by_lines else ~is_end
            places = passed + np.cumsum(steps) - steps
            passed += int(np.count_nonzero(steps))
            numbers = places if self.ends is None else self.ends.searchsorted(places, "right")
            ids = block.ids[is_kept[numbers] | is_end]
            counts = np.bincount(ids[ids != LINE_END], minlength=len(block.counts))
            yield TokenBlock(ids, block.packed, counts)


def _find_documents(store: BlockStore, files: list[FileLines], reading: TextOptions) -> _Documents:
    """Files, or else lines, or else stretches: the first of which there are enough."""
    if len(files) >= FEWEST_DOCUMENTS and not reading.is_table and reading.unit is None:
        ends = np.cumsum([file.lines for file in files[:-1]])
        return _Documents(f"{len(files):,} files", len(files), ends)
    lines = texts = 0
    for index in range(len(store)):
        is_end = store[index].ids == LINE_END
        lines += int(np.count_nonzero(is_end))
        texts += int(np.count_nonzero(is_end[1:] & ~is_end[:-1]) + is_end[:1].sum())
    if texts >= FEWEST_DOCUMENTS:
        return _Documents(f"{texts:,} {'sessions' if reading.is_event_log else 'texts'}", lines)
    ends = np.arange(1, _STRETCHES) * store.tokens // _STRETCHES
    return _Documents(f"{_STRETCHES} equal stretches", _STRETCHES, ends, by_lines=False)


class _OneOfMany(Reporter):
    """Tells of a model's progress and its last epoch, but not all that each would repeat."""

    def __init__(self, reporter: Reporter, label: str) -> None:
        self._reporter, self._label = reporter, label

    def progress(
        self, phase: str, done: int, total: int | None, unit: str, detail: str = ""
    ) -> None:
        self._reporter.progress(f"{self._label}: {phase}", done, total, unit, detail)

    def epoch(self, epoch: Epoch) -> None:
        if epoch.epoch == epoch.epochs:
            self._reporter.epoch(epoch)

    def warn(self, message: str) -> None:
        self._reporter.warn(f"{self._label}: {message}")
