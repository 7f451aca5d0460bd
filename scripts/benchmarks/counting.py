"""Recommenders that only count, and their scores. They share no code with w2v."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

TOP = 10
HISTORY = 20  # items
WINDOW = 10
DECAY = 0.5  # an item's weight, against that of the one after it
SHRINKAGE = 20  # sessions; it keeps item-kNN from trusting two rare items that met once

Sessions = list[list[str]]


class Step(NamedTuple):
    history: list[str]  # oldest first
    following: str


def steps_of(sessions: Sessions) -> Iterator[Step]:
    """An immediate repeat is no step."""
    for session in sessions:
        items = [item for at, item in enumerate(session) if not at or item != session[at - 1]]
        for at in range(1, len(items)):
            yield Step(items[max(at - HISTORY, 0) : at], items[at])


class Counts:
    """A table of items by items for each baseline. The most popular item has the first row."""

    def __init__(self, sessions: Sessions) -> None:
        popular = Counter(item for session in sessions for item in session).most_common()
        self.items = [item for item, _ in popular]
        self.row_of = {item: row for row, item in enumerate(self.items)}
        rows = np.array([self.row_of[item] for session in sessions for item in session])
        owners = np.repeat(np.arange(len(sessions)), [len(session) for session in sessions])
        after = sum(self._pairs(rows, owners, gap) / gap for gap in range(1, WINDOW + 1))
        holds = sparse.csr_array((np.ones(len(rows)), (owners, rows))).sign()
        damping = sparse.diags_array((holds.sum(axis=0) + SHRINKAGE) ** -0.5)
        self.tables = {
            "most popular": sparse.csr_array(after.shape),
            "counts": _as_shares(after + after.T),
            "sequential rules": _as_shares(after),
            "item-kNN": damping @ (holds.T @ holds) @ damping,
        }

    def _pairs(self, rows: NDArray[np.int64], owners: NDArray[np.int64], gap: int):
        together = (owners[:-gap] == owners[gap:]) & (rows[:-gap] != rows[gap:])
        cells = rows[:-gap][together], rows[gap:][together]
        return sparse.csr_array((np.ones(together.sum()), cells), (len(self.items),) * 2)

    def offers(self, baseline: str, histories: list[list[str]]) -> Iterator[list[str]]:
        """The best items that are not in each history. Popularity breaks ties, and fills a list."""
        table = sparse.csr_array(self.tables[baseline])
        for history in histories:
            known = [self.row_of[item] for item in history if item in self.row_of]
            columns, values = [np.arange(min(TOP + len(known), len(self.items)))], []
            values.append(np.zeros(len(columns[0])))
            for age, row in enumerate(reversed(known)):
                cells = slice(table.indptr[row], table.indptr[row + 1])
                columns.append(table.indices[cells])
                values.append(table.data[cells] * DECAY**age)
            rows, places = np.unique(np.concatenate(columns), return_inverse=True)
            scores = np.bincount(places, np.concatenate(values))
            best = rows[np.argsort(-scores, kind="stable")[: TOP + len(known)]]
            yield [self.items[row] for row in best if row not in known][:TOP]


def _as_shares(table: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(table.sum(axis=1), 1e-9)) @ table
