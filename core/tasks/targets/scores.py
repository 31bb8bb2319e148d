"""A map's scores, and how a score ranks among them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...counting.binning import Distribution
from ...counting.cells import Batch, Cells, area_where
from ...errors import InputError
from ...raster.align import Reader
from ...raster.band import Band
from ...raster.burning import Burner
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.stack import for_several_passes, reader_on
from ...raster.survey import lattice

SAMPLE_CELLS = 1 << 20
SPOT_RUNS, SPOTS_PER_RUN = 20, 10
READ_TOGETHER = 256, 1024  # rows and columns


class Scores(NamedTuple):
    """A map on its own grid, turned so that high is good."""

    band: Band
    reader: Reader
    sign: int
    dtype: np.dtype
    available: Burner | None = None
    excluded: Burner | None = None

    @classmethod
    def of(cls, job: Job, band: Band, low_is_good: bool = False) -> Scores:
        dtype = band.read(Window(0, 0, 1, 1)).floats().dtype
        reader = for_several_passes(job, band, reader_on(job, band, band.grid, categorical=True))
        return cls(band, reader, -1 if low_is_good else 1, dtype)

    @property
    def is_restricted(self) -> bool:
        return self.available is not None or self.excluded is not None

    def read(self, window: Window) -> np.ndarray:
        """NaN where there is none, and where the ground may not be taken."""
        values = self.reader.read(window).floats(self.dtype)
        values *= self.sign
        values += 0  # makes −0 the same as 0
        if self.available is not None:
            values[~self.available.inside(window)] = np.nan
        if self.excluded is not None:
            values[self.excluded.inside(window)] = np.nan
        return values


class Ranks:
    """The share of the ground that scores better than a score does."""

    def __init__(self, scores: np.ndarray, weights: np.ndarray | None) -> None:
        distribution = Distribution(Cells.of(scores), weights)
        self._values, self.highest = distribution.values, distribution.values[-1]
        self._from_top = np.append(np.cumsum(distribution.areas[::-1])[::-1], 0) / distribution.areas.sum()

    def better(self, scores: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(scores), np.nan, self._from_top[np.searchsorted(self._values, scores, "right")])

    def as_good(self, scores: np.ndarray) -> np.ndarray:
        """With the ground that ties. A score above all of the sample counts as its best."""
        first = np.minimum(np.searchsorted(self._values, scores), len(self._values) - 1)
        return np.where(np.isnan(scores), np.nan, self._from_top[first])


class Census(NamedTuple):
    area: float  # with a score, in cells of the grid's mean size
    ranks: Ranks  # exact up to `SAMPLE_CELLS` cells
    sample: np.ndarray  # the rows and columns of those that it ranks

    @property
    def spots(self) -> np.ndarray:
        """A few of them from all over the map, in runs that are cheap to read."""
        count = self.sample.shape[1]
        starts = np.linspace(0, count - 1, SPOT_RUNS).astype(int)
        return self.sample[:, np.unique((starts[:, None] + np.arange(SPOTS_PER_RUN)) % count)]


def take_census(job: Job, scores: Scores) -> Census:
    grid = scores.band.grid
    task = partial(_census_tile, scores, math.ceil(grid.width * grid.height / SAMPLE_CELLS))
    areas, places, values = zip(*job.map(task, job.tiles(grid, [scores.reader])))
    if not sum(areas) and scores.is_restricted:
        raise InputError(
            f"No ground of '{scores.band.name}' is both available and not excluded. Check that AVAILABLE and "
            "EXCLUDED are not swapped, and their CRS. A cell counts if its centre does."
        )
    if not sum(areas):
        raise InputError(f"'{scores.band.name}' has no cells with a value. Check its nodata value.")
    sample = np.hstack(places)
    order = np.argsort(sample[0].astype(np.int64) * grid.width + sample[1], kind="stable")  # whatever the tiles
    sample = sample[:, order]
    return Census(sum(areas), Ranks(np.concatenate(values)[order], grid.row_weights(sample[0])), sample)


def _census_tile(scores: Scores, every: int, window: Window) -> tuple[float, np.ndarray, np.ndarray]:
    values = scores.read(window)
    scored = ~np.isnan(values)
    rows, columns = lattice(window, every)
    kept = scored[rows, columns]
    if not kept.any():  # so that a map of a few cells in a vast frame has a sample too
        rows, columns = np.unravel_index([scored.argmax()], window.shape)
        kept = scored[rows, columns]
    rows, columns = rows[kept], columns[kept]
    places = np.array([rows + window.row, columns + window.column], np.int32)
    return area_where(scored.ravel(), scores.band.grid.weights(window)), places, values[rows, columns]


def read_places(job: Job, readers: Sequence[Reader], rows: np.ndarray, columns: np.ndarray) -> Batch:
    """The layers at one or more cells of their grid, reading only round about them."""
    height, width = READ_TOGETHER
    keys = rows // height * (columns.max() // width + 1) + columns // width
    order = np.argsort(keys, kind="stable")
    groups = np.split(np.array([rows, columns])[:, order], np.flatnonzero(np.diff(keys[order])) + 1, axis=1)
    batch = Batch.join(list(job.map(partial(_read_group, readers), groups, local=True)))
    return batch.take(np.argsort(order))._replace(places=np.column_stack([rows, columns]))


def _read_group(readers: Sequence[Reader], places: np.ndarray) -> Batch:
    corner = places.min(axis=1, keepdims=True)
    window = Window(*corner.ravel().tolist(), *(np.ptp(places, axis=1) + 1).tolist())
    return Batch([reader.read(window).take(tuple(places - corner)) for reader in readers])
