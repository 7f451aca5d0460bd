"""Prints what `embed` makes, and tells of the texts that have no known word."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from w2vcli.analysis.texts.batches import Batch
from w2vcli.analysis.texts.embedder import Embedded, Embedder
from w2vcli.cli.results import Column, Results
from w2vcli.cli.terminal import print_message
from w2vcli.vectors.formats.text import tabbed_numbers
from w2vcli.vectors.rows import blocks, in_threads
from w2vcli.words import quote

_FAILURES_NAMED = 20
_GAPS = re.compile(r"[ \t]{2,}|\t")


class EmbedRun:
    """`unit` is what messages call a text: a line, a row or a text."""

    def __init__(self, embedder: Embedder, unit: str, skip_unknown: bool) -> None:
        self._embedder, self._unit, self._skip_unknown = embedder, unit, skip_unknown
        self._without_words = 0

    def embed(self, batches: Iterable[Batch]) -> Iterator[Embedded]:
        for part in self._embedder.embed(batches):
            empty = np.flatnonzero(part.known == 0)
            named = empty[: max(0, _FAILURES_NAMED - self._without_words)].tolist()
            if named and not self._skip_unknown:
                texts, first = part.batch.texts(), self._embedder.texts - len(part.known) + 1
                for at in named:
                    error = self._embedder.no_known_word(texts[at])
                    known_as = f" ({quote(part.batch.ids[at])})" if part.batch.ids else ""
                    print_message(f"error: {self._unit} {first + at:,}{known_as}: {error}")
            self._without_words += len(empty)
            yield part

    def print(self, batches: Iterable[Batch], as_json: bool) -> None:
        results = Results([Column("vector")], as_json)
        for part in self.embed(batches):
            labels = part.batch.ids or list(map(_label, part.batch.texts()))
            fails = ((part.known == 0) & (not self._skip_unknown)).tolist()
            runs = blocks(slice(0, len(labels)), part.matrix.shape[1])
            spelt = in_threads(tabbed_numbers, [part.matrix[run] for run in runs])
            for at, numbers in enumerate(chain.from_iterable(spelt)):
                error = "no word of the text is in the vocabulary" if fails[at] else None
                results.print_vector(numbers, labels[at], error)
        sys.stdout.flush()

    @property
    def failed(self) -> bool:
        return bool(self._without_words) and not self._skip_unknown

    def summary(self) -> str:
        summary = self._embedder.coverage()
        if self._without_words:
            summary += f"; {self._without_words:,} had no known word and got zeros"
        return summary + (", which --skip-unknown accepts" if self.failed else "")


def _label(text: str) -> str:
    text = text.removeprefix("\ufeff").strip(" \t")
    return _GAPS.sub(" ", text) if "\t" in text or "  " in text else text
