"""Maps against deposits, exactly and without sorting: cells are tallied against the deposits' scores."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from ...counting.cells import Batch
from ...errors import InputError
from ...learning.success import Ranking
from ...raster.areas import Area, mask_of
from ...raster.band import Band
from ...raster.beliefmaps import BANDS
from ...raster.crs import crs_name
from ...raster.evidence import unique_names
from ...raster.extent import working_grid
from ...raster.features import Features
from ...raster.grid import MAX_SIDE, Grid, Window
from ...raster.job import Job, working
from ...raster.shapes import Points, Shapes
from ...raster.siting import deposit_cells
from ...raster.stack import Evidence, Stack, for_several_passes, reader_on
from ...raster.survey import Sites, lattice, sites_in
from ...validation.evaluation import CURVE_COLUMNS, Evaluation, MapSample
from ...validation.skill import SKILL_COLUMNS
from ...wording import counted, listed, number, percent
from ..rasters import Rasters, as_bands
from ..result import Result
from ..vectors import AreaSource, Deposits, as_area, as_deposits
from .trials import TEST, TRAINING

SMALLEST_READ = (16, 256)
NOTABLE_LOSS = 0.01  # of the area
SAMPLE_CELLS = 20_000


@dataclass
class Validation(Result):
    REPORT = "validation"

    job: Job
    grid: Grid
    area_km2: float  # on which every map has a score
    results: Mapping[str, Mapping[str, Evaluation]]  # by map, in the order given, and then by set
    shared: np.ndarray  # per test deposit, whether a training deposit lies in its cell

    @property
    def auc(self) -> float:
        """The first map's, on the training deposits."""
        return next(iter(self.results.values()))[TRAINING].skill.auc

    @property
    def test_auc(self) -> float | None:
        """The first map's, on the test deposits."""
        first = next(iter(self.results.values()))
        return first[TEST].skill.auc if TEST in first else None

    def table(self) -> Features:
        """The search area, AUC and deposits captured, by map and set of deposits."""
        rows = (key | result.skill.row() for key, result in self._keyed())
        return Features.of_rows("Validation table", {"map": str, **SKILL_COLUMNS}, rows)

    def curves(self) -> Features:
        """Every corner of every curve."""
        rows = (key | row for key, result in self._keyed() for row in result.rows(self.grid.cell_km2))
        return Features.of_rows("Curves", {"map": str, "set": str, **CURVE_COLUMNS}, rows)

    def _keyed(self) -> list[tuple[dict[str, Any], Evaluation]]:
        return [({"map": name, "set": kind}, sets[kind]) for name, sets in self.results.items() for kind in sets]


def validate(
    maps: Rasters,
    deposits: Deposits,
    *,
    low_maps: Rasters = (),
    test_deposits: Deposits | None = None,
    study_area: AreaSource | None = None,
    one_per_cell: bool = False,
    job: Job | None = None,
) -> Validation:
    """Measure how well maps rank deposits, over the cells where every map has a score.

    maps, low_maps: rasters on which high, or low, values are good. Only the order of their values counts.
    test_deposits: deposits that no map was trained on, which give the prediction rate.
    one_per_cell: whether deposits in one cell count once, as they do in the methods.

    The AUC is the Mann–Whitney statistic of the deposits' scores against all cells, exact to the cell.
    """
    with working(job, steps=2 if test_deposits is None else 3) as job:
        low = {band.source: band for band in score_bands(job, low_maps)}
        bands = {band.source: band for band in score_bands(job, maps)} | low
        stack = _stack_of_maps(job, list(bands.values()), as_area(job, study_area))
        grid, given = stack.grid, {TRAINING: deposits, TEST: test_deposits}
        sets = {
            name: _scored_deposits(job, stack, as_deposits(job, source), one_per_cell)
            for name, source in given.items()
            if source is not None
        }
        rankings = [[Ranking(cells.values) for cells in sites.batch.layers] for sites in sets.values()]
        areas, study_cells, sample = _tally(job, stack, rankings)
        common = float(areas[0][0].sum())
        if common < study_cells * (1 - NOTABLE_LOSS):
            lost = percent(1 - common / study_cells)
            job.warn(f"{lost} of the study area lacks a score in some map, and is left out.")

        sample = sample if len(sample.rows) else sets[TRAINING]  # a sliver of ground can slip between the samples
        results: dict[str, dict[str, Evaluation]] = {layer.name: {} for layer in stack.layers}
        for index, layer in enumerate(stack.layers):
            map_sample = MapSample.of(_metres(sample, grid), sample.batch.layers[index].values)
            for (name, sites), set_rankings, set_areas in zip(sets.items(), rankings, areas):
                ranking, hosts = set_rankings[index], _once_per_cell(sites, grid).batch
                hosting = ranking.tally(hosts.layers[index].values, hosts.weights)
                results[layer.name][name] = Evaluation.of(
                    ranking, set_areas[index], hosting, _metres(sites, grid), map_sample, layer.band.source in low
                )
        return Validation(job, grid, common * grid.cell_km2, results, _shared(job, sets, grid))


