"""A knowledge-driven map from rasters of fuzzy membership."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...belief.fuzzy import Overlay
from ...errors import InputError
from ...raster.aligned import Aligned, align_bands
from ...raster.band import Band
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.writing import RasterOutput, Written, write_raster
from ...wording import number

ROUNDING = 1e-6


def fuzzy_overlay(
    job: Job, bands: Sequence[Band], overlay: Overlay, path: str | Path, name: str, grid: Band | None = None
) -> Written:
    """Nodata wherever a layer is: leaving the layer out there would raise AND, the product and gamma."""
    if len(bands) < 2:
        raise InputError("An overlay needs at least two membership layers.")
    overlay.check(len(bands))
    for band, weight in zip(bands, overlay.weights):
        job.info(f"'{band.name}' has the weight {number(weight)}.")
    layers = align_bands(job, bands, grid)
    task = partial(_overlaid, layers, overlay)
    return write_raster(job, layers.grid, RasterOutput(path, [name]), task, layers.sources)


def _overlaid(layers: Aligned, overlay: Overlay, window: Window) -> np.ndarray:
    memberships = [
        _membership(name, reader.read(window).floats()) for name, reader in zip(layers.names, layers.readers)
    ]
    result = overlay.combine(memberships).astype(np.float32, copy=False)
    np.copyto(result, np.nan, where=layers.outside(window))
    return result


def _membership(name: str, values: np.ndarray) -> np.ndarray:
    low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
    if low < -ROUNDING or high > 1 + ROUNDING:
        raise InputError(
            f"'{name}' holds {number(low if low < -ROUNDING else high)}, but memberships run from 0 to 1. "
            "Convert it with one of QGIS's 'Fuzzify raster' tools."
        )
    return values.clip(0, 1) if low < 0 or high > 1 else values
