"""One band divided by another."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from ...raster.band import Band
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.scene import without_border
from ...raster.stack import Stack, align_bands
from ...raster.writing import RasterOutput, Written, write_raster


def band_ratio(
    job: Job, numerator: Band, denominator: Band, path: str | Path, name: str, grid: Band | None = None
) -> Written:
    """Nodata where either band is, or the denominator is 0. The bands are aligned first and divided after."""
    bands = align_bands(job, without_border(job, [numerator, denominator]), grid)
    return write_raster(job, bands.grid, RasterOutput(path, [name]), partial(_ratios, bands), bands.sources)


def _ratios(bands: Stack, window: Window) -> np.ndarray:
    (above, below), missing = bands.read_whole(window)
    precision = np.result_type(above.values.dtype, below.values.dtype, np.float32)
    with np.errstate(all="ignore"):
        ratios = np.divide(above.values, below.values, dtype=precision).astype(np.float32, copy=False)
    np.copyto(ratios, np.nan, where=missing | ~np.isfinite(ratios))
    return ratios
