"""The first pass over a stack: its classes, its areas, a sample of its cells and the evidence at the deposits."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, NamedTuple

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Batch, Cells, area_where
from ..counting.classes import check_classes, distinct_values
from ..counting.histogram import histogram, values_in
from ..errors import InputError
from ..learning.ground import Ground
from ..learning.training import Layer, Training
from ..wording import counted, number
from .crs import crs_name
from .grid import MAX_SIDE, Grid, Window
from .job import Job
from .lineage import ranges_of
from .overview import ground_of
from .shapes import Points
from .siting import deposit_cells
from .stack import Stack, Tile

SAMPLE_CELLS = 250_000
SAMPLE_VALUES = 8_000_000  # over all layers
THIN_SAMPLE = 0.05  # of the intended size, below which a small study or training area is sampled again
MANY_OUTSIDE, MANY_LOST = 0.1, 0.25  # shares of the deposits; the second includes those merged


class Sites(NamedTuple):
    """Particular cells of the study area, in the grid's order."""

    batch: Batch
    rows: np.ndarray
    columns: np.ndarray
    in_training: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Sites]) -> Sites:
        rows, columns, in_training = (np.concatenate(values) for values in list(zip(*parts))[1:])
        joined = cls(Batch.join([part.batch for part in parts]), rows, columns, in_training)
        return joined.take(np.argsort(rows * MAX_SIDE + columns, kind="stable"))

    def placed(self) -> Batch:
        """The batch, with each cell's place."""
        return self.batch._replace(places=np.column_stack([self.rows, self.columns]))

    def take(self, index: np.ndarray) -> Sites:
        return Sites(self.batch.take(index), self.rows[index], self.columns[index], self.in_training[index])


@dataclass(frozen=True)
class Survey:
    stack: Stack
    layers: Sequence[Layer]
    sample: Sites  # its weights add up to the study area, in raster cells
    deposits: Sites  # those that count
    study_cells: float
    training_cells: float
    unit_km2: float
    deposits_outside: int
    deposits_merged: int
    ground: Ground
    deposit_weights: np.ndarray | None  # of those that count
    histograms: Mapping[str, np.ndarray]  # of the training area, for the layers that have one

    def training(self, job: Job) -> Training:
        """Its passes run on `job`."""

        def scan(task: Callable[[Batch], Any], placed: bool = False) -> Iterator[Any]:
            tiles = job.tiles(self.stack.grid, self.stack.sources)
            parts = job.map(partial(_on_training, self.stack, task, placed), tiles)
            return (result for part in parts for result in part)

        in_training = self.deposits.in_training
        return Training(
            self.layers,
            self.deposits.placed().take(in_training),
            self.sample.placed().take(self.sample.in_training),
            scan,
            self.training_cells,
            self.stack.grid.cell_km2,
            self.unit_km2,
            job.check,
            self.ground,
            None if self.deposit_weights is None else self.deposit_weights[in_training],
            self.histograms,
        )


def _on_training(stack: Stack, task: Callable[[Batch], Any], placed: bool, window: Window) -> list[Any]:
    tile = stack.read(window)
    if placed:
        tile = tile._replace(batch=tile.batch._replace(places=tile.places()))
    batch = tile.training()
    return [task(batch)] if batch.size else []


