"""Study and training areas, from polygons or from a raster."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, Union

import numpy as np

from .align import Reader, align
from .band import Band
from .burning import Burner
from .grid import Grid, Window
from .job import Job
from .library import release_cache
from .shapes import Shapes

Area = Union[Band, Shapes]


class Mask(Protocol):
    @property
    def block(self) -> tuple[int, int]: ...

    def inside(self, window: Window) -> np.ndarray: ...


@dataclass(frozen=True)
class RasterMask:
    reader: Reader
    zero_is_outside: bool = False

    @property
    def block(self) -> tuple[int, int]:
        return self.reader.block

    def inside(self, window: Window) -> np.ndarray:
        cells = self.reader.read(window)
        return cells.present() & (cells.values != 0) if self.zero_is_outside else cells.present()


def mask_of(job: Job, area: Area, grid: Grid) -> Mask:
    """A raster's area is wherever it has data, less the zeros if it holds only 0 and one other value."""
    if isinstance(area, Shapes):
        return Burner(area.polygons(), grid)
    return RasterMask(align(area, grid, categorical=True), _is_yes_or_no(job, area))


def footprint(band: Band) -> RasterMask:
    """Wherever the band has data, on its own grid: the ground that a tool with a GRID input fills."""
    return RasterMask(align(band, band.grid, categorical=True))


def _is_yes_or_no(job: Job, band: Band) -> bool:
    seen: set[float] = set()
    for window in Grid(0, 0, 1, 1, band.width, band.height).tiles(*job.tile_shape(band.width, [band])):
        job.check()
        known = band.read(window).known()
        release_cache()
        if known.size:
            low, high = known.min(), known.max()
            seen |= {low, high, *known[(known != low) & (known != high)][:1]}
        if len(seen) > 2:
            return False
    return len(seen) == 2 and 0 in seen
