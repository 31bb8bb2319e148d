"""Evidence layers on one grid, with the study and training areas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..counting.cells import Batch
from ..errors import InputError
from .align import Reader, Warped, align
from .areas import Area, Mask, mask_of
from .band import Band
from .crs import crs_name
from .grid import Grid, Window
from .job import Blocked, Job
from .scratch import Remembered

MAX_LAYERS = 500


class Evidence(NamedTuple):
    name: str
    band: Band
    categorical: bool
    reader: Reader


class Tile(NamedTuple):
    """The cells of a window that lie in the study area."""

    window: Window
    batch: Batch
    inside: np.ndarray | None  # over the flat window; None if all are
    in_training: np.ndarray | None  # over the batch; None if all are

    def training(self) -> Batch:
        return self.batch if self.in_training is None else self.batch.take(self.in_training)

    def spread(self, values: np.ndarray, nodata: float = np.nan) -> np.ndarray:
        """One value per cell of the batch, laid out as the window."""
        if self.inside is None:
            return values.reshape(self.window.shape)
        result = np.full(self.inside.shape, nodata, values.dtype)
        result[self.inside] = values
        return result.reshape(self.window.shape)


@dataclass(frozen=True)
class Stack:
    grid: Grid
    layers: Sequence[Evidence]  # in name order, so that sums don't depend on the order given
    study_area: Mask | None  # None for wherever any layer has data
    training_area: Mask | None

    @property
    def sources(self) -> list[Blocked]:
        masks = [mask for mask in (self.study_area, self.training_area) if mask is not None]
        return [*(layer.reader for layer in self.layers), *masks]

    def read(self, window: Window) -> Tile:
        inside = None if self.study_area is None else self.study_area.inside(window).ravel()
        if inside is not None and not inside.any():
            corner = window._replace(height=1, width=1)  # a single cell tells each layer's type
            return Tile(window, self._batch(corner).take(slice(0)), inside, None)
        batch = self._batch(window)
        gaps = [cells.missing for cells in batch.layers if cells.missing is not None]
        if inside is None and len(gaps) == len(self.layers):
            inside = ~reduce(np.logical_and, gaps)
        in_training = None if self.training_area is None else self.training_area.inside(window).ravel()
        if inside is None or inside.all():
            return Tile(window, batch, None, in_training)
        return Tile(window, batch.take(inside), inside, None if in_training is None else in_training[inside])

    def _batch(self, window: Window) -> Batch:
        return Batch([layer.reader.read(window).ravel() for layer in self.layers], self.grid.weights(window))


def build_stack(
    job: Job,
    categorical: Sequence[Band] = (),
    continuous: Sequence[Band] = (),
    study_area: Area | None = None,
    training_area: Area | None = None,
) -> Stack:
    given = [(band, True) for band in categorical] + [(band, False) for band in continuous]
    if not given:
        raise InputError("There is no evidence. Choose at least one categorical or continuous raster.")
    if len(given) > MAX_LAYERS:
        raise InputError(f"There are {len(given)} evidence layers, counting each band. The limit is {MAX_LAYERS}.")
    given.sort(key=lambda item: (item[0].name, item[0].file.path, item[0].index))
    bands = [band for band, _ in given]
    grid = working_grid(bands, study_area)
    job.info(f"The grid has {grid.describe()}.")
    layers = [
        Evidence(name, band, is_classes, for_several_passes(job, band, reader_on(job, band, grid, is_classes)))
        for name, (band, is_classes) in zip(unique_names(bands), given)
    ]
    study, training = (None if area is None else mask_of(job, area, grid) for area in (study_area, training_area))
    return Stack(grid, sorted(layers, key=lambda layer: layer.name), study, training)


def working_grid(bands: Sequence[Band], area: Area | None = None) -> Grid:
    """A raster area's own grid; otherwise the finest band's lattice, over the polygons or over all the bands."""
    if isinstance(area, Band):
        return _with_some_crs(area.grid, bands)
    lattice = _with_some_crs(_finest(bands), bands)
    if area is not None:
        return lattice.covering(area.polygons().in_crs(lattice.crs).bounds)
    bounds = np.array([found for band in bands if (found := band.grid.bounds_in(lattice.crs))])
    (left, bottom), (right, top) = bounds[:, :2].min(axis=0).tolist(), bounds[:, 2:].max(axis=0).tolist()
    return lattice.covering((left, bottom, right, top))


def reader_on(job: Job, band: Band, grid: Grid, categorical: bool = False) -> Reader:
    """`align`, with a line in the log for anything that was assumed or resampled."""
    if grid.crs and not band.crs:
        job.warn(f"'{band.name}' has no CRS, so it is taken to be in {crs_name(grid.crs)}.")
    reader = align(band, grid, categorical)
    if isinstance(reader, Warped):
        job.info(reader.describe())
    return reader


def for_several_passes(job: Job, band: Band, reader: Reader) -> Reader:
    return Remembered(reader, job.scratch) if band.encoded or isinstance(reader, Warped) else reader


def unique_names(bands: Sequence[Band]) -> list[str]:
    """A repeated name becomes 'name (2)', 'name (3)' and so on."""
    given = {band.name for band in bands}
    names: list[str] = []
    for band in bands:
        name, copy = band.name, 1
        while name in names or (copy > 1 and name in given):
            copy += 1
            name = f"{band.name} ({copy})"
        names.append(name)
    return names


def _finest(bands: Sequence[Band]) -> Grid:
    """Cells that differ only by rounding count as equal, and the first name wins."""
    return min(bands, key=lambda band: (float(f"{band.grid.cell_km2:.4g}"), band.name, band.transform)).grid


def _with_some_crs(grid: Grid, bands: Sequence[Band]) -> Grid:
    return replace(grid, crs=grid.crs or next((band.crs for band in bands if band.crs), ""))
