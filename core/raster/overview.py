"""A whole stack in memory, in blocks of cells."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..learning.ground import Ground, Overview
from .grid import Window
from .job import Job, working
from .stack import Stack


def ground_of(job: Job, stack: Stack) -> Ground:
    height, width = (float(sizes.mean()) for sizes in stack.grid.cell_metres)
    categorical, overview = [layer.categorical for layer in stack.layers], partial(read_overview, job, stack)
    return Ground(stack.names, categorical, stack.grid.whole.shape, (height, width), overview, job.check)


def read_overview(job: Job, stack: Stack, step: int) -> Overview:
    """Quickest if `step` is a power of two: the tiles are then those that other passes have decoded."""
    shape = [-(-size // step) for size in stack.grid.whole.shape]
    values, inside = np.empty((len(stack.layers), *shape), np.float32), np.empty(shape, bool)
    tiles = stack.grid.tiles(*(-(-size // step) * step for size in job.tile_shape(stack.grid.width, stack.sources)))
    with working(job):
        for window, (layers, touched) in zip(tiles, job.map(partial(_in_blocks, stack, step), tiles)):
            rows, columns = Window(window.row // step, window.column // step, *touched.shape).within(stack.grid.whole)
            values[:, rows, columns], inside[rows, columns] = layers, touched
    return Overview(step, values, inside)


def _in_blocks(stack: Stack, step: int, window: Window) -> tuple[np.ndarray, np.ndarray]:
    tile = stack.read(window)
    touched = _block_sums(tile.spread(np.ones(tile.batch.size, bool), False), step) > 0
    layers = np.empty((len(stack.layers), *touched.shape), np.float32)
    for index, (layer, cells) in enumerate(zip(stack.layers, tile.batch.layers)):
        summarise = _central_class if layer.categorical else _mean
        layers[index] = summarise(tile.spread(cells.floats(np.float32)), step)
    return layers, touched


def _block_sums(values: np.ndarray, step: int) -> np.ndarray:
    return _blocks(values, step, 0).sum(axis=1, dtype=float).sum(axis=-1)


def _blocks(values: np.ndarray, step: int, fill: float) -> np.ndarray:
    """By block row, row within it, block column and column within it."""
    height, width = values.shape
    if height % step or width % step:
        values = np.pad(values, [(0, -height % step), (0, -width % step)], constant_values=fill)
    return values.reshape(len(values) // step, step, -1, step)


def _mean(values: np.ndarray, step: int) -> np.ndarray:
    if step == 1:
        return values
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return _block_sums(np.where(present, values, 0), step) / _block_sums(present, step)


def _central_class(values: np.ndarray, step: int) -> np.ndarray:
    """Where the centre is missing, as at the edge of a map, the block's highest class stands in."""
    blocks = _blocks(values, step, np.nan)
    central = blocks[:, step // 2, :, step // 2]
    return np.where(np.isnan(central), np.fmax.reduce(np.fmax.reduce(blocks, axis=1), axis=-1), central)
