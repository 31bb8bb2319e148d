"""The spacing and alignment of deposits."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .blocks import flat

MOST_PAIRS = 1_000_000
SECTOR = 10  # degrees
NEAR_SHARE = 0.1  # of the pairs


class Pattern(NamedTuple):
    """Lengths are in metres. Deposits at the very same place count as one."""

    spacing: np.ndarray  # per place, the straight distance to the nearest other
    place: np.ndarray  # per deposit, the index of its place
    offsets: np.ndarray  # Fry's (1979) points: east and north from one place to another

    def turned(self, degrees: float) -> Pattern:
        """With every strike that much further clockwise."""
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return self._replace(offsets=self.offsets @ np.array([[cos, -sin], [sin, cos]]))

    def cell_size(self, share: float = 1.0) -> float:
        """The largest square cell in which that share of the places is sure to lie alone, however the grid is laid.

        Its diagonal is the distance to the nearest neighbour.
        """
        return float(np.sort(self.spacing)[math.floor((1 - share) * len(self.spacing) + 1e-9)]) / math.sqrt(2)

    @property
    def near_distance(self) -> float:
        """Takes in the closest tenth of the pairs, which the outline of the district hardly affects."""
        return float(np.quantile(np.hypot(*self.offsets.T), NEAR_SHARE))

    def rose(self, within: float = math.inf) -> np.ndarray:
        """The share of the pairs that strike within each sector, the first centred on north."""
        east, north = self.offsets[np.hypot(*self.offsets.T) <= within].T
        sectors = np.floor(np.degrees(np.arctan2(east, north)) / SECTOR + 0.5).astype(int) % (180 // SECTOR)
        return np.bincount(sectors, minlength=180 // SECTOR) / max(len(sectors), 1)

    def trend(self, within: float = math.inf) -> float:
        """The commonest strike, in degrees clockwise from north."""
        return float(self.rose(within).argmax() * SECTOR)


def pattern_of(ground: np.ndarray) -> Pattern:
    """From rows of positions in metres, in a plane or in space. Beyond a million pairs, the offsets are a sample."""
    from scipy.spatial import cKDTree

    places, place = np.unique(ground, axis=0, return_inverse=True)
    count = len(places)
    if count < 2:
        raise InputError("All the deposits lie at one place, and a pattern needs two. Check the selection and filter.")
    spacing = cKDTree(places).query(places, k=2)[0][:, 1]
    if count * (count - 1) <= MOST_PAIRS:
        first, second = np.nonzero(~np.eye(count, dtype=bool))
    else:
        random = np.random.default_rng(0)
        first = random.integers(count, size=MOST_PAIRS)
        second = (first + random.integers(1, count, MOST_PAIRS)) % count
    on_map = flat(list(places.T))
    return Pattern(spacing, place.ravel(), on_map[second] - on_map[first])
