"""Maps against deposits, exactly and without sorting: cells are tallied against the deposits' scores."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ...counting.cells import Batch
from ...errors import InputError
from ...learning.success import Ranking
from ...raster.areas import Area, mask_of
from ...raster.band import Band
from ...raster.crs import crs_name
from ...raster.evidence import unique_names
from ...raster.grid import MAX_SIDE, Grid, Window
from ...raster.job import Job
from ...raster.shapes import Points, Shapes
from ...raster.stack import Evidence, Stack, for_several_passes, reader_on, working_grid
from ...raster.survey import Sites, sites_in
from ...validation.blocks import flat
from ...validation.skill import Evaluation, bootstrap_blocks
from ...wording import counted, listed, number, percent

TRAINING, TEST = "training", "test"
SMALLEST_READ = (16, 256)
NOTABLE_LOSS = 0.01  # of the area


class Validation(NamedTuple):
    grid: Grid
    area_km2: float  # on which every map has a score
    results: Mapping[str, Mapping[str, Evaluation]]  # by map, in the order given, and then by set
    shared: np.ndarray  # per test deposit, whether a training deposit lies in its cell


def validate(
    job: Job,
    maps: Sequence[Band],
    deposits: Points,
    test_deposits: Points | None = None,
    study_area: Area | None = None,
    low_is_good: Collection[Band] = (),
    once_per_cell: bool = False,
) -> Validation:
    """Over the cells where every map has a score. `low_is_good` are those of the maps that rank the other way."""
    stack = _stack_of_maps(job, maps, study_area)
    grid = stack.grid
    given = {TRAINING: deposits} if test_deposits is None else {TRAINING: deposits, TEST: test_deposits}
    sets = {name: _scored_deposits(job, stack, points, once_per_cell) for name, points in given.items()}
    rankings = [[Ranking(cells.values) for cells in sites.batch.layers] for sites in sets.values()]
    areas, study_cells = _tally(job, stack, rankings)
    common = float(areas[0][0].sum())
    if common < study_cells * (1 - NOTABLE_LOSS):
        job.warn(f"{percent(1 - common / study_cells)} of the study area lacks a score in some map, and is left out.")

    results: dict[str, dict[str, Evaluation]] = {layer.name: {} for layer in stack.layers}
    for (name, sites), own_rankings, own_areas in zip(sets.items(), rankings, areas):
        blocks = bootstrap_blocks(flat(grid.ground_of_cells(sites.rows, sites.columns)))
        hosts = one_per_cell(sites, grid).batch
        for layer, ranking, area, cells in zip(stack.layers, own_rankings, own_areas, hosts.layers):
            hosting = ranking.tally(cells.values, hosts.weights)
            results[layer.name][name] = Evaluation.of(ranking, area, hosting, blocks, layer.band in low_is_good)
    return Validation(grid, common * grid.cell_km2, results, _shared(job, sets, grid))


def _stack_of_maps(job: Job, maps: Sequence[Band], study_area: Area | None) -> Stack:
    """On the finest map's cells and by nearest neighbour, so that no score is blended and no tie is broken."""
    if not maps:
        raise InputError("There is no map to validate. Choose at least one raster.")
    grid = working_grid(maps, study_area if isinstance(study_area, Shapes) else None)
    job.info(f"The grid has {grid.describe()}.")
    layers = [
        Evidence(name, band, True, for_several_passes(job, band, reader_on(job, band, grid, categorical=True)))
        for name, band in zip(unique_names(maps), maps)
    ]
    return Stack(grid, layers, None if study_area is None else mask_of(job, study_area, grid), None)


