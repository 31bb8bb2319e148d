"""Which polygon holds a place: the last one whose edges a level ray from the place crosses an odd number of times."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .segments import ranges

POINTS_AT_ONCE = 1 << 11
STRETCHES_AT_ONCE = 1 << 18


class Edges(NamedTuple):
    """Of polygons, each from its lesser y to its greater, so that neighbours round their common edge alike."""

    x: np.ndarray
    low: np.ndarray
    high: np.ndarray
    slope: np.ndarray  # of x against y
    polygon: np.ndarray

    @classmethod
    def of(cls, segments: np.ndarray, polygons: np.ndarray) -> Edges:
        x0, y0, x1, y1 = segments.T
        rises = y0 < y1
        run, rise = x1 - x0, y1 - y0
        slope = np.divide(run, rise, out=run, where=rise != 0)  # a level edge is never crossed
        return cls(np.asarray(np.where(rises, x0, x1)), np.minimum(y0, y1), np.maximum(y0, y1), slope, polygons)

    def crossings(self, levels: np.ndarray, wanted: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """The polygon, the level's index and x wherever an edge of a wanted polygon crosses one of rising levels."""
        near = np.flatnonzero((self.low <= levels[-1]) & (self.high > levels[0]))
        if wanted is not None:
            near = near[wanted[self.polygon[near]]]
        which, level = ranges(np.searchsorted(levels, self.low[near]), np.searchsorted(levels, self.high[near]))
        edge = near[which]
        return self.polygon[edge], level, self.x[edge] + (levels[level] - self.low[edge]) * self.slope[edge]

    def polygons_at(self, points: np.ndarray) -> np.ndarray:
        """−1 for a point in none."""
        result, order = np.full(len(points), -1), np.argsort(points[:, 1])
        for first in range(0, len(points), POINTS_AT_ONCE):
            batch = order[first : first + POINTS_AT_ONCE]
            polygon, point, x = self.crossings(points[batch, 1])
            passed = x < points[batch, 0][point]
            pairs, counts = np.unique(polygon[passed] * POINTS_AT_ONCE + point[passed], return_counts=True)
            polygon, point = np.divmod(pairs[counts % 2 == 1], POINTS_AT_ONCE)
            np.maximum.at(result, batch[point], polygon)
        return result


def topmost(layers: np.ndarray, starts: np.ndarray, stops: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Lay spans on a line of that size, in order. For each stretch, the layer on top or −1, and its length."""
    breaks, positions = np.unique(np.concatenate([starts, stops, [0, size]]), return_inverse=True)
    first, last = positions[:-2].reshape(2, -1)
    top = np.full(len(breaks) - 1, -1)
    batches = np.flatnonzero(np.diff(np.cumsum(last - first) // STRETCHES_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(layers)), batches):
        span, stretch = ranges(first[batch], last[batch])
        top[stretch] = layers[batch][span]  # where an index repeats, numpy keeps the last value
    return top, np.diff(breaks)