def score_bands(job: Job, rasters: Rasters) -> list[Band]:
    """Every band, but only Bel of a belief raster. Maps go by their rasters' names, since their bands' often agree."""
    maps = []
    for _, group in groupby(as_bands(job, rasters), lambda band: band.source[0]):
        bands = list({band.index: band for band in group}.values())
        first = bands[0]
        if [band.name for band in bands] == BANDS:
            bands = [replace(first, name=first.metadata.get("name", BANDS[0]))]
        # Every step of a model calls its result OUTPUT.
        if len(bands) == 1 and first.raster_name and not first.raster_name.startswith("OUTPUT"):
            bands = [replace(first, name=first.raster_name)]
        maps += bands
    return maps


def _metres(sites: Sites, grid: Grid) -> np.ndarray:
    return np.column_stack([sites.rows, sites.columns]) * [sizes.mean() for sizes in grid.cell_metres]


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
    inside = sites_at(job, stack, *deposit_cells(stack, points))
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
    used = _once_per_cell(scored, stack.grid) if once_per_cell else scored
    merged = f", {number(len(scored.rows) - len(used.rows))} merged with another in the same cell"
    job.info(f"Deposits of '{points.name}': {number(len(used.rows))} used{merged if once_per_cell else ''}.")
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


def _once_per_cell(sites: Sites, grid: Grid) -> Sites:
    return sites.take(np.unique(sites.rows * grid.width + sites.columns, return_index=True)[1])


class _Tallies(NamedTuple):
    areas: list[list[np.ndarray]]  # in each block of each ranking, by set and by map
    study_cells: float
    sample: Sites  # of the cells where every map has a score


def _tally(job: Job, stack: Stack, rankings: list[list[Ranking]]) -> _Tallies:
    areas = [[np.zeros(ranking.size) for ranking in by_map] for by_map in rankings]
    study_cells, samples = 0.0, []
    for tile in job.map(partial(_tally_tile, stack, rankings), job.tiles(stack.grid, stack.sources)):
        for total, part in zip(chain(*areas), chain(*tile.areas)):
            total += part
        study_cells += tile.study_cells
        samples.append(tile.sample)
    return _Tallies(areas, study_cells, Sites.join(samples))


def _tally_tile(stack: Stack, rankings: list[list[Ranking]], window: Window) -> _Tallies:
    tile = stack.read(window)
    batch = tile.batch
    if any(cells.missing is not None and cells.missing.any() for cells in batch.layers):
        batch = batch.take(_complete(batch))
    areas = [
        [ranking.tally(cells.values, batch.weights) for ranking, cells in zip(by_map, batch.layers)]
        for by_map in rankings
    ]
    sample = sites_in(tile, *lattice(window, math.ceil(stack.grid.width * stack.grid.height / SAMPLE_CELLS)))
    return _Tallies(areas, tile.batch.total_area(), sample.take(_complete(sample.batch)))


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
