"""Square blocks of ground. Deposits cluster, so blocks and not deposits are held out or resampled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SHRINK, STEPS = 0.9, 150  # down to a ten-millionth of the deposits' extent


class Blocks(NamedTuple):
    corner: np.ndarray
    side: float

    @classmethod
    def holding(cls, places: np.ndarray, count: int, shift: np.ndarray | float = 0.0) -> Blocks:
        """The largest blocks of which `count` hold one of the places, or one for each if there are fewer places.

        `shift` moves their corner, as a share of their side.
        """
        distinct = np.unique(places[:, 0] + 1j * places[:, 1])
        places = np.column_stack([distinct.real, distinct.imag])
        corner, extent = places.min(axis=0), float(np.ptp(places, axis=0).max()) or 1.0
        for side in (1.001 * extent * SHRINK ** np.arange(STEPS)).tolist():
            blocks = cls(corner - shift * side, side)
            if len(np.unique(blocks.of(places))) >= min(count, len(places)):
                break
        return blocks

    def of(self, places: np.ndarray) -> np.ndarray:
        """A number for each place's block."""
        across, up = np.floor((places - self.corner) / self.side).astype(np.int64).T
        return (across << 32) + up


def flat(ground: Sequence[np.ndarray]) -> np.ndarray:
    """Rows of east and north in metres. Positions in space are projected onto the plane at their centre."""
    places = np.column_stack(ground)
    if len(ground) == 2:
        return places
    x, y, z = places.mean(axis=0)
    longitude, latitude = math.atan2(y, x), math.atan2(z, math.hypot(x, y))
    east = [-math.sin(longitude), math.cos(longitude), 0]
    north = [-math.sin(latitude) * east[1], math.sin(latitude) * east[0], math.cos(latitude)]
    return np.column_stack([(places * axis).sum(axis=1) for axis in (east, north)])
