"""Evidence layers on one grid, with the study and training areas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..counting.cells import Batch, Cells
from ..wording import listed
from .align import Reader, Warped, align
from .areas import Area, Mask, footprint, mask_of
from .band import Band
from .crs import crs_name
from .evidence import check_layer_count, named_evidence, unique_names
from .extent import backdrops, require_overlap, working_grid
from .grid import Grid, Window
from .job import Blocked, Job
from .scratch import Remembered
from .shapes import Points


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

    def places(self) -> np.ndarray:
        """The row and column on the grid of each cell of the batch."""
        places = np.indices(self.window.shape, np.int32).reshape(2, -1)
        places += np.array([[self.window.row], [self.window.column]], np.int32)
        return (places if self.inside is None else places[:, self.inside]).T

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
    layers: Sequence[Evidence]
    study_area: Mask | None  # None for wherever any layer has data
    training_area: Mask | None = None

    @property
    def sources(self) -> list[Blocked]:
        masks = [mask for mask in (self.study_area, self.training_area) if mask is not None]
        return [*(layer.reader for layer in self.layers), *masks]

    @property
    def names(self) -> list[str]:
        return [layer.name for layer in self.layers]

    def outside(self, window: Window) -> np.ndarray:
        return np.zeros(window.shape, bool) if self.study_area is None else ~self.study_area.inside(window)

    def read_whole(self, window: Window) -> tuple[list[Cells], np.ndarray]:
        """Each layer's cells in the window's shape, and where any of them is missing or the study area ends."""
        layers = [layer.reader.read(window) for layer in self.layers]
        gaps = [cells.missing for cells in layers if cells.missing is not None]
        return layers, reduce(np.logical_or, gaps, self.outside(window))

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
    keep_tiles: bool = True,
    deposits: Points | None = None,
) -> Stack:
    """Evidence to fit or apply a model, in name order, so that sums don't depend on the order given.

    `keep_tiles` spares later passes the decoding, at a small cost to the first. `deposits` help to tell where the
    study is, if it has no area.
    """
    given = named_evidence(job, categorical, continuous)
    bands = [band for _, band, _ in given]
    grid = working_grid(bands, study_area, deposits)
    if study_area is None and (larger := backdrops(bands, deposits)):
        names = listed([f"'{band.name}'" for band in larger])
        job.warn(
            f"The map covers the ground of the other layers, and not all that of {names}, which is far larger. "
            "To map more or less, give a study area."
        )
    job.info(f"The grid has {grid.describe()}.")
    layers = []
    for name, band, is_classes in given:
        reader = reader_on(job, band, grid, is_classes)
        layers.append(Evidence(name, band, is_classes, for_several_passes(job, band, reader) if keep_tiles else reader))
    study, training = (None if area is None else mask_of(job, area, grid) for area in (study_area, training_area))
    return Stack(grid, layers, study, training)


def align_bands(job: Job, bands: Sequence[Band], study_grid: Band | None = None) -> Stack:
    """Measurements to make new evidence from, in the order given, on the study grid or the finest band's lattice."""
    check_layer_count(len(bands))
    for band in bands:
        require_overlap(band, [study_grid or bands[0]])
    grid = working_grid(bands, study_grid)
    layers = [Evidence(name, band, False, reader_on(job, band, grid)) for name, band in zip(unique_names(bands), bands)]
    return Stack(grid, layers, None if study_grid is None else footprint(study_grid))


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
