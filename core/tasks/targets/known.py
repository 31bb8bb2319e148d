"""The known deposits, on a map's grid."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...raster.crs import crs_name
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.shapes import Points

CANDIDATES = 4  # the deposit nearest a cell's centre need not be the one nearest its edge


def names_of(points: Points) -> list[str]:
    """A point without a name goes by its row in its layer."""
    rows = range(len(points.xy)) if points.owners is None else points.owners.tolist()
    labels = [""] * len(points.xy) if points.labels is None else points.labels
    return [label or f"{points.name} #{row + 1}" for label, row in zip(labels, rows)]


def place_on_map(job: Job, points: Points, grid: Grid) -> np.ndarray:
    """x and y in the map's CRS, infinite where it has none for them."""
    xy = points.on(grid)
    if not np.any(grid.cells_at(xy)[0] >= 0):
        problem = (
            f"No point of '{points.name}' ({crs_name(points.crs)}) lies on the map ({crs_name(grid.crs)}). "
            "Check its CRS, and that X and Y are not swapped."
        )
        if not np.isfinite(xy).all(axis=1).any():
            raise InputError(problem)
        job.warn(problem)
    return xy


class KnownDeposits:
    def __init__(self, job: Job, deposits: Points, grid: Grid) -> None:
        from scipy.spatial import cKDTree

        xy = place_on_map(job, deposits, grid)
        placed = np.isfinite(xy).all(axis=1)
        self.grid, self.xy = grid, xy[placed]
        self.names = [name for name, kept in zip(names_of(deposits), placed) if kept]
        self.rows, self.columns = grid.cells_at(self.xy)  # −1 beyond the map
        self._tree = cKDTree(np.column_stack(grid.ground(self.xy)))

    def within(self, window: Window) -> np.ndarray:
        rows, columns = self.rows - window.row, self.columns - window.column
        return np.flatnonzero((rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width))

    def metres(self, deposits: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """Over the ground, from each of those deposits to its point."""
        if not len(deposits):
            return np.empty(0)
        straight = np.linalg.norm(np.column_stack(self.grid.ground(xy)) - self._tree.data[deposits], axis=1)
        return self.grid.along_ground(straight)

    def nearest_to_cells(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The deposit nearest each cell's edge, and its distance in metres."""
        grid, count = self.grid, min(CANDIDATES, len(self.xy))
        _, candidates = self._tree.query(np.column_stack(grid.ground_of_cells(rows, columns)), count)
        candidates = candidates.reshape(-1, count)
        centres, half = np.column_stack(grid.centres(rows, columns)), np.array([grid.cell_width, grid.cell_height]) / 2
        metres = np.column_stack(
            [self.metres(each, np.clip(self.xy[each], centres - half, centres + half)) for each in candidates.T]
        )
        best = np.arange(len(rows)), metres.argmin(axis=1)
        return candidates[best], metres[best]
