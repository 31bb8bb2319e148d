"""Samples as a raster on the study grid."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...gridding.inverse_distance import BLOCK, InverseDistance, sample_spacing
from ...raster.areas import Mask, footprint
from ...raster.band import Band
from ...raster.costly import tiles_at_cost
from ...raster.crs import crs_name
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.reach import cell_size, require_reach
from ...raster.shapes import Points
from ...raster.writing import RasterOutput, Written, write_tiles
from ...samples.assays import Assays
from ...wording import counted, number

REACH_IN_SPACINGS = 1.5


class Gridding(NamedTuple):
    max_distance: float | None = None  # metres; None takes it from the spacing of the samples
    log: bool = False
    power: float = 2
    neighbours: int = 12


def interpolate(
    job: Job, points: Points, elements: Mapping[str, Assays], grid: Band, path: str | Path, gridding: Gridding
) -> Written:
    """For each element, a band of that name: the inverse-distance mean of its assays, which are one per point.

    With `log` it is their geometric mean, still in the assays' unit. Samples at one spot are averaged first. Cells
    with no sample within the maximum distance are nodata.
    """
    cells, mask = grid.grid, footprint(grid)
    if gridding.max_distance is not None:
        require_reach(cells, gridding.max_distance, "The maximum distance")
    xy = points.in_crs(cells.crs)
    surfaces = [_surface(job, points, xy, assays, cells, gridding) for assays in elements.values()]
    # Where there is a sample to every cell, each cell costs a search of its own.
    pairs = len(surfaces) * gridding.neighbours * (2 + 30 * min(len(xy) / (cells.width * cells.height), 1))
    task = partial(_gridded, cells, surfaces, gridding.log, mask)
    return write_tiles(job, cells, RasterOutput(path, list(elements)), task, tiles_at_cost(job, cells, [mask], pairs))


def _surface(job: Job, points: Points, xy: np.ndarray, assays: Assays, grid: Grid, how: Gridding) -> InverseDistance:
    job.check()
    xy, values = _places(job, points, xy, assays, how.log)
    reach = how.max_distance or _usual_reach(job, assays.field, xy, grid)
    margin = [math.ceil(reach / float(sizes.min())) for sizes in grid.cell_metres]
    left, bottom, right, top = grid.bounds(grid.whole.grown(*margin))
    if not np.all((xy >= [left, bottom]) & (xy <= [right, top]), axis=1).any():
        raise InputError(
            f"No sample of '{points.name}' ({crs_name(points.crs)}) lies within {number(reach)} m of the grid "
            f"({crs_name(grid.crs)}). Check the CRS of both, and that X and Y are not swapped."
        )
    return InverseDistance.of(grid.ground(xy), values, reach, how.power, how.neighbours)


def _places(job: Job, points: Points, xy: np.ndarray, assays: Assays, log: bool) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places that were sampled, and the mean value or logarithm at each."""
    if not assays.sampled.any():
        raise InputError(f"The field '{assays.field}' of '{points.name}' holds no result. {assays.summary()}")
    usable = assays.sampled & np.isfinite(xy).all(axis=1)
    if not usable.any():
        raise InputError(
            f"No sample of '{points.name}' has valid coordinates in {crs_name(points.crs)}. Check its CRS."
        )
    if lost := int(np.sum(assays.sampled & ~usable)):
        job.warn(f"Left out {counted(lost, 'sample')} of '{points.name}' without valid coordinates.")
    values = _logarithms(job, assays.field, assays.values[usable]) if log else assays.values[usable]
    places, place = np.unique(xy[usable, 0] + 1j * xy[usable, 1], return_inverse=True)
    if len(places) < len(values):
        job.info(f"{counted(len(values), 'sample')} lie at {counted(len(places), 'place')}, and were averaged there.")
    return np.column_stack([places.real, places.imag]), np.bincount(place, values) / np.bincount(place)


def _logarithms(job: Job, field: str, values: np.ndarray) -> np.ndarray:
    if values.min() < 0 or values.max() == 0:
        raise InputError(
            f"'{field}' holds {number(values.min())}, which has no logarithm. Interpolate it without logs."
        )
    floor = values[values > 0].min() / 2
    if zeros := int(np.sum(values == 0)):
        job.info(f"For logarithms, {counted(zeros, 'result')} of 0 became {number(floor)}, half the lowest other one.")
    return np.log(np.maximum(values, floor))


def _usual_reach(job: Job, field: str, xy: np.ndarray, grid: Grid) -> float:
    spacing = sample_spacing(xy, grid.ground)
    if spacing is None:
        raise InputError(f"The samples of '{field}' lie in one line, so they show no spacing. Give a maximum distance.")
    reach = float(f"{max(REACH_IN_SPACINGS * spacing, cell_size(grid)):.2g}")
    job.info(f"The samples are about {number(spacing, 2)} m apart. Cells over {number(reach)} m from any are nodata.")
    return reach


def _gridded(grid: Grid, surfaces: Sequence[InverseDistance], log: bool, mask: Mask, window: Window) -> np.ndarray:
    inside, bands = mask.inside(window), np.full((len(surfaces), *window.shape), np.nan, np.float32)
    if inside.any():
        for band, surface in zip(bands, surfaces):
            values = _in_blocks(grid, surface, window)
            np.copyto(band, np.exp(values) if log else values, where=inside)
    return bands


def _in_blocks(grid: Grid, surface: InverseDistance, window: Window) -> np.ndarray:
    """Blocks are anchored to the grid, so that their sums are the same in any tiling."""
    rows, columns = (
        np.arange(first // BLOCK * BLOCK, first + size, BLOCK) for first, size in zip(window[:2], window.shape)
    )
    corners = np.repeat(rows, len(columns)), np.tile(columns, len(rows))
    diagonal = math.hypot(*(float(sizes.max()) for sizes in grid.cell_metres))
    blocks = surface.blocks(grid.ground_of_cells, *corners, diagonal, BLOCK)
    covered = Window(int(rows[0]), int(columns[0]), len(rows) * BLOCK, len(columns) * BLOCK)
    values = blocks.reshape(len(rows), len(columns), BLOCK, BLOCK).transpose(0, 2, 1, 3).reshape(covered.shape)
    return values[window.within(covered)]
