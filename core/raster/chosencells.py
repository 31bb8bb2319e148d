"""The cells of a raster that have chosen values, as features to measure to."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Callable

import numpy as np

from ..counting.cells import Cells
from .align import FINER, Reader, Shifted, Warped, align
from .band import Band
from .grid import MAX_CELLS, Grid, Window
from .job import Job

Choice = Callable[[np.ndarray], np.ndarray]  # from values to whether each is chosen
PATCH = (512, 512)


@dataclass(frozen=True)
class _AnyChosen(Warped):
    """1 in a cell if any of the finer cells within it is chosen, so that a thin dyke is not outvoted."""

    choice: Choice

    def source_values(self, part: Window) -> np.ndarray:
        return _chosen(self.choice, self.band.read(part)).astype(np.float32)


def _chosen(choice: Choice, cells: Cells) -> np.ndarray:
    return choice(cells.values) & cells.present()


@dataclass(frozen=True)
class ChosenCells:
    """On a grid's lattice, but also around the grid as far as the raster goes and could matter."""

    reader: Reader
    choice: Choice
    lattice: Grid
    corner: tuple[int, int]  # the row and column, on the lattice, of the grid's first cell

    @classmethod
    def of(cls, band: Band, choice: Choice, grid: Grid) -> ChosenCells:
        lattice = _widened(grid, band)
        rows, columns = (grid.top - lattice.top) / -grid.cell_height, (grid.left - lattice.left) / grid.cell_width
        reader = align(band, lattice, categorical=True)
        if not isinstance(reader, Shifted):
            method = "max" if reader.finer >= FINER else "nearest"
            reader, choice = _AnyChosen(band, lattice, method, reader.finer, choice), partial(np.less, 0)
        return cls(reader, choice, lattice, (round(rows), round(columns)))

    @property
    def block(self) -> tuple[int, int]:
        return self.reader.block

    def inside(self, window: Window) -> np.ndarray:
        """For a window of the grid, which may lie beyond it."""
        moved = window._replace(row=window.row + self.corner[0], column=window.column + self.corner[1])
        return _chosen(self.choice, self.reader.read(moved))

    def silhouettes(self, job: Job) -> np.ndarray:
        """One pass. Rows and columns of the first and last chosen cell in each row and column of each patch.

        From outside a patch, the nearest of its chosen cells is one of those.
        """
        patches = [
            patch._replace(row=patch.row - self.corner[0], column=patch.column - self.corner[1])
            for patch in self.lattice.tiles(*PATCH)
        ]
        return np.concatenate(list(job.map(self._silhouette, patches)))

    def _silhouette(self, window: Window) -> np.ndarray:
        inside = self.inside(window)
        return np.unique(np.vstack([_row_ends(inside), _row_ends(inside.T)[:, ::-1]]), axis=0) + window[:2]

    def rim(self, window: Window) -> tuple[Window, np.ndarray]:
        """The patches that the window touches, and the rows and columns of their chosen cells that border others."""
        moved = window._replace(row=window.row + self.corner[0], column=window.column + self.corner[1])
        first, *_, last = 2 * list(moved.split(*PATCH))
        height, width = last.row + last.height - first.row, last.column + last.width - first.column
        patches = Window(first.row - self.corner[0], first.column - self.corner[1], height, width)
        inside = np.pad(self.inside(patches), 1)
        surrounded = inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
        return patches, np.argwhere(inside[1:-1, 1:-1] & ~surrounded) + patches[:2]


def _row_ends(inside: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(inside.any(axis=1))
    first, last = inside[rows].argmax(axis=1), inside.shape[1] - 1 - inside[rows, ::-1].argmax(axis=1)
    return np.column_stack([np.append(rows, rows), np.append(first, last)])


def _widened(grid: Grid, band: Band) -> Grid:
    """By its diagonal at most, since nothing further can be nearer than a cell on the grid."""
    left, bottom, right, top = grid.bounds()
    diagonal = math.hypot(right - left, top - bottom) if 16 * grid.width * grid.height < MAX_CELLS else 0
    west, south, east, north = grid.beside(band.grid.bounds_in(grid.crs) or grid.bounds())
    beyond = np.clip([left - west, bottom - south, east - right, north - top], 0, diagonal).tolist()
    return grid.covering((left - beyond[0], bottom - beyond[1], right + beyond[2], top + beyond[3]))
