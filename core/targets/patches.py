"""Patches of cells that touch at an edge or a corner, and their statistics, which add up across tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

RANKINGS = ("peak", "mean", "area")


class Listing(NamedTuple):
    """Which patches are targets, and in what order."""

    min_km2: float = 0.0
    rank_by: str = RANKINGS[0]
    most: int = 10_000


def connect(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Labels from 0 up for `count` things, the same for those that a chain of the pairs links."""
    root = np.arange(count)
    while len(first):
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(higher := root[root], root):
            root = higher
        apart = root[first] != root[second]
        first, second = root[first[apart]], root[second[apart]]
    return (np.cumsum(root == np.arange(count)) - 1)[root]


def label_cells(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The patch of each cell. The cells must be in the grid's order."""
    stride = int(columns.max(initial=0)) + 3  # a gap, so that no run of cells goes on into the next row
    cells = rows * stride + columns
    begins = np.diff(cells, prepend=-2) != 1
    start, end = cells[begins], cells[np.roll(begins, -1)]
    first_below = np.searchsorted(end, start + stride - 1)
    touching = np.searchsorted(start, end + stride + 1, "right") - first_below
    upper = np.repeat(np.arange(len(start)), touching)
    lower = np.arange(len(upper)) + np.repeat(first_below + touching - np.cumsum(touching), touching)
    return connect(len(start), upper, lower)[np.cumsum(begins) - 1]


def least_of_each(labels: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """For each label in turn, the index of its member with the least first key, and then the least second."""
    order = np.lexsort((*keys[::-1], labels))
    return order[np.diff(labels[order], prepend=-1) != 0]


class Patches(NamedTuple):
    first: np.ndarray  # cell, counted along the grid's rows
    area: np.ndarray  # in raster cells
    total: np.ndarray  # of score × area
    peak: np.ndarray
    summit_cells: np.ndarray  # those that share the peak score
    summit_total: np.ndarray  # of their row + column·i

    @classmethod
    def join(cls, parts: Sequence[Patches]) -> Patches:
        return cls(*map(np.concatenate, zip(*parts)))

    def take(self, index: Any) -> Patches:
        return Patches(*(values[index] for values in self))

    def merged(self, labels: np.ndarray) -> Patches:
        order = np.argsort(labels, kind="stable")
        parts, starts = self.take(order), np.flatnonzero(np.diff(labels[order], prepend=-1))
        peak = np.maximum.reduceat(parts.peak, starts)
        is_summit = parts.peak == peak[labels[order]]
        area, total, summit_cells, summit_total = (
            np.add.reduceat(values, starts)
            for values in (parts.area, parts.total, parts.summit_cells * is_summit, parts.summit_total * is_summit)
        )
        return Patches(np.minimum.reduceat(parts.first, starts), area, total, peak, summit_cells, summit_total)

    def ranked(self, listing: Listing) -> Patches:
        """Ties go to the higher peak, and then to the larger patch."""
        mean = (self.total / self.area).astype(np.float32)  # so that the order of summing breaks no tie
        merit = {"peak": self.peak, "mean": mean, "area": self.area}[listing.rank_by]
        return self.take(np.lexsort((self.first, -self.area, -self.peak, -merit))[: listing.most])
