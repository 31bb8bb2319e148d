"""One band divided by another."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...errors import InputError
from ...raster.evidence import require_measurements
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.scene import without_border
from ...raster.stack import Stack, align_bands
from ...raster.writing import RasterOutput, Written, write_raster
from ..rasters import FilePath, Raster, Rasters, as_band, destination


def band_ratio(
    image: Rasters,
    output: FilePath | None = None,
    *,
    numerator: int = 1,
    denominator: int | None = None,
    denominator_image: Rasters | None = None,
    grid: Raster | None = None,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Divide one band by another, such as ASTER 4 by 6 for clay alteration.

    numerator, denominator: band numbers, from 1. The denominator is by default band 2 of the image, or band 1 of
        `denominator_image` if it has a raster of its own.
    grid: a raster whose cells the result takes. The bands are aligned first and divided after.

    The ratio is nodata where either band is, or the denominator is 0.
    """
    with working(job) as job:
        above = as_band(job, image, numerator)
        below_in, usual = (image, 2) if denominator_image is None else (denominator_image, 1)
        below = as_band(job, below_in, usual if denominator is None else denominator)
        if above.source == below.source:
            raise InputError(f"'{above.name}' is both numerator and denominator. Choose two different bands.")
        pair = without_border(job, [require_measurements(above), require_measurements(below)])
        bands = align_bands(job, pair, None if grid is None else as_band(job, grid))
        ratio = RasterOutput(destination(output, "ratio"), [name or f"{above.name} / {below.name}"])
        return write_raster(job, bands.grid, ratio, partial(_ratios, bands), bands.sources)


def _ratios(bands: Stack, window: Window) -> np.ndarray:
    (above, below), missing = bands.read_whole(window)
    precision = np.result_type(above.values.dtype, below.values.dtype, np.float32)
    with np.errstate(all="ignore"):
        ratios = np.divide(above.values, below.values, dtype=precision).astype(np.float32, copy=False)
    np.copyto(ratios, np.nan, where=missing | ~np.isfinite(ratios))
    return ratios
