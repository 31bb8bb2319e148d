"""The optional study grid of the tools that make evidence from rasters."""

from __future__ import annotations

from ...core.raster.band import Band
from .. import parameters as p
from ..run import Run


def optional_grid() -> p.Parameter:
    about = "The result has this raster's cells, and is nodata where this is. Empty keeps the finest input's cells."
    return p.raster("GRID", "Study grid", about, optional=True)


def read_grid(run: Run) -> Band | None:
    return run.band("GRID") if run.given("GRID") else None
