"""A whole stack in memory, on a coarser lattice."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..counting.cells import Cells
from ..learning.ground import Ground, Overview
from .grid import Window
from .job import Job, working
from .stack import Stack


def ground_of(job: Job, stack: Stack) -> Ground:
    height, width = (float(sizes.mean()) for sizes in stack.grid.cell_metres)
    return Ground(stack.names, stack.grid.whole.shape, (height, width), partial(read_overview, job, stack))


def read_overview(job: Job, stack: Stack, step: int) -> Overview:
    shape = [len(range(step // 2, size, step)) for size in stack.grid.whole.shape]
    values = np.full((len(stack.layers), *shape), np.nan, np.float32)
    inside = np.zeros(shape, bool)
    with working(job):
        for rows, columns, layers in job.map(partial(_thinned, stack, step), job.tiles(stack.grid, stack.sources)):
            values[:, rows, columns] = layers
            inside[rows, columns] = True
    return Overview(step, [Cells.of(layer) for layer in values], inside)


def _thinned(stack: Stack, step: int, window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    tile = stack.read(window)
    rows, columns = tile.places().T
    kept = np.flatnonzero((rows % step == step // 2) & (columns % step == step // 2))
    layers = np.array([cells.take(kept).floats(np.float32) for cells in tile.batch.layers])
    return rows[kept] // step, columns[kept] // step, layers
