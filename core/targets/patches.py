"""Pieces of a map's best ground, with statistics that add up: from cells to blocks, and from blocks to targets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

RANKINGS = ("peak", "mean", "area")


def connect(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Labels from 0 up for `count` things, the same for those that a chain of the pairs links."""
    from scipy.sparse import coo_matrix, csgraph

    links = coo_matrix((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1]


def least_of_each(labels: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """For each label in turn, the index of its member with the least first key, and then the least second."""
    order = np.lexsort((*keys[::-1], labels))
    return order[np.diff(labels[order], prepend=-1) != 0]


class Patches(NamedTuple):
    cells: np.ndarray  # how many
    area: np.ndarray  # in cells of the grid's mean size
    total: np.ndarray  # of score × area
    peak: np.ndarray
    summit: np.ndarray  # a cell with the peak score, counted along the grid's rows

    @classmethod
    def join(cls, parts: Sequence[Patches]) -> Patches:
        return cls(*map(np.concatenate, zip(*parts)))

    def take(self, index: Any) -> Patches:
        return Patches(*(values[index] for values in self))

    def merged(self, labels: np.ndarray) -> Patches:
        """One patch for each label, in their order."""
        order = np.argsort(labels, kind="stable")
        begins = np.diff(labels[order], prepend=-1) != 0
        parts, starts = self.take(order), np.flatnonzero(begins)
        cells, area, total = (np.add.reduceat(values, starts) for values in parts[:3])
        peak = np.maximum.reduceat(parts.peak, starts)
        summits = np.where(parts.peak == peak[np.cumsum(begins) - 1], parts.summit, np.iinfo(np.int64).max)
        return Patches(cells, area, total, peak, np.minimum.reduceat(summits, starts))

    def order(self, rank_by: str) -> np.ndarray:
        """Best first. Ties go to the higher peak, and then to the larger patch."""
        mean = (self.total / self.area).astype(np.float32)  # so that the order of summing breaks no tie
        merit = {"peak": self.peak, "mean": mean, "area": self.area}[rank_by]
        return np.lexsort((self.summit, -self.area, -self.peak, -merit))
