"""What a trained model remembers besides its vectors. Of the formats, only safetensors keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors.pairs import Pairs
from w2vcli.vectors.rows import Indices, Rows, in_memory, select


@dataclass(frozen=True)
class TrainedTables:
    """`input[a] . target[b]` tells how much likelier than chance b is to occur near a."""

    input: Rows
    target: Rows

    def __reduce__(self) -> tuple[object, ...]:
        """A pickle holds the numbers themselves, and needs no file."""
        return TrainedTables, (in_memory(self.input), in_memory(self.target))


@dataclass(frozen=True)
class Record:
    """`counts`, `tables` and `pairs` have a row for each word of the vectors."""

    lowercase: bool = False
    tokenize: str = "whitespace"
    events: bool = False  # the corpus was an event log, so each word is an item's whole id
    settings: Mapping[str, Any] = field(default_factory=dict)  # with every default resolved
    version: str | None = None  # of the w2v that trained it
    corpus_hash: str | None = None
    parent_hash: str | None = None  # of the --init-from file
    counts: NDArray[np.int64] | None = None  # in its corpus and in those of its ancestors
    tables: TrainedTables | None = None
    pairs: Pairs | None = None  # of an event log, and of its ancestors

    def facts(self) -> dict[str, Any]:
        """All but the arrays, as JSON can hold it."""
        return {name: getattr(self, name) for name in FACT_TYPES}

    def select(self, rows: Indices) -> Record:
        tables = self.tables
        return replace(
            self,
            counts=None if self.counts is None else self.counts[rows],
            tables=tables
            and TrainedTables(select(tables.input, rows), select(tables.target, rows)),
            pairs=self.pairs and self.pairs.select(rows),
        )


FACT_TYPES: dict[str, Any] = {
    "lowercase": bool,
    "tokenize": str,
    "events": bool,
    "settings": dict,
    "version": str | None,
    "corpus_hash": str | None,
    "parent_hash": str | None,
}
