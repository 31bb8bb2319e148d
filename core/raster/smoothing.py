"""Gaussian means over the cells with data, sized in metres, in a time that doesn't grow with the size."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .align import Reader
from .grid import Grid, Window
from .job import Job
from .library import release_cache

REACH = 4  # standard deviations
BLOCKS_PER_DEVIATION = 6  # at least, where cells are pooled
LARGEST_BLOCK = 512  # cells along a side
READ_AT_ONCE = 256, 2048  # cells
WIDEST_HALO = 128  # cells; beyond it, pooling everything once costs less than reading every tile's surroundings
MOST_HELD = 1 << 21  # blocks


def gaussian_smoother(job: Job, reader: Reader, grid: Grid, sigma: float) -> Smoother:
    """`sigma` is in metres. From 12 cells, blocks of up to a sixth of it are pooled first."""
    heights, widths = grid.cell_metres
    sigmas = sigma / heights, sigma / np.maximum(widths, widths.max() / 20)  # finite at the poles
    side = int(np.clip(min(cells.min() for cells in sigmas) // BLOCKS_PER_DEVIATION, 1, LARGEST_BLOCK))
    blocks = Blocks(reader, grid.whole, side)
    if side > 1 and REACH * sigmas[0].max() > WIDEST_HALO and math.prod(blocks.whole.shape) <= MOST_HELD:
        blocks = blocks.held(job)
    return Smoother(blocks, *(cells[::side] / side for cells in sigmas))


@dataclass(frozen=True)
class Blocks:
    """The sum of the values, and their number, in square blocks of cells. Windows count blocks."""

    reader: Reader
    cells: Window
    side: int
    totals: np.ndarray | None = None  # of the whole grid, once held

    @property
    def whole(self) -> Window:
        return Window(0, 0, -(-self.cells.height // self.side), -(-self.cells.width // self.side))

    def read(self, window: Window) -> np.ndarray:
        result = np.zeros((2, *window.shape))
        for part in self._parts(window):
            values = self._pool(part) if self.totals is None else self.totals[(..., *part.within(self.whole))]
            result[(..., *part.within(window))] = values
        return result

    def held(self, job: Job) -> Blocks:
        totals, parts = np.zeros((2, *self.whole.shape)), self._parts(self.whole)
        for part, values in zip(parts, job.map(self._pool, parts)):
            totals[(..., *part.within(self.whole))] = values
        return replace(self, totals=totals)

    def _parts(self, window: Window) -> list[Window]:
        on_grid = window.overlap(self.whole)
        shape = [max(size // self.side, 1) for size in READ_AT_ONCE]
        return [part for fixed in window.split(*shape) if on_grid and (part := fixed.overlap(on_grid))]

    def _pool(self, window: Window) -> np.ndarray:
        cells = self.reader.read(Window(*(self.side * size for size in window)))
        release_cache()
        present = cells.present()
        values = cells.values if cells.missing is None else np.where(present, cells.values, 0)
        if self.side == 1:
            return np.array([values, present], float)
        rows = [part.reshape(window.height, self.side, -1).sum(axis=1, dtype=float) for part in (values, present)]
        return np.reshape(rows, (2, *window.shape, self.side)).sum(axis=3)


@dataclass(frozen=True)
class Smoother:
    blocks: Blocks
    down: np.ndarray  # σ in blocks, for each row of them
    across: np.ndarray

    def means(self, window: Window) -> np.ndarray:
        """In each cell; interpolated between the centres of blocks."""
        side = self.blocks.side
        if side == 1:
            return self._block_means(window)
        rows, columns = (
            (np.arange(first, first + size) + 0.5) / side - 0.5 for first, size in zip(window[:2], window.shape)
        )
        top, left = math.floor(rows[0]), math.floor(columns[0])
        around = Window(top, left, math.floor(rows[-1]) + 2 - top, math.floor(columns[-1]) + 2 - left)
        return _between(_between(self._block_means(around).T, columns, left).T, rows, top)

    def _block_means(self, window: Window) -> np.ndarray:
        rows = np.arange(window.row, window.row + window.height)
        down, across = (
            _gaussians(sigmas, rows, size) for sigmas, size in zip((self.down, self.across), self.blocks.whole.shape)
        )
        sums, counts = self.blocks.read(window.grown(down.shape[1] // 2, across.shape[1] // 2))
        sums = _convolved(sums, down, across)
        if counts.min() == counts.max():
            counts = counts[:, : across.shape[1] + 1]  # no gaps, so every column would come out the same
            return sums / np.maximum(_convolved(counts, down, across)[:, :1], 1e-300)
        return sums / np.maximum(_convolved(counts, down, across), 1e-300)


def _gaussians(sigmas: np.ndarray, rows: np.ndarray, longest: int) -> np.ndarray:
    """One kernel per row, since cells narrow towards the poles of a geographic grid."""
    reach = min(math.ceil(REACH * sigmas.max()), longest)
    return np.exp(-((np.arange(-reach, reach + 1) / sigmas.take(rows, mode="clip")[:, None]) ** 2) / 2)


def _convolved(values: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Without the halo. Unlike BLAS or an FFT, einsum rounds alike in every tile."""
    values = np.einsum("rck,rk->rc", sliding_window_view(values, down.shape[1], axis=0), down)
    return np.einsum("rck,rk->rc", sliding_window_view(values, across.shape[1], axis=1), across)


def _between(values: np.ndarray, positions: np.ndarray, first: int) -> np.ndarray:
    """Linear interpolation between rows that are numbered from `first`."""
    below = np.floor(positions).astype(np.intp)
    return values[below - first] + np.diff(values, axis=0)[below - first] * (positions - below)[:, None]
