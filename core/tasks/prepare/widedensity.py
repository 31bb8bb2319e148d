"""Density within a radius of many cells, where clipping every line to every circle would take too long."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...geometry.discs import between_nodes, disc_sums, soft_disc, spread
from ...geometry.segments import middles, piece_counts, subdivide
from ...raster.grid import Grid, Window
from ...raster.job import Job

MOST_REACH = 128  # nodes in a radius; for a longer one, nodes lie several cells apart
BLOCK = 512  # nodes along the side of a piece of work
ALIKE = 0.005  # how much the cells of rows that share one disc may differ in size, off a plane


@dataclass(frozen=True)
class WideDensity:
    """Amounts are gathered at the nodes of a lattice, summed over discs by FFT, and interpolated to the cells."""

    grid: Grid
    radius: float  # metres
    segments: np.ndarray  # in cells
    amounts: np.ndarray  # of each segment

    def tiles(self, job: Job) -> Iterator[tuple[Window, np.ndarray]]:
        """One pass, which gives each tile's amount per square metre."""
        steps = self._steps
        blocks = self.grid.tiles(BLOCK * steps[0], BLOCK * steps[1])
        for block, nodes in zip(blocks, job.map(self._nodes, blocks)):
            for whole_tile in block.split(BLOCK // 2, 2 * BLOCK):
                job.check()
                if tile := whole_tile.overlap(block):
                    rows, columns = (np.arange(part.start, part.stop) for part in tile.within(block))
                    yield tile, between_nodes(between_nodes(nodes, rows / steps[0], 0), columns / steps[1], 1)

    @property
    def _steps(self) -> list[int]:
        """Rows and columns from one node to the next."""
        return [math.ceil(self.radius / float(sizes.mean()) / MOST_REACH) for sizes in self.grid.cell_metres]

    def _nodes(self, block: Window) -> np.ndarray:
        """From the block's first cell to just beyond its last."""
        (row_step, column_step), grid = self._steps, self.grid
        height, width = -(-block.height // row_step) + 1, -(-block.width // column_step) + 1
        rows = np.minimum(block.row + row_step * np.arange(height), grid.height - 1)
        cell_heights, cell_widths = (sizes[rows] for sizes in grid.cell_metres)
        # Off a plane, cells near the rim of a disc may be smaller than those at its centre.
        slack, most_columns = (1, math.inf) if grid.is_planar else (1.3, grid.units.turn / grid.cell_width / 2)
        down = math.ceil(slack * self.radius / cell_heights.min() / row_step) + 1
        across = math.ceil(min(slack * self.radius / cell_widths.min(), most_columns) / column_step) + 1
        corner = np.array([block.column - across * column_step, block.row - down * row_step]) + 0.5
        amounts = self._gathered(corner, (height + 2 * down, width + 2 * across))
        densities = np.zeros((height, width), np.float32)
        if not amounts.any():
            return densities
        kinds = np.round(np.log(cell_widths) / ALIKE)
        for strip in np.split(np.arange(height), np.flatnonzero(np.diff(kinds)) + 1):
            disc = soft_disc(self._distances(rows[strip[len(strip) // 2]], down, across), self.radius)
            densities[strip] = disc_sums(amounts[strip[0] : strip[-1] + 1 + 2 * down], disc)
        return densities / np.float32(math.pi * self.radius**2)

    def _gathered(self, corner: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        steps, ends = self._steps[::-1], self.segments.T
        (left, top), (right, bottom) = corner, corner + np.multiply(shape[::-1], steps)
        near = (np.maximum(ends[0], ends[2]) >= left) & (np.minimum(ends[0], ends[2]) <= right)
        near &= (np.maximum(ends[1], ends[3]) >= top) & (np.minimum(ends[1], ends[3]) <= bottom)
        segments = (self.segments[near] - np.tile(corner, 2)) / np.tile(steps, 2)
        counts = piece_counts(segments, 1)
        return spread(middles(subdivide(segments, 1)), np.repeat(self.amounts[near] / counts, counts), shape)

    def _distances(self, row: int, down: int, across: int) -> np.ndarray:
        """In metres, from a node in that row to those around it."""
        grid, (row_step, column_step) = self.grid, self._steps
        rows, columns = row + row_step * np.arange(-down, down + 1), column_step * np.arange(-across, across + 1)
        if grid.is_planar:
            return np.hypot((rows[:, None] - row) * grid.cell_height, columns * grid.cell_width) * grid.units.metres
        # The disc may reach beyond the grid's rows, so their latitudes are worked out afresh.
        meridian = np.column_stack(grid.centres(rows, np.full(len(rows), grid.width // 2)))
        x, y, z = grid.ground(meridian)
        from_axis, turned = np.hypot(x, y)[:, None], columns * grid.cell_width / grid.units.turn * 2 * np.pi
        in_meridian = (from_axis - from_axis[down]) ** 2 + (z[:, None] - z[down]) ** 2
        return np.sqrt(in_meridian + 4 * from_axis * from_axis[down] * np.sin(turned / 2) ** 2)