def _scored_deposits(job: Job, stack: Stack, points: Points, once_per_cell: bool) -> Sites:
    inside = sites_at(job, stack, *stack.grid.cells_at(points.in_crs(stack.grid.crs)))
    scored = inside.take(np.flatnonzero(_complete(inside.batch)))
    if not len(scored.rows):
        blank = [f"'{layer.name}'" for layer, at in zip(stack.layers, inside.batch.layers) if not at.present().any()]
        raise InputError(
            f"None of the {counted(len(points.xy), 'point')} of '{points.name}' ({crs_name(points.crs)}) lies in the "
            f"study area with a score in {listed(blank) or 'every map'} ({crs_name(stack.grid.crs)}). Check that they "
            "overlap, their CRS, and that X and Y are not swapped."
        )
    if lost := len(points.xy) - len(scored.rows):
        job.warn(f"Left out {counted(lost, 'point')} of '{points.name}' on nodata or outside the study area.")
    used = one_per_cell(scored, stack.grid) if once_per_cell else scored
    merged = f", {number(len(scored.rows) - len(used.rows))} merged with another in the same cell" * once_per_cell
    job.info(f"Deposits of '{points.name}': {number(len(used.rows))} used{merged}.")
    return used


def sites_at(job: Job, stack: Stack, rows: np.ndarray, columns: np.ndarray) -> Sites:
    """Those of the cells that lie in the study area, reading only the blocks of the files that hold them."""
    rows, columns = rows[rows >= 0], columns[rows >= 0]
    blocks = np.max([SMALLEST_READ, *(source.block for source in stack.sources)], axis=0)
    tile = job.tile_shape(stack.grid.width, stack.sources)
    shape = np.minimum(blocks, tile)
    groups = _by_window(rows, columns, shape)
    if 2 * len(groups) * shape.prod() > stack.grid.width * stack.grid.height:
        shape = np.array(tile)  # most of the map: read it as the next pass will, which then finds it decoded
        groups = _by_window(rows, columns, shape)
    return Sites.join(list(job.map(partial(_read_sites, stack, shape), groups)))


def _by_window(rows: np.ndarray, columns: np.ndarray, shape: np.ndarray) -> list[np.ndarray]:
    window = rows // shape[0] * MAX_SIDE + columns // shape[1]
    order = np.argsort(window)
    return np.split(np.stack([rows, columns])[:, order], np.flatnonzero(np.diff(window[order])) + 1, axis=1)


def _read_sites(stack: Stack, shape: np.ndarray, cells: np.ndarray) -> Sites:
    corner = cells[:, 0] // shape * shape if cells.size else np.zeros(2, int)
    window = Window(*corner.tolist(), *np.minimum(shape, stack.grid.whole.shape - corner).tolist())
    return sites_in(stack.read(window), *(cells - corner[:, None]))


def _complete(batch: Batch) -> np.ndarray:
    return reduce(np.logical_and, [cells.present() for cells in batch.layers])


def one_per_cell(sites: Sites, grid: Grid) -> Sites:
    return sites.take(np.unique(sites.rows * grid.width + sites.columns, return_index=True)[1])


def _tally(job: Job, stack: Stack, rankings: list[list[Ranking]]) -> tuple[list[list[np.ndarray]], float]:
    """The area in each block of each ranking, and the whole study area."""
    areas, study_cells = [[np.zeros(ranking.size) for ranking in own] for own in rankings], 0.0
    for parts, cells in job.map(partial(_tally_tile, stack, rankings), job.tiles(stack.grid, stack.sources)):
        areas = [[total + part for total, part in zip(*own)] for own in zip(areas, parts)]
        study_cells += cells
    return areas, study_cells


def _tally_tile(stack: Stack, rankings: list[list[Ranking]], window: Window) -> tuple[list[list[np.ndarray]], float]:
    batch = whole = stack.read(window).batch
    if any(cells.missing is not None and cells.missing.any() for cells in batch.layers):
        batch = batch.take(_complete(batch))
    parts = [[each.tally(cells.values, batch.weights) for each, cells in zip(own, batch.layers)] for own in rankings]
    return parts, whole.total_area()


def _shared(job: Job, sets: Mapping[str, Sites], grid: Grid) -> np.ndarray:
    if TEST not in sets:
        return np.zeros(0, bool)
    shared = np.isin(*(sets[name].rows * grid.width + sets[name].columns for name in (TEST, TRAINING)))
    if shared.any():
        job.warn(
            f"Test deposits that are also training deposits, or share a cell with one: {number(shared.sum())} of "
            f"{number(len(shared))}. They flatter the result."
        )
    return shared
