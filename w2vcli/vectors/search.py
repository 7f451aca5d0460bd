"""Exact nearest-neighbour search for many queries at once, as matrix products in blocks."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.vectors._arithmetic import keep_best, lengths
from w2vcli.vectors.rows import SPAN_VALUES, Floats, Indices, Rows, blocks, in_threads, take, unit

Method: TypeAlias = Literal["add", "mul"]

_PRODUCTS = 1 << 19  # cosines held at a time


@dataclass(frozen=True)
class Queries:
    """Query q combines `vectors[terms[starts[q]:starts[q + 1]]]`, each with its weight.

    A vector that many queries share is multiplied with the matrix only once.
    """

    vectors: Floats  # of length 1
    starts: Indices
    terms: Indices
    weights: Floats  # "mul" reads only their signs
    method: Method = "add"

    def __len__(self) -> int:
        return len(self.starts) - 1


def best_rows(rows: Rows, queries: Queries, top: int, limit: int) -> tuple[Indices, Floats]:
    """Each query's `top` rows among the first `limit`, and their scores, best first.

    Of two rows with one score, the earlier comes first.
    """
    top = min(top, limit)
    whole = slice(0, limit)
    # One query waits on memory, so threads share the rows. Many keep BLAS's own threads busy.
    spans = blocks(whole, rows.shape[1], SPAN_VALUES) if len(queries.vectors) < 4 else [whole]
    parts = list(in_threads(lambda span: _search_span(rows, queries, top, span), spans))
    found, scores = (np.hstack(part) for part in zip(*parts, strict=True))
    order = np.lexsort((found, -scores))[:, :top]
    return np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)


def _search_span(rows: Rows, queries: Queries, top: int, span: slice) -> tuple[Indices, Floats]:
    shape = len(queries), min(top, span.stop - span.start)
    found, scores = np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32)
    dim = rows.shape[1]
    for block in blocks(span, max(dim, len(queries.vectors) // 4), _PRODUCTS // 4):
        matrix, scales = _with_scales(take(rows, block), block.start)
        keep_best(
            queries.vectors @ matrix.T,
            scales,
            block.start,
            queries.starts,
            queries.terms,
            queries.weights,
            queries.method == "mul",
            scores,
            found,
        )
    return found, scores


def _with_scales(matrix: Floats, first_row: int) -> tuple[Floats, Floats]:
    """A block, and the factors that bring its rows to length 1."""
    norms = lengths(matrix)
    if not np.isfinite(norms).all():
        row = first_row + int(np.isfinite(norms).argmin())
        raise W2VError(f"row {row + 1:,} of the vectors holds NaN or infinity")
    if norms.min() < 1e-30 or norms.max() > 1e30:  # the factor would not fit a float
        return unit(matrix), (norms > 0).astype(np.float32)
    return matrix, (1 / norms).astype(np.float32)
