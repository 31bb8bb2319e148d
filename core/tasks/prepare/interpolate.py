"""Samples as a raster on the study grid."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...gridding.coverage import SampledGround, sampled_ground
from ...gridding.inverse_distance import InverseDistance
from ...raster.areas import Mask, footprint
from ...raster.costly import tiles_at_cost
from ...raster.crs import crs_name
from ...raster.features import Features
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.reach import cell_size, require_reach
from ...raster.writing import RasterOutput, Written, write_tiles
from ...wording import number
from ..rasters import FilePath, Raster, as_band, destination
from ..result import Result
from ..vectors import Table, as_features
from .places import Places, sampled_places

BLOCK = 16  # cells along a side


@dataclass(frozen=True)
class Interpolated(Result):
    """Serves wherever a raster's path does."""

    job: Job
    written: Written

    def __fspath__(self) -> str:
        return self.written.path


class _Surface(NamedTuple):
    estimator: InverseDistance
    coverage: SampledGround | None  # None where the estimator's own reach is the only limit


def interpolate(
    samples: Table,
    grid: Raster,
    output: FilePath | None = None,
    *,
    fields: str | Sequence[str],
    max_distance: float | None = None,
    log: bool = False,
    power: float = 2,
    neighbours: int = 12,
    name: str = "",
    job: Job | None = None,
) -> Interpolated:
    """Grid points by inverse distance, Σ value/dᵖ ÷ Σ 1/dᵖ, with one band for each of `fields`.

    max_distance: in metres; cells with no sample this near are nodata. None gives each sample 1.5 times the spacing
        in its part of the survey.
    log: interpolate logarithms, which gives a geometric mean, still in the assays' unit.
    power: p, of the inverse distance.
    neighbours: how many of the nearest samples each cell uses.

    Samples at one spot are averaged first.
    """
    fields = [fields] if isinstance(fields, str) else list(dict.fromkeys(fields))
    if not fields:
        raise InputError("There is nothing to interpolate. Choose at least one field for the elements.")
    with working(job) as job:
        band, features = as_band(job, grid), as_features(job, samples)
        cells, mask = band.grid, footprint(band)
        if max_distance is not None:
            require_reach(cells, max_distance, "The maximum distance")
        elements = sampled_places(job, features, fields, cells, log)
        coverages = [None] * len(elements) if max_distance else _coverages(job, elements, cells)
        surfaces = []
        for places, coverage in zip(elements, coverages):
            reach = coverage.longest if coverage else max_distance
            _require_near_grid(features, places, cells, reach)
            estimator = InverseDistance.of(cells.ground(places.xy), places.values, reach, power, neighbours)
            surfaces.append(_Surface(estimator, coverage))

        names = [name] if name and len(fields) == 1 else [f"{name} {field}".strip() for field in fields]
        raster = RasterOutput(destination(output, "interpolated"), names)
        # Where there is a sample to every cell, each cell costs a search of its own.
        pairs = len(surfaces) * neighbours * (2 + 30 * min(len(features) / (cells.width * cells.height), 1))
        task = partial(_gridded, cells, surfaces, log, mask)
        return Interpolated(job, write_tiles(job, cells, raster, task, tiles_at_cost(job, cells, [mask], pairs)))


def _coverages(job: Job, elements: Sequence[Places], grid: Grid) -> list[SampledGround]:
    """Elements that were assayed at the same places share theirs."""
    by_places: dict[bytes, SampledGround] = {}
    for places in elements:
        job.check()
        if places.xy.tobytes() in by_places:
            continue
        coverage = sampled_ground(places.xy, grid.ground, cell_size(grid))
        if coverage is None:
            raise InputError(
                f"The samples of '{places.field}' lie in one line, so they show no spacing. Give a maximum distance."
            )
        shortest, longest = number(coverage.radii.min(), 2), number(coverage.longest, 2)
        reach = shortest if shortest == longest else f"from {shortest} to {longest}"
        job.info(f"A sample reaches {reach} m, by the local spacing. Cells that none reaches are nodata.")
        by_places[places.xy.tobytes()] = coverage
    return [by_places[places.xy.tobytes()] for places in elements]


def _require_near_grid(samples: Features, places: Places, grid: Grid, reach: float) -> None:
    margin = [math.ceil(reach / float(sizes.min())) for sizes in grid.cell_metres]
    left, bottom, right, top = grid.bounds(grid.whole.grown(*margin))
    if not np.all((places.xy >= [left, bottom]) & (places.xy <= [right, top]), axis=1).any():
        raise InputError(
            f"No sample of '{samples.name}' ({crs_name(samples.crs)}) lies within {number(reach)} m of the grid "
            f"({crs_name(grid.crs)}). Check the CRS of both, and that X and Y are not swapped."
        )


def _gridded(grid: Grid, surfaces: Sequence[_Surface], log: bool, mask: Mask, window: Window) -> np.ndarray:
    inside, bands = mask.inside(window), np.full((len(surfaces), *window.shape), np.nan, np.float32)
    if inside.any():
        for band, surface in zip(bands, surfaces):
            values = _in_blocks(grid, surface, window)
            np.copyto(band, np.exp(values) if log else values, where=inside)
    return bands


def _in_blocks(grid: Grid, surface: _Surface, window: Window) -> np.ndarray:
    """Blocks are anchored to the grid, so that their sums are the same in any tiling."""
    tops = np.arange(window.row // BLOCK * BLOCK, window.row + window.height, BLOCK)
    lefts = np.arange(window.column // BLOCK * BLOCK, window.column + window.width, BLOCK)
    rows, columns = np.repeat(tops, len(lefts)), np.tile(lefts, len(tops))
    diagonal = math.hypot(*(float(sizes.max()) for sizes in grid.cell_metres))
    covered = _covered(grid, surface.coverage, rows, columns, diagonal)
    wanted = covered.any(axis=(1, 2))
    blocks = np.full(covered.shape, np.nan)
    if wanted.any():
        blocks[wanted] = surface.estimator.blocks(grid.ground_of_cells, rows[wanted], columns[wanted], diagonal, BLOCK)
    blocks[~covered] = np.nan
    whole = Window(int(tops[0]), int(lefts[0]), len(tops) * BLOCK, len(lefts) * BLOCK)
    values = blocks.reshape(len(tops), len(lefts), BLOCK, BLOCK).transpose(0, 2, 1, 3).reshape(whole.shape)
    return values[window.within(whole)]


def _covered(
    grid: Grid, coverage: SampledGround | None, rows: np.ndarray, columns: np.ndarray, diagonal: float
) -> np.ndarray:
    """Which cells of the blocks with those corners some sample reaches. Only the rim is searched cell by cell."""
    covered = np.ones((len(rows), BLOCK, BLOCK), bool)
    if coverage:
        middle, within = (BLOCK - 1) / 2, np.arange(BLOCK)
        centres = np.column_stack(grid.ground_of_cells(rows + middle, columns + middle))
        touched, filled = coverage.around(centres, middle * diagonal)
        covered[~touched] = False
        rim = touched & ~filled
        axes = grid.ground_of_cells(rows[rim, None, None] + within[:, None], columns[rim, None, None] + within)
        cells = np.stack(np.broadcast_arrays(*axes), axis=-1).reshape(-1, len(axes))
        covered[rim] = coverage.holds(cells).reshape(-1, BLOCK, BLOCK)
    return covered
