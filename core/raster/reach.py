"""What the tools share that look a given distance around each cell."""

from __future__ import annotations

from typing import Callable

import numpy as np

from ..errors import InputError
from ..wording import number
from .grid import Grid, Window
from .job import Blocked, Job
from .writing import BLOCK, RasterOutput, RasterWriter, Written

MAX_REACH = 2_000_000  # metres
PAIRS_PER_TILE = 1 << 24  # of a cell and a feature: a fraction of a second


def cell_size(grid: Grid) -> float:
    """The longer side of a typical cell, in metres."""
    return max(float(sizes.mean()) for sizes in grid.cell_metres)


def require_reach(grid: Grid, metres: float, what: str) -> None:
    """Refuses a distance that falls between the cell centres, as one typed in kilometres or degrees does."""
    if metres < cell_size(grid) / 2:
        raise InputError(
            f"{what} is {number(metres)} m, less than half a cell of {number(cell_size(grid))} m. "
            "Give it in metres, not kilometres or degrees."
        )
    if metres > MAX_REACH:
        raise InputError(f"{what} is {number(metres)} m; the limit is {number(MAX_REACH)} m.")


def write_costly(
    job: Job, grid: Grid, output: RasterOutput, task: Callable[[Window], np.ndarray], source: Blocked, pairs: float
) -> Written:
    """`write_raster` for work of so many `pairs` per cell, in tiles small enough that cancelling stays quick."""
    height, width = job.tile_shape(grid.width, [source])
    while height * width * pairs > PAIRS_PER_TILE and height > 16:
        height, width = (height, width // 2) if width > BLOCK else (height // 2, width)
    tiles = grid.tiles(height, width)
    with RasterWriter(job, grid, output, tiles) as writer:
        for window, values in zip(tiles, job.map(task, tiles)):
            writer.write(window, values)
    return writer.written
