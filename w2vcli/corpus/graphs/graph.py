"""Turns the rows of an edge list into a graph that can be walked."""

import io
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.graphs._edges import group_arcs
from w2vcli.corpus.graphs.edges import EdgeList
from w2vcli.corpus.tables.missing import NO_VALUE
from w2vcli.corpus.text import token_too_long
from w2vcli.errors import W2VError, option
from w2vcli.files.delimited import list_cells
from w2vcli.reporting import Reporter
from w2vcli.words import MAX_WORD_BYTES, pack_words, quote
from w2vcli.words._prose import rewrite_prose
from w2vcli.words.counter import WordCounter

Ends = NDArray[np.uint32]  # a row for each edge: its source and its target

_WHOLE_NUMBERS = re.compile(rb"(?:-?\d+(?:\.0+)?\n)*+")


@dataclass(frozen=True)
class Graph:
    """Node n has the arcs from `starts[n]` to `starts[n + 1]`, in the order of their targets.

    An undirected edge is an arc each way.
    """

    packed: bytes  # of the nodes, a newline after each
    starts: NDArray[np.int64]
    targets: NDArray[np.uint32]
    cumulative: NDArray[np.float64] | None  # the weight of a node's arcs, up to and with each
    is_directed: bool

    def __len__(self) -> int:
        return len(self.starts) - 1


def build_graph(
    edges: EdgeList, is_directed: bool, lowercase: bool, name: str, reporter: Reporter
) -> Graph:
    """It empties `edges`, to free their memory."""
    if not edges.ends:
        raise W2VError(f"{name} has no edges")
    ends = np.concatenate(edges.ends)
    weights = np.concatenate(edges.weights) if edges.weights else None
    edges.ends.clear()
    edges.weights.clear()
    _warn_of_missing_values(edges.nodes, name, reporter)
    nodes, ends = _merge_spellings(edges.nodes, ends, lowercase)
    _check_lengths(nodes.packed, name)
    if weights is not None:
        ends, weights = _without_weightless(ends, weights, len(nodes), name, reporter)
    for row, file in edges.doubtful_rows.items():  # a file with weights has none
        pair = nodes.find_all(_respelled(pack_words(row), lowercase))
        if len(rest := _without_header(ends, pair, nodes)) < len(ends):
            ends = rest
            reporter.warn(
                f"taking {list_cells(list(row))} for the header of {file}; "
                f"if it is an edge, add {option('no_header', True)}; "
                "if not, calling the columns source and target settles it"
            )
    if not len(ends):
        raise W2VError(f"{name} has no edges, only a header")
    arcs = _arcs(ends, is_directed)
    if weights is not None and not is_directed:
        weights[ends[:, 0] == ends[:, 1]] /= 2  # both arcs of a loop are the same one
    del ends
    order = None if weights is None else arcs.argsort()
    arcs.sort()
    return Graph(nodes.packed, *group_arcs(arcs, len(nodes), weights, order), is_directed)


def _without_header(ends: Ends, pair: NDArray[np.integer], nodes: WordCounter) -> Ends:
    """A file's first row is its header, as in any table, unless another edge has one of its names.

    Joined files repeat it.
    """
    is_copy = (ends[:, 0] == pair[0]) & (ends[:, 1] == pair[1])
    is_header = (nodes.counts()[pair] == np.count_nonzero(is_copy)).all()
    return ends[~is_copy] if is_header else ends


def _without_weightless(
    ends: Ends, weights: NDArray[np.float64], nodes: int, name: str, reporter: Reporter
) -> tuple[Ends, NDArray[np.float64]]:
    """The edges that weigh more than 0, with weights that no sum can overflow."""
    if not weights.any():
        raise W2VError(f"{name} has no edges that weigh anything")
    weights /= weights.max()
    if weights.all():
        return ends, weights
    ends, weights = ends[weights > 0], weights[weights > 0]
    has_edge = np.zeros(nodes, bool)
    has_edge[ends] = True
    if lost := nodes - np.count_nonzero(has_edge):
        reporter.warn(f"left out {lost:,} nodes whose edges all weigh 0")
    return ends, weights


def _warn_of_missing_values(nodes: WordCounter, name: str, reporter: Reporter) -> None:
    for word, number in zip(NO_VALUE, nodes.find_all(pack_words(NO_VALUE)), strict=True):
        if number >= 0:
            reporter.warn(f"{name} has a node {quote(word)}; if that means none, remove its rows")


def _merge_spellings(nodes: WordCounter, ends: Ends, lowercase: bool) -> tuple[WordCounter, Ends]:
    packed = _respelled(nodes.packed, lowercase)
    if packed == nodes.packed:
        return nodes, ends
    merged = WordCounter()
    merged.add(packed, nodes.counts())
    return merged, merged.find_all(packed).astype(np.uint32)[ends]


def _respelled(packed: bytes, lowercase: bool) -> bytes:
    """pandas writes a column of whole numbers as 7.0 if it ever had a gap, and another as 7."""
    if _WHOLE_NUMBERS.fullmatch(packed):
        return re.sub(rb"\.0+", b"", packed)
    return rewrite_prose(packed, True, False) if lowercase else packed


def _check_lengths(packed: bytes, name: str) -> None:
    longest = max(io.BytesIO(packed), key=len)
    if len(longest) > MAX_WORD_BYTES:
        raise token_too_long(name, longest)


def _arcs(ends: Ends, is_directed: bool) -> NDArray[np.uint64]:
    """Each as `source << 32 | target`. The reversed ones follow all the others."""
    halves = np.empty((1 if is_directed else 2, len(ends), 2), np.uint32)
    halves[0] = ends[:, ::-1]  # the low half of a number comes first
    halves[1:] = ends
    return halves.view(np.uint64).ravel()
