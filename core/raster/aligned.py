"""Bands read side by side on one grid, in the order given, for the tools that make new evidence from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..counting.cells import Cells
from ..errors import InputError
from .align import Reader
from .areas import Mask, footprint
from .band import Band
from .crs import crs_name
from .grid import Grid, Window
from .job import Blocked, Job
from .stack import MAX_LAYERS, reader_on, unique_names, working_grid


@dataclass(frozen=True)
class Aligned:
    grid: Grid
    names: Sequence[str]
    readers: Sequence[Reader]
    study_area: Mask | None

    @property
    def sources(self) -> list[Blocked]:
        return [*self.readers, *filter(None, [self.study_area])]

    def read(self, window: Window) -> tuple[list[Cells], np.ndarray]:
        """Each band's cells, and where any of them is missing or the study area ends."""
        layers = [reader.read(window) for reader in self.readers]
        gaps = [cells.missing for cells in layers if cells.missing is not None]
        return layers, reduce(np.logical_or, gaps, self.outside(window))

    def outside(self, window: Window) -> np.ndarray:
        return np.zeros(window.shape, bool) if self.study_area is None else ~self.study_area.inside(window)


def align_bands(job: Job, bands: Sequence[Band], study_grid: Band | None = None) -> Aligned:
    """On the study grid or, without one, on the finest band's lattice. Refuses a band that lies elsewhere."""
    if len(bands) > MAX_LAYERS:
        raise InputError(f"There are {len(bands)} layers, counting each band. The limit is {MAX_LAYERS}.")
    for band in bands:
        _require_overlap(band, study_grid or bands[0])
    grid = working_grid(bands, study_grid)
    readers = [reader_on(job, band, grid) for band in bands]
    return Aligned(grid, unique_names(bands), readers, None if study_grid is None else footprint(study_grid))


def _require_overlap(band: Band, other: Band) -> None:
    (west, south, east, north), bounds = other.grid.bounds(), band.grid.bounds_in(other.crs)
    if bounds is None or bounds[0] >= east or bounds[2] <= west or bounds[1] >= north or bounds[3] <= south:
        raise InputError(
            f"'{band.name}' ({crs_name(band.crs)}) lies wholly outside '{other.name}' ({crs_name(other.crs)}). "
            "Check the CRS of both."
        )
