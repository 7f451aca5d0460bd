"""Exact nearest-neighbour search for many queries at once, as matrix products in blocks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.system.machine import usable_cpus
from w2vcli.vectors._arithmetic import keep_best, keep_nearest, measure, panel_queries
from w2vcli.vectors.rows import (
    MAX_THREADS,
    Floats,
    Indices,
    Rows,
    blocks,
    in_threads,
    lengths,
    lengths_and_products,
    located,
    places_of,
    spans,
    take,
    unit,
)

type Method = Literal["add", "mul"]

_FEW_VECTORS = 4  # a search for so few is bound by memory, so BLAS would gain nothing
_PRODUCTS = 1 << 18  # dot products held at a time, few enough to stay in the CPU's cache
_MIN_BLOCK_ROWS = 256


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
    is_plain: bool = False  # each query is one vector
    by_cosine: bool = True  # otherwise by dot product, of vectors of any length

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def is_many(self) -> bool:
        return len(self.vectors) > _FEW_VECTORS

    @property
    def uses_panels(self) -> bool:
        """Whether our own kernel does the multiplying, and BLAS is not called."""
        return self.is_plain and self.is_many and panel_queries() > 0

    @classmethod
    def plain(cls, vectors: Floats, by_cosine: bool = True) -> Queries:
        """A query for each vector."""
        each = np.arange(len(vectors) + 1)
        weights = np.ones(len(vectors), np.float32)
        return cls(vectors, each, each[:-1], weights, is_plain=True, by_cosine=by_cosine)


def product_threads(by_blas: bool = True) -> int:
    """How many matrix products to run side by side: one, if BLAS has threads of its own."""
    return 1 if by_blas and _blas_has_threads() else min(usable_cpus(), MAX_THREADS)


def map_products[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], by_blas: bool = True
) -> Iterator[Result]:
    """`map` for work that multiplies matrices: on every CPU, unless BLAS uses them already."""
    if len(items) > 1 and product_threads(by_blas) > 1:
        return in_threads(work, items)
    return map(work, items)


def _blas_has_threads() -> bool:
    return any(library.num_threads > 1 for library in _blas_libraries())


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController  # slow to import, and one query needs no BLAS

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def best_rows(
    rows: Rows, queries: Queries, top: int, limit: int, threads: int = 1
) -> tuple[Indices, Floats]:
    """Each query's `top` rows among the first `limit`, and their scores, best first.

    Of two rows with one score, the earlier comes first.
    """
    top = min(top, limit)
    if queries.is_many:
        runs = blocks(slice(0, limit), 1, math.ceil(limit / threads))
    else:
        runs = spans(rows, slice(0, limit))
    parts = list(in_threads(lambda span: _search_span(rows, queries, top, span), runs))
    found = np.hstack([part_rows for part_rows, _ in parts])
    scores = np.hstack([part_scores for _, part_scores in parts])
    order = np.lexsort((found, -scores))[:, :top]
    return np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)


def _search_span(rows: Rows, queries: Queries, top: int, span: slice) -> tuple[Indices, Floats]:
    shape = len(queries), min(top, span.stop - span.start)
    found, scores = np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32)
    if queries.uses_panels:
        panels = as_panels(queries.vectors, panel_queries())
        for run in spans(rows, span):
            with located(rows, run) as places:
                norms, _ = measure(*places, queries.vectors[:0])
                scales, fits = _scales(norms, run, queries.by_cosine)
                data, offsets = places if fits else places_of(unit(take(rows, run)))
                keep_nearest(data, offsets, scales, run.start, panels, scores, found)
        return found, scores
    terms = queries.starts, queries.terms, queries.weights, queries.method == "mul"
    for block, norms, products in _multiply(rows, queries.vectors, span):
        scales, fits = _scales(norms, block, queries.by_cosine)
        products = products if fits else queries.vectors @ unit(take(rows, block)).T
        keep_best(products, scales, block.start, *terms, scores, found)
    return found, scores


def _scales(norms: NDArray[np.float64], block: slice, by_cosine: bool) -> tuple[Floats, bool]:
    """What turns each row's dot products into cosines, and whether a float32 is sure to hold them.

    That is 1 / length. If a row is too long or too short for it, the caller must normalise the
    rows first, and the scales are 1. A row of zeros always gets 0.
    """
    if not np.isfinite(norms).all():
        row = block.start + int(np.isfinite(norms).argmin())
        raise W2VError(f"row {row + 1:,} of the vectors holds NaN or infinity")
    if not by_cosine:
        return np.ones(len(norms), np.float32), True
    fits = bool(norms.min(where=norms > 0, initial=1) >= 1e-30 and norms.max() <= 1e30)
    scales = np.reciprocal(norms, out=norms, where=norms > 0) if fits else np.sign(norms)
    return scales.astype(np.float32), fits


def as_panels(vectors: Floats, width: int) -> Floats:
    """Groups of `width` vectors, padded with zeros, each transposed and aligned to a cache line."""
    padded = np.pad(vectors, ((0, -len(vectors) % width), (0, 0)))
    groups = padded.reshape(-1, width, vectors.shape[1]).transpose(0, 2, 1)
    room = np.empty(groups.size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4  # floats up to the next cache line
    panels = room[start : start + groups.size].reshape(groups.shape)
    panels[:] = groups
    return panels


def _multiply(
    rows: Rows, vectors: Floats, span: slice
) -> Iterator[tuple[slice, NDArray[np.float64], Floats]]:
    """Blocks of rows, each with its rows' lengths and their products with `vectors`."""
    if len(vectors) <= _FEW_VECTORS:
        yield span, *lengths_and_products(rows, span, vectors)
        return
    width = max(_MIN_BLOCK_ROWS, _PRODUCTS // max(len(vectors), rows.shape[1]))
    for block in blocks(span, 1, width - width % _MIN_BLOCK_ROWS):
        matrix = take(rows, block)
        with np.errstate(all="ignore"):  # the caller checks the lengths
            products = vectors @ matrix.T
        yield block, lengths(matrix), products
