"""A coarse copy of part of a map, for the pictures in reports."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ...raster.align import Reader
from ...raster.grid import Bounds, Grid, Window
from ...raster.job import Job
from ...raster.writing import PREVIEW_SIDE, RasterOutput, Written


def preview(job: Job, reader: Reader, grid: Grid, bounds: Bounds) -> Written:
    """As if the cells within the bounds had been written as a raster of their own."""
    part = grid.covering(bounds)
    row, column = round((grid.top - part.top) / grid.cell_height), round((part.left - grid.left) / grid.cell_width)
    window = Window(row, column, part.height, part.width).overlap(grid.whole) or grid.whole
    stride = math.ceil(max(window.shape) / PREVIEW_SIDE)
    tiles = [shared for tile in job.tiles(grid, [reader]) if (shared := tile.overlap(window))]
    rows: dict[int, list[np.ndarray]] = {tile.row: [] for tile in tiles}
    for tile, values in zip(tiles, job.map(partial(_coarse, reader, window, stride), tiles)):
        rows[tile.row].append(values)
    return Written(RasterOutput("", []), grid.covering(grid.bounds(window)), np.block(list(rows.values())))


def _coarse(reader: Reader, window: Window, stride: int, tile: Window) -> np.ndarray:
    row, column = (window.row - tile.row) % stride, (window.column - tile.column) % stride
    return reader.read(tile).take(np.s_[row::stride, column::stride]).floats()
