"""A potential field in two parts, so that a grid of any size can be transformed in little memory.

The long wavelengths come from the whole survey, on blocks of cells. What they leave is local, and is transformed a tile
at a time. A small survey needs no blocks, and leaves nothing.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..geophysics.extension import Plane, filled, tapered
from ..geophysics.potential import FieldFilter
from .grid import Grid, Window
from .job import Job
from .smoothing import Blocks
from .stack import Evidence

MOST_AT_ONCE = 2_500_000  # cells or blocks, padding included
LEAST_PADDING = 40  # blocks
TILE = 512  # cells along a side
HALO_BLOCKS, NARROWEST_HALO, WIDEST_HALO = 16, 64, 256  # the last two in cells
BLUR = 1.2  # the σ, in blocks, of the Gaussian that spreads each block over the cells
MOST_THREADS = 4  # since the working arrays of a tile take up to 50 MB


@dataclass(frozen=True)
class SplitField:
    layer: Evidence
    grid: Grid
    filter: FieldFilter
    side: int  # of a block, in cells
    padded: Window  # the blocks that are held
    plane: Plane  # by block. Everything else is relative to it.
    field: np.ndarray
    parts: dict[str, np.ndarray]

    @classmethod
    def of(cls, job: Job, layer: Evidence, grid: Grid, field_filter: FieldFilter) -> SplitField:
        """One pass."""
        side = block_side(grid)
        blocks = Blocks(layer.reader, grid.whole, side).held(job)
        sums, counts = blocks.read(blocks.whole)
        if not counts.any():
            raise InputError(f"'{layer.name}' has no data. Check its nodata value.")
        means = sums / np.where(counts, counts, np.nan)
        plane, padded = Plane.through_outline(means), _padded(blocks.whole)
        field = np.full(padded.shape, np.nan, np.float32)
        field[blocks.whole.within(padded)] = means - plane.at(*map(np.arange, means.shape))
        field = tapered(filled(field, int(math.log2(min(padded.shape))) - 3), (-padded.row, -padded.column))
        job.check()
        if side > 1:
            field = _sharpened(field)
        rows = (padded.row + np.arange(padded.height)) * side + side // 2
        heights, widths = _sizes(grid, rows)
        parts = field_filter.parts(field, heights, widths, side)
        return cls(layer, grid, field_filter, side, padded, plane, field, parts)

    def transformed(self, window: Window) -> list[np.ndarray]:
        """One band for each of the filter's transforms."""
        if self.side == 1:
            parts = {part: values[window.within(self.padded)] for part, values in self.parts.items()}
            missing = ~self.layer.reader.read(window).present()
        else:
            parts, missing = self._with_short_wavelengths(window)
        parts = {part: values + self._part_of_plane(part, window) for part, values in parts.items()}
        return [np.where(missing, np.nan, values) for values in self.filter.results(parts)]

    def _with_short_wavelengths(self, window: Window) -> tuple[dict[str, np.ndarray], np.ndarray]:
        halo = min(max(NARROWEST_HALO * round(HALO_BLOCKS * self.side / NARROWEST_HALO), NARROWEST_HALO), WIDEST_HALO)
        around = window._replace(height=TILE, width=TILE).grown(halo, halo)
        rest = (self.layer.reader.read(around).floats(float) - self._plane(around)).astype(np.float32)
        missing = np.isnan(rest[window.within(around)])
        if missing.all():
            return dict.fromkeys(self.parts, np.zeros(window.shape, np.float32)), missing
        rest -= self._on_cells(self.field, around)
        rest = tapered(filled(rest, int(math.log2(self.side))), (halo // 2, halo // 2))
        heights, widths = _sizes(self.grid, around.row + np.arange(around.height))
        short = self.filter.parts(rest, heights, widths)
        inner = window.within(around)
        return {part: self._on_cells(self.parts[part], window) + short[part][inner] for part in short}, missing

    def _in_blocks(self, first: int, size: int) -> np.ndarray:
        """Where the centres of those rows or columns of cells lie."""
        return (np.arange(first, first + size) + 0.5) / self.side - 0.5

    def _plane(self, window: Window) -> np.ndarray:
        return self.plane.at(self._in_blocks(window.row, window.height), self._in_blocks(window.column, window.width))

    def _part_of_plane(self, part: str, window: Window) -> np.ndarray:
        """A plane has no sources: it has no vertical derivative, and is the same at any height or latitude."""
        if part in ("pole", "upward"):
            return self._plane(window).astype(np.float32)
        heights, widths = _sizes(self.grid, window.row + np.arange(window.height))
        slopes = {"east": self.plane.per_column / widths, "north": -self.plane.per_row / heights, "down": 0 * widths}
        return (slopes[part] / self.side).astype(np.float32)[:, None]

    def _on_cells(self, blocks: np.ndarray, window: Window) -> np.ndarray:
        """Any blur will do, since it is the same before and after a transform, and the tiles make up the rest."""
        rows, down = _gaussian(self._in_blocks(window.row, window.height) - self.padded.row)
        columns, across = _gaussian(self._in_blocks(window.column, window.width) - self.padded.column)
        return down @ blocks.take(rows, 0, mode="clip").take(columns, 1, mode="clip") @ across.T


def block_side(grid: Grid) -> int:
    """In cells: 1 if the grid can be transformed whole."""

    def blocks(side: int) -> int:
        return math.prod(_padded(Window(0, 0, -(-grid.height // side), -(-grid.width // side))).shape)

    return next(side for side in itertools.count(1) if blocks(side) <= MOST_AT_ONCE)


def _padded(blocks: Window) -> Window:
    """By a quarter on every side, and on to a size that is quick to transform."""
    from scipy.fft import next_fast_len

    rows, columns = (max(size // 4, LEAST_PADDING) for size in blocks.shape)
    grown = blocks.grown(rows, columns)
    return grown._replace(height=next_fast_len(grown.height, True), width=next_fast_len(grown.width, True))


def _sizes(grid: Grid, rows: np.ndarray) -> list[np.ndarray]:
    return [sizes.take(rows, mode="clip") for sizes in grid.cell_metres]


def _sharpened(blocks: np.ndarray) -> np.ndarray:
    """Undoes the blur for long waves, so that none of them is left to the tiles."""
    from scipy import ndimage

    variance = BLUR**2 + 1 / 12  # the second is a block's own
    return blocks - variance / 2 * ndimage.laplace(blocks, mode="wrap")


def _gaussian(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The blocks within reach of those positions, and the weight of each at each position."""
    near = np.arange(math.floor(positions[0] - 6 * BLUR), math.ceil(positions[-1] + 6 * BLUR) + 1)
    deviations = np.minimum(np.abs(positions[:, None] - near) / BLUR, 7)  # smaller weights only slow the processor
    return near, (np.exp(-(deviations**2) / 2) / (BLUR * math.sqrt(2 * math.pi))).astype(np.float32)
