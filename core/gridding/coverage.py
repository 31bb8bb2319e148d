"""The ground that a survey has sampled: a disc around each sample, as wide as the gaps in its part of the survey."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

REACH_IN_SPACINGS = 1.5
VOTERS = 9  # the nearest samples, whose median spacing a sample takes
MOST_TRIANGULATED = 20_000

Ground = Callable[[np.ndarray], Sequence[np.ndarray]]  # from map coordinates to axes in metres


@dataclass(frozen=True)
class SampledGround:
    """A union of discs.

    Each centre is lifted into one more dimension, by √(R² − r²) for a radius r and the longest radius R. A place then
    lies in some disc exactly when a lifted centre is within R of it, which one search of a k-d tree tells.
    """

    tree: Any
    radii: np.ndarray
    longest: float

    @classmethod
    def of(cls, centres: np.ndarray, radii: np.ndarray) -> SampledGround:
        from scipy.spatial import cKDTree

        longest = float(radii.max())
        return cls(cKDTree(np.column_stack([centres, np.sqrt(longest**2 - radii**2)])), radii, longest)

    def holds(self, places: np.ndarray) -> np.ndarray:
        return np.isfinite(self._nearest(places, self.longest)[0])

    def around(self, places: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """Whether any ground within `radius` of each place may be covered, and whether all of it surely is."""
        distances, discs = self._nearest(places, self.longest + radius)
        touched = np.isfinite(distances)
        discs = np.where(touched, discs, 0)
        to_centre = np.linalg.norm(places - self.tree.data[discs, :-1], axis=1)
        return touched, to_centre + radius < self.radii[discs]

    def _nearest(self, places: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
        return self.tree.query(np.column_stack([places, np.zeros(len(places))]), distance_upper_bound=limit)


def sampled_ground(xy: np.ndarray, ground: Ground, least: float) -> SampledGround | None:
    """Discs of 1.5 times the local spacing, and of `least` metres at least. None if the samples lie in one line."""
    from scipy.spatial import Delaunay

    kept, square = _thinned(np.column_stack(ground(xy)), least)
    positions = np.column_stack(ground(xy[kept]))
    try:
        triangles = Delaunay(xy[kept] - np.median(xy[kept], axis=0)).simplices
    except RuntimeError:  # Qhull's error, which scipy 1.5 does not export
        return None
    radii = REACH_IN_SPACINGS * _local_spacings(positions, triangles)
    return SampledGround.of(positions, np.maximum(radii, max(least, 2 * square)))


def _local_spacings(positions: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """At each sample, the median of the longest sides of its Delaunay triangles.

    On a survey along lines or down holes, that is the gap between them and not the step along them.
    """
    from scipy.spatial import cKDTree

    corners = positions[triangles]
    longest_sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    spacings = _medians(triangles.ravel(), np.repeat(longest_sides, 3), len(positions))
    # Stray samples and those on the rim have triangles that span unsampled ground. Their neighbours outvote them.
    distances, voters = cKDTree(positions).query(positions, min(VOTERS, len(positions)))
    voted = np.median(spacings[voters], axis=1)
    # Infill would outvote a regional sample beside it, which its own distance from its third neighbour prevents.
    isolation = np.sqrt(2) * distances[:, :4].max(axis=1)
    return np.clip(isolation, voted, voted.max())


def _medians(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The lower median of each group's values, or 0 if it has none."""
    sizes = np.bincount(groups, minlength=count)
    middles = np.cumsum(sizes) - sizes + (sizes - 1) // 2
    return np.where(sizes > 0, values[np.lexsort((values, groups))][middles], 0)


def _thinned(positions: np.ndarray, side: float) -> tuple[np.ndarray, float]:
    """Few enough samples to triangulate quickly, one to a square, and the squares' side (0 if all are kept)."""
    kept = np.arange(len(positions))
    if len(kept) <= MOST_TRIANGULATED:
        return kept, 0.0
    while True:
        squares = np.floor(positions[kept] / side)
        order = np.lexsort(squares.T)
        kept = kept[order[np.append(True, np.diff(squares[order], axis=0).any(axis=1))]]
        if len(kept) <= MOST_TRIANGULATED:
            return kept, side
        side *= max((len(kept) / MOST_TRIANGULATED) ** 0.5, 1.2)
