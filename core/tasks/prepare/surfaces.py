"""Filling a tile of the grid from each element's samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...gridding.coverage import SampledGround
from ...gridding.inverse_distance import InverseDistance
from ...gridding.kriging import OrdinaryKriging
from ...raster.areas import Mask
from ...raster.grid import Grid, Window

BLOCK = 16  # cells along a side


class Surface(NamedTuple):
    estimator: InverseDistance | OrdinaryKriging
    sampled: SampledGround | None  # None where the estimator's own reach is the only limit
    bands: Sequence[int]  # those that it fills


def sharing_weights(surfaces: Sequence[Surface]) -> list[Surface]:
    """Inverse distance weighs by place alone, so elements that were assayed at the same places make one surface."""
    by_places: dict[bytes, list[Surface]] = {}
    for surface in surfaces:
        by_places.setdefault(surface.estimator.tree.data.tobytes(), []).append(surface)
    shared = []
    for alike in by_places.values():
        values = np.column_stack([surface.estimator.values for surface in alike])
        bands = [band for surface in alike for band in surface.bands]
        shared.append(Surface(replace(alike[0].estimator, values=values), alike[0].sampled, bands))
    return shared


class Gridder(NamedTuple):
    grid: Grid
    mask: Mask
    surfaces: Sequence[Surface]
    log: bool
    with_deviations: bool

    def tile(self, window: Window) -> tuple[list[np.ndarray], None]:
        """For `write_pass`: the estimates' bands, and those of their standard deviations if wanted."""
        inside = self.mask.inside(window)
        bands = sum(len(surface.bands) for surface in self.surfaces)
        results = np.full((1 + self.with_deviations, bands, *window.shape), np.nan, np.float32)
        for surface in self.surfaces if inside.any() else ():
            estimates, *deviations = self._in_blocks(surface, window)
            results[:, surface.bands] = [np.exp(estimates) if self.log else estimates, *deviations]
        np.copyto(results, np.nan, where=~inside)
        return list(results), None

    def _in_blocks(self, surface: Surface, window: Window) -> np.ndarray:
        """Blocks are anchored to the grid, so that their sums are the same in any tiling."""
        tops = np.arange(window.row // BLOCK * BLOCK, window.row + window.height, BLOCK)
        lefts = np.arange(window.column // BLOCK * BLOCK, window.column + window.width, BLOCK)
        blocks = self._estimated(surface, np.repeat(tops, len(lefts)), np.tile(lefts, len(tops)))
        whole = Window(int(tops[0]), int(lefts[0]), len(tops) * BLOCK, len(lefts) * BLOCK)
        values = blocks.reshape(-1, len(tops), len(lefts), BLOCK, BLOCK).swapaxes(2, 3)
        rows, columns = window.within(whole)
        return values.reshape(*blocks.shape[:2], *whole.shape)[..., rows, columns]

    def _estimated(self, surface: Surface, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The blocks with those corners. Axes are result, band, block, row and column."""
        diagonal = math.hypot(*(float(sizes.max()) for sizes in self.grid.cell_metres))
        covered = self._covered(surface.sampled, rows, columns, diagonal)
        wanted = covered.any(axis=(1, 2))
        blocks = np.full((1 + self.with_deviations, len(surface.bands), *covered.shape), np.nan)
        if not wanted.any():
            return blocks
        if isinstance(surface.estimator, OrdinaryKriging):
            cells = self._cells(rows, columns)[covered]
            blocks[:, 0, covered] = surface.estimator.estimate(cells)[: len(blocks)]
        else:
            locate = self.grid.ground_of_cells
            means = surface.estimator.blocks(locate, rows[wanted], columns[wanted], diagonal, BLOCK)
            blocks[0][:, wanted] = np.moveaxis(means, -1, 0)
            np.copyto(blocks, np.nan, where=~covered)
        return blocks

    def _covered(
        self, sampled: SampledGround | None, rows: np.ndarray, columns: np.ndarray, diagonal: float
    ) -> np.ndarray:
        """Which cells some sample reaches. Only the blocks on the rim are searched cell by cell."""
        covered = np.ones((len(rows), BLOCK, BLOCK), bool)
        if sampled:
            middle = (BLOCK - 1) / 2
            centres = np.column_stack(self.grid.ground_of_cells(rows + middle, columns + middle))
            touched, filled = sampled.around(centres, middle * diagonal)
            covered[~touched] = False
            rim = touched & ~filled
            cells = self._cells(rows[rim], columns[rim])
            covered[rim] = sampled.holds(cells.reshape(-1, cells.shape[-1])).reshape(-1, BLOCK, BLOCK)
        return covered

    def _cells(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Positions in metres, by block, row, column and axis."""
        within = np.arange(BLOCK)
        axes = self.grid.ground_of_cells(rows[:, None, None] + within[:, None], columns[:, None, None] + within)
        return np.stack(np.broadcast_arrays(*axes), axis=-1)
