"""Inverse-distance weighting of the nearest samples, for square blocks of cells at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.nearest import Locate

PAIRS_AT_ONCE = 1 << 16
ON_SAMPLE = 1e-12  # m²; a cell centre this near takes the sample's value


@dataclass(frozen=True)
class InverseDistance:
    """Σ value / dᵖ ÷ Σ 1 / dᵖ over the `neighbours` nearest samples within `reach`, or NaN if there is none.

    Samples that tie for the last place all count, so their order doesn't matter.
    """

    tree: Any  # of the samples' positions in metres
    values: np.ndarray  # `blocks` also takes a column for each of several elements, which then share the weights
    reach: float
    power: float
    neighbours: int

    @classmethod
    def of(
        cls, positions: np.ndarray, values: np.ndarray, reach: float, power: float, neighbours: int
    ) -> InverseDistance:
        from scipy.spatial import cKDTree

        return cls(cKDTree(positions), values, reach, power, min(neighbours, len(values)))

    def left_out(self, samples: np.ndarray) -> np.ndarray:
        """The estimate at each of those samples from the others, however far they are."""
        distances, nearest = self.tree.query(self.tree.data[samples], min(self.neighbours + 1, self.tree.n))
        return np.average(self.values[nearest[:, 1:]], axis=1, weights=distances[:, 1:] ** -self.power)

    def blocks(self, locate: Locate, rows: np.ndarray, columns: np.ndarray, diagonal: float, side: int) -> np.ndarray:
        """The cells of the blocks with those corners, by block, row, column and element.

        `diagonal` is at least that of the largest cell. A block needs only the samples that could be among the nearest
        somewhere in it, and is quartered if that leaves many.
        """
        radius = diagonal * (side - 1) / 2
        centres = np.column_stack(locate(rows + (side - 1) / 2, columns + (side - 1) / 2))
        last = self.tree.query(centres, [self.neighbours], distance_upper_bound=self.reach + radius)[0][:, 0]
        farthest = np.minimum(last + 2 * radius, self.reach + radius) * (1 + 1e-9)
        counts = self.tree.query_ball_point(centres, farthest, return_length=True)
        elements = self.values[0].size
        result = np.full((len(rows), side, side, elements), np.nan)
        crowded = (counts > self.neighbours * 2 + 2000 // side**2) & (side > 1)
        if crowded.any():
            half, down, right = side // 2, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
            corners = (rows[crowded, None] + half * down).ravel(), (columns[crowded, None] + half * right).ravel()
            quarters = self.blocks(locate, *corners, diagonal, half).reshape(-1, 2, 2, half, half, elements)
            result[crowded] = quarters.swapaxes(2, 3).reshape(-1, side, side, elements)
        within = np.arange(side)
        for count in np.unique(counts[~crowded & (counts > 0)]).tolist():
            alike = np.flatnonzero(~crowded & (counts == count))
            nearest = self.tree.query(centres[alike], count)[1].reshape(-1, count)
            at_once = max(PAIRS_AT_ONCE // (count * side**2), 1)
            for first in range(0, len(alike), at_once):
                part = alike[first : first + at_once]
                cells = locate(rows[part, None, None] + within[:, None], columns[part, None, None] + within)
                result[part] = self._means(cells, nearest[first : first + at_once])
        return result

    def _means(self, cells: Sequence[np.ndarray], samples: np.ndarray) -> np.ndarray:
        """Axes are block, row, column, and sample or element."""
        positions = self.tree.data[samples].transpose(2, 0, 1)[:, :, None, None]
        first, *others = ((axis[..., None] - position) ** 2 for axis, position in zip(cells, positions))
        squares = sum(others, first + ON_SAMPLE)
        limit = self.reach**2 + ON_SAMPLE
        if samples.shape[1] > self.neighbours:
            limit = np.minimum(np.sort(squares)[..., self.neighbours - 1, None], limit)
        weights = np.divide(squares <= limit, squares if self.power == 2 else squares ** (self.power / 2), out=squares)
        terms = np.dstack([self.values[samples], np.ones(samples.shape)])
        totals = weights.reshape(len(samples), -1, samples.shape[1]) @ terms
        with np.errstate(invalid="ignore"):
            return (totals[..., :-1] / totals[..., -1:]).reshape(*weights.shape[:3], -1)