def survey_stack(
    job: Job, stack: Stack, deposits: Points | None = None, unit_km2: float | None = None, one_per_cell: bool = True
) -> Survey:
    grid = stack.grid
    unit_km2 = grid.cell_km2 if unit_km2 is None else unit_km2
    if not 0 < unit_km2 < math.inf:
        raise InputError(f"The unit area is {unit_km2} km², but must be above 0. Leave it empty for one raster cell.")
    places = grid.cells_at(np.empty((0, 2))) if deposits is None else deposit_cells(stack, deposits)
    wanted = min(SAMPLE_CELLS, SAMPLE_VALUES // len(stack.layers))
    findings = _survey(job, stack, places, math.ceil(grid.width * grid.height / wanted))
    if not findings.study:
        raise InputError(
            "The study area holds no cells with evidence. Check that it overlaps the rasters, and its CRS."
        )
    if not findings.training:
        raise InputError("The training area holds no cells of the study area. Check that they overlap, and its CRS.")
    sample = _full_sample(job, stack, findings, wanted)

    layers = []
    for evidence, values, (low, high), gaps in zip(
        stack.layers, findings.classes, findings.ranges.tolist(), findings.gaps
    ):
        if math.isnan(low):
            job.warn(f"'{evidence.name}' has no data in the training area. Check its extent, CRS and nodata value.")
        classes = Classes(values, evidence.band.class_names) if evidence.categorical else None
        missing = float(gaps) / findings.study, float(gaps) * grid.cell_km2
        layers.append(Layer(evidence.name, classes, low, high, *missing, ranges_of(evidence.band, classes)))
    if np.isnan(findings.ranges).all():
        raise InputError("No layer has data in the training area. Check their extent, CRS and nodata value.")

    used = _one_per_unit_cell(findings.deposits, grid, unit_km2) if one_per_cell else findings.deposits
    outside, merged = len(places[0]) - len(findings.deposits.rows), len(findings.deposits.rows) - len(used.rows)
    if deposits is not None:
        _account_for(job, deposits, grid, used, outside, merged)
    used = used._replace(batch=Batch(used.batch.layers))
    weights = None
    if deposits is not None and deposits.weights is not None:
        side = math.sqrt(unit_km2 / grid.cell_km2) if one_per_cell else 1
        weights = _pooled_weights(used, places, deposits.weights, side)
    histograms = {name: areas for name, areas in zip(stack.names, findings.histograms) if areas is not None}
    areas, ground = (findings.study, findings.training, unit_km2), ground_of(job, stack)
    return Survey(stack, layers, sample, used, *areas, outside, merged, ground, weights, histograms)


def _full_sample(job: Job, stack: Stack, findings: _Findings, wanted: int) -> Sites:
    """The first sample strode over the whole grid, and may have all but missed a small study or training area."""

    def is_thin(count: int, cells: float) -> bool:
        return count < min(THIN_SAMPLE * wanted, cells * 0.9)

    def sampled(cells: float, only_training: bool) -> Sites:
        task = partial(_sample_tile, stack, math.ceil(cells / wanted), only_training)
        return Sites.join(list(job.map(task, job.tiles(stack.grid, stack.sources))))

    sample = findings.sample
    if is_thin(len(sample.rows), findings.study):
        sample = sampled(findings.study, only_training=False)
    if stack.training_area is None or not is_thin(sample.in_training.sum(), findings.training):
        return _standing_for(sample, findings.study)
    elsewhere = _standing_for(sample.take(~sample.in_training), findings.study - findings.training)
    return Sites.join([_standing_for(sampled(findings.training, only_training=True), findings.training), elsewhere])


def _standing_for(sample: Sites, cells: float) -> Sites:
    areas = sample.batch.areas()
    return sample._replace(batch=Batch(sample.batch.layers, areas * (cells / (areas.sum() or 1))))


def _sample_tile(stack: Stack, every: int, only_training: bool, window: Window) -> Sites:
    if only_training and stack.training_area is not None and not stack.training_area.inside(window).any():
        window = window._replace(height=1, width=1)  # a single cell tells each layer's type
    sites = sites_in(stack.read(window), *lattice(window, every))
    return sites.take(sites.in_training) if only_training else sites


def _pooled_weights(used: Sites, places: tuple[np.ndarray, np.ndarray], weights: np.ndarray, side: float) -> np.ndarray:
    """The deposits that count share the weight of all those in their block of `side` cells."""
    rows, columns = np.append(used.rows, places[0]), np.append(used.columns, places[1])
    blocks = _blocks(rows, columns, side)
    of_used, of_given = np.split(np.unique(blocks, return_inverse=True)[1], [len(used.rows)])
    return np.bincount(of_given, weights)[of_used] / np.bincount(of_used)[of_used]


def _account_for(job: Job, deposits: Points, grid: Grid, used: Sites, outside: int, merged: int) -> None:
    if not len(used.rows):
        raise InputError(
            f"None of the {counted(outside, 'point')} of '{deposits.name}' ({crs_name(deposits.crs)}) lies in the "
            f"study area ({crs_name(grid.crs)}). Check its CRS, and that X and Y are not swapped."
        )
    parts = [f"{number(used.in_training.sum())} used"]
    parts += [f"{number(elsewhere)} beyond the training area"] if (elsewhere := (~used.in_training).sum()) else []
    parts += [
        f"{number(merged)} merged with another in the same unit cell",
        f"{number(outside)} outside the study area",
    ]
    job.info(f"Deposits: {', '.join(parts)}.")
    given = len(deposits.xy)
    if outside > MANY_OUTSIDE * given or outside + merged > MANY_LOST * given:
        text = f"Only {number(len(used.rows))} of the {counted(given, 'deposit')} of '{deposits.name}' count."
        if outside:
            text += f" Outside the study area: {number(outside)}. Check its extent, and their coordinates."
        if merged:
            text += f" Merged with another in the same unit cell: {number(merged)}. Smaller cells keep more apart."
        job.warn(text)


def _one_per_unit_cell(deposits: Sites, grid: Grid, unit_km2: float) -> Sites:
    """Unit cells are blocks of raster cells, counted from the grid's corner."""
    side = math.sqrt(unit_km2 / grid.cell_km2)
    _, first = np.unique(2 * _blocks(deposits.rows, deposits.columns, side) + deposits.in_training, return_index=True)
    return deposits.take(np.sort(first))


def _blocks(rows: np.ndarray, columns: np.ndarray, side: float) -> np.ndarray:
    """A number for each block of `side` cells. No block is smaller than a cell."""
    side = max(side, 1)
    return np.floor((rows + 0.5) / side) * MAX_SIDE + np.floor((columns + 0.5) / side)


class _Findings(NamedTuple):
    study: float
    training: float
    ranges: np.ndarray  # per layer, lowest and highest
    gaps: np.ndarray
    classes: list[np.ndarray]
    histograms: list[np.ndarray | None]
    sample: Sites
    deposits: Sites


def _survey(job: Job, stack: Stack, places: tuple[np.ndarray, np.ndarray], every: int) -> _Findings:
    study = training = 0.0
    low = high = np.full(len(stack.layers), np.nan)
    gaps, classes = np.zeros(len(stack.layers)), [np.empty(0)] * len(stack.layers)
    histograms: list[Any] = [0.0] * len(stack.layers)
    samples, deposits = [], []
    for part in job.map(partial(_survey_tile, stack, places, every), job.tiles(stack.grid, stack.sources)):
        study, training, gaps = study + part.study, training + part.training, gaps + part.gaps
        low, high = np.fmin(low, part.ranges[:, 0]), np.fmax(high, part.ranges[:, 1])
        classes = [np.union1d(so_far, new) for so_far, new in zip(classes, part.classes)]
        for layer, values in zip(stack.layers, classes):
            check_classes(layer.name, values)
        histograms = [
            None if so_far is None or new is None else so_far + new for so_far, new in zip(histograms, part.histograms)
        ]
        samples.append(part.sample)
        deposits.append(part.deposits)
    ranges = np.column_stack([low, high])
    return _Findings(study, training, ranges, gaps, classes, histograms, Sites.join(samples), Sites.join(deposits))


def _survey_tile(stack: Stack, places: tuple[np.ndarray, np.ndarray], every: int, window: Window) -> _Findings:
    tile = stack.read(window)
    training = tile.training()
    histograms = [histogram(cells, training.weights) for cells in training.layers]
    # A histogram's few values tell the range as well as all the cells do, and without a training area the classes too.
    trained = [cells if areas is None else Cells(values_in(areas)) for cells, areas in zip(training.layers, histograms)]
    studied = trained if tile.in_training is None else tile.batch.layers
    classes = [
        distinct_values(cells) if layer.categorical else np.empty(0) for layer, cells in zip(stack.layers, studied)
    ]
    ranges = np.array([_range(cells) for cells in trained])
    gaps = np.array([area_where(cells.missing, tile.batch.weights) for cells in tile.batch.layers])
    here = np.flatnonzero(window.holds(*places))
    deposits = sites_in(tile, places[0][here] - window.row, places[1][here] - window.column)
    sample = sites_in(tile, *lattice(window, every))
    areas = tile.batch.total_area(), training.total_area()
    return _Findings(*areas, ranges, gaps, classes, histograms, sample, deposits)


def lattice(window: Window, every: int) -> tuple[np.ndarray, np.ndarray]:
    """One cell in `every`, as rows and columns within the window, fixed to the grid.

    Each row is shifted by the golden ratio, so that no stripe in the data can hide between the samples.
    """
    shift = next(step for step in range(round(every * 0.618), every + 2) if math.gcd(step, every) == 1)
    first = ((window.row + np.arange(window.height)) * shift - window.column) % every
    columns = first[:, None] + np.arange(0, window.width, every)
    inside = columns < window.width
    return np.nonzero(inside)[0], columns[inside]


def sites_in(tile: Tile, rows: np.ndarray, columns: np.ndarray) -> Sites:
    index = rows * tile.window.width + columns
    if tile.inside is not None:
        kept = tile.inside[index]
        rows, columns, index = rows[kept], columns[kept], np.searchsorted(np.flatnonzero(tile.inside), index[kept])
    in_training = np.ones(len(index), bool) if tile.in_training is None else tile.in_training[index]
    return Sites(tile.batch.take(index), rows + tile.window.row, columns + tile.window.column, in_training)


def _range(cells: Cells) -> tuple[float, float]:
    known = cells.known()
    return (float(known.min()), float(known.max())) if known.size else (math.nan, math.nan)
