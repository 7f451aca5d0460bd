"""Finds NaN and infinity in a model's tables, all at once or as their rows are used."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.rows import Floats, Indices, LazyRows, Rows, finite_rows, take
from w2vcli.vectors.table_names import BUCKET_ROWS, MATRIX
from w2vcli.words import quote

REPAIR = "`w2v convert --repair` keeps the sound rows"


class DamagedVectorError(W2VError):
    """A row that is needed holds NaN or infinity."""


class Damage(NamedTuple):
    table: str
    finite: NDArray[np.bool_]  # for each of its rows
    message: str


def find_damage(vectors: Embeddings, only: str | None = None) -> Iterator[Damage]:
    """Reads every table, or `only` one."""
    for table, rows in vectors.tables().items():
        if only in (None, table) and len(rows) and not (finite := finite_rows(rows)).all():
            others = int((~finite).sum()) - 1
            more = f" (and so do {others:,} more)" if others else ""
            yield Damage(table, finite, _problem(vectors, table, int(finite.argmin())) + more)
    pairs = vectors.record.pairs if vectors.record and only is None else None
    if pairs and not (sound := pairs.sound_rows()).all():
        yield Damage("pairs", sound, pairs_problem(vectors, int(sound.argmin())))


def require_finite(vectors: Embeddings, name: str) -> None:
    """For a job that will build on every table of the model `name`."""
    for damage in find_damage(vectors):
        raise DamagedVectorError(f"{name}: {damage.message}\n{REPAIR}")


def without_damage[Model: Embeddings](vectors: Model, found: list[Damage]) -> Model:
    """Leaves out each word that is damaged in any table, and each damaged bucket of n-grams."""
    is_sound = np.ones(len(vectors), bool)
    for table, finite, message in found:
        if table == BUCKET_ROWS:
            assert vectors.subwords
            subwords = vectors.subwords.with_only_buckets(np.flatnonzero(finite))
            vectors = type(vectors)(vectors.index, vectors.rows, subwords, vectors.record)
        else:
            is_sound &= finite
        if not is_sound.any():
            raise DamagedVectorError(f"{message}, and no row is sound")
    return vectors if is_sound.all() else vectors.select(np.flatnonzero(is_sound))


def checked_on_use[Model: Embeddings](vectors: Model, name: str) -> Model:
    """The model `name`, with tables that fail when a damaged row is read. A query reads few."""

    def checked(table: str, rows: Rows) -> Rows:
        if table in (MATRIX, BUCKET_ROWS):  # these are read in place, so their users check them
            return rows

        def take_finite(which: Indices) -> Floats:
            matrix = take(rows, which)
            if not np.isfinite(matrix).all():
                row = int(which[finite_rows(matrix).argmin()])
                raise DamagedVectorError(f"{name}: {_problem(vectors, table, row)}\n{REPAIR}")
            return matrix

        lazy = rows if isinstance(rows, LazyRows) else LazyRows(rows.shape, take_finite)
        return replace(lazy, take=take_finite, places=None)

    return vectors.with_tables(checked)


def pairs_problem(vectors: Embeddings, row: int) -> str:
    return f"row {row + 1:,} ({quote(vectors.index[row])}) of `pairs` is damaged"


def _problem(vectors: Embeddings, table: str, row: int) -> str:
    word = "" if table == BUCKET_ROWS else f" ({quote(vectors.index[row])})"
    # Where the matrix is the only table, the file may have no name for it.
    of_table = f" of `{table}`" if len(vectors.tables()) > 1 else ""
    return f"row {row + 1:,}{word}{of_table} holds NaN or infinity"
