"""Low-pass and high-pass filters and the local singularity index, sized in metres."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...errors import InputError, check_choice
from ...geophysics.singularity import singularity_index
from ...raster.align import in_fixed_windows
from ...raster.evidence import require_measurements
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.reach import cell_size, require_reach
from ...raster.smoothing import Smoother, gaussian_smoother
from ...raster.stack import Stack, align_bands
from ...raster.writing import RasterOutput, Written, write_raster
from ...wording import number
from ..rasters import FilePath, Raster, as_band, destination

FILTERS = {"lowpass": "low-pass", "highpass": "high-pass", "singularity": "singularity"}
USUAL_RADIUS = 10  # cells
WIDEST_SINGULARITY = 250  # cells
SINGULARITY_WINDOW = (256, 512)


def filter_band(
    raster: Raster,
    output: FilePath | None = None,
    *,
    kind: str = "lowpass",
    radius: float | None = None,
    grid: Raster | None = None,
    band: int = 1,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Separate a survey's regional trend from its local anomalies.

    kind: 'lowpass' is Σ w·value / Σ w over the cells with data, where w is a Gaussian of the ground distance with
        σ = radius / 2, the spread of a circle of that radius. 'highpass' is the value less that. 'singularity' is
        Cheng's (2007) index α in mean ∝ size^(α − 2), over squares from one cell up to the radius either way. It is
        below 2 where the ground is enriched against its surroundings, and needs values above 0.
    radius: in metres. By default ten cells. For the singularity index, from one cell to 250.
    grid: a raster whose cells the result takes.
    """
    check_choice(kind, list(FILTERS))
    with working(job) as job:
        source = require_measurements(as_band(job, raster, band))
        layers = align_bands(job, [source], None if grid is None else as_band(job, grid))
        radius = USUAL_RADIUS * cell_size(layers.grid) if radius is None else radius
        require_reach(layers.grid, radius, "The radius")
        if kind == "singularity":
            task, unit = partial(_singularity, layers, _reach_in_cells(layers, radius)), ""
        else:
            smoother = gaussian_smoother(job, layers.layers[0].reader, layers.grid, radius / 2)
            task, unit = partial(_filtered, layers, smoother, kind == "highpass"), source.unit
        name = name or f"{source.name}, {FILTERS[kind]} {number(radius)} m"
        result = RasterOutput(destination(output, kind), [name], metadata={"unit": unit} if unit else {})
        return write_raster(job, layers.grid, result, task, layers.sources)


def _filtered(layers: Stack, smoother: Smoother, residual: bool, window: Window) -> np.ndarray:
    (cells,), missing = layers.read_whole(window)
    if missing.all():
        return np.full(window.shape, np.nan, np.float32)
    values = cells.floats()
    trend = smoother.means(window).astype(values.dtype)
    result = (values - trend if residual else trend).astype(np.float32, copy=False)
    np.copyto(result, np.nan, where=missing)
    return result


def _reach_in_cells(layers: Stack, radius: float) -> tuple[int, int]:
    """Rows and columns."""
    height, width = (float(sizes.mean()) for sizes in layers.grid.cell_metres)
    if radius > (limit := WIDEST_SINGULARITY * min(height, width)):
        raise InputError(
            f"The radius is {number(radius)} m, but the singularity index reaches {WIDEST_SINGULARITY} cells at most, "
            f"which is {number(limit)} m. Give a smaller radius, or a coarser study grid."
        )
    return max(round(radius / height), 1), max(round(radius / width), 1)


def _singularity(layers: Stack, reach: tuple[int, int], window: Window) -> np.ndarray:
    (layer,) = layers.layers

    def index(fixed: Window) -> np.ndarray:
        values = layer.reader.read(fixed.grown(*reach)).floats(float)
        if (lowest := np.fmin.reduce(values, None)) < 0:
            raise InputError(
                f"'{layer.name}' holds {number(lowest)}, but the singularity index needs amounts above 0. Give "
                "concentrations and not their logarithms, or for magnetics the analytic signal."
            )
        return singularity_index(values, reach)

    # Running sums round by where they start, so they start at the same places whatever the tiles.
    result = in_fixed_windows(window, SINGULARITY_WINDOW, layers.grid, index, np.float32(np.nan))
    np.copyto(result, np.nan, where=layers.outside(window))
    return result
