"""Finds each point's label a free spot, as near to the point as there is one."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.reporting import Reporter

Pairs = NDArray[np.float64]  # x and y of each, in typographic points
Cells = NDArray[np.int64]

_CELL = 2.0  # the page is a grid of cells this wide
_FREE, _MARK, _LABEL = 0, 1, 2  # what a cell holds
_FIRST_REACH = 12  # cells around a point to search at first; it doubles until a spot is free
_SHORTLIST = 1000  # only this many of the nearest spots are checked for crossings
_CROSSING_COST = 20  # a line through another label is as bad as this many cells of distance
_STEPS = np.linspace(0, 1, 16)[:, None, None]  # where along a line to look for a crossing


def place_labels(
    points: Pairs, sizes: Pairs, page: Pairs, avoid: Pairs, reporter: Reporter
) -> Pairs | None:
    """The centre of each label, clear of the others, the points and the spots in `avoid`.

    Earlier labels get the better spots. The result is None if the page is too small.
    """
    grid = np.full((int(page[0] / _CELL), int(page[1] / _CELL)), _FREE, np.uint8)
    cells = points / _CELL
    for x, y in cells.astype(int):
        grid[x - 1 : x + 2, y - 1 : y + 2] = _MARK
    grid[tuple((avoid / _CELL).astype(int).T)] = _MARK
    centres = np.empty_like(points)
    for at, size in enumerate(np.ceil(sizes / _CELL).astype(int)):
        reporter.progress("placing labels", at, len(sizes), "labels")
        reach = _FIRST_REACH
        while not len(corners := _free_boxes(grid, cells[at], size, reach)):
            if reach > max(grid.shape):
                return None
            reach *= 2
        corner, leader = _best_box(grid, cells[at], size, corners)
        (x, y), (width, height) = corner, size
        grid[tuple(leader.T)] = np.maximum(grid[tuple(leader.T)], _MARK)
        grid[x : x + width, y : y + height] = _LABEL
        centres[at] = (corner + size / 2) * _CELL
    return centres


def _free_boxes(grid: NDArray[np.uint8], point: Pairs, size: Cells, reach: int) -> Cells:
    """The lower left cell of every free box of `size` within `reach` cells of `point`."""
    low = np.maximum(point.astype(int) - size - reach, 0)
    high = point.astype(int) + size + reach
    window = grid[low[0] : high[0], low[1] : high[1]]
    # A summed-area table adds up the cells under every possible box at once.
    sums = np.zeros((window.shape[0] + 1, window.shape[1] + 1), np.int32)
    sums[1:, 1:] = window.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    width, height = size
    strips = sums[width:] - sums[:-width]
    return np.asarray(np.argwhere(strips[:, height:] == strips[:, :-height]) + low)


def _best_box(
    grid: NDArray[np.uint8], point: Pairs, size: Cells, corners: Cells
) -> tuple[Cells, Cells]:
    """One of `corners`, and the cells on the line from `point` to its box."""
    edges = np.clip(point, corners + 0.5, corners + size - 0.5)
    # Of the boxes that touch the point, one centred above or below it is the easiest to read.
    to_edge = np.hypot(*(edges - point).T)
    to_centre = np.hypot(*(corners + size / 2 - point).T)
    costs = to_edge + 0.1 * to_centre
    near = np.argsort(costs, kind="stable")[:_SHORTLIST]
    lines = (point + _STEPS * (edges[near] - point)).astype(int)
    crosses = (grid[lines[..., 0], lines[..., 1]] == _LABEL).any(axis=0)
    best = (costs[near] + _CROSSING_COST * crosses).argmin()
    return corners[near[best]], lines[:, best]
