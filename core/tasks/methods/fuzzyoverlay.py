"""A knowledge-driven map from rasters of fuzzy membership."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...belief.fuzzy import Overlay
from ...errors import InputError
from ...numbers import read_numbers
from ...raster.evidence import data_bands
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.stack import Stack, align_bands
from ...raster.writing import RasterOutput, Written, write_raster
from ...wording import number
from ..origin import Origin, Part, mark, record_origin
from ..rasters import FilePath, Raster, Rasters, as_band, as_bands, destination

ROUNDING = 1e-6


def fuzzy_overlay(
    memberships: Rasters,
    output: FilePath | None = None,
    *,
    operator: str = "AND",
    gamma: float = 0.9,
    weights: Sequence[float] | str = (),
    grid: Raster | None = None,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Combine rasters of membership, each from 0 (unfavourable) to 1, into a rank.

    operator: 'AND', 'OR', 'product', 'sum', 'gamma' or 'weighted'.
    gamma: from 0, which gives the product, to 1, which gives the sum.
    weights: one per layer, for the weighted mean. Text such as '3, 2, 1' or '50% 30% 20%' serves too.

    The result is nodata wherever a layer is: leaving the layer out there would raise AND, the product and gamma.
    """
    if isinstance(weights, str):
        weights = read_numbers(weights.replace("%", " "), "weight", decimal_commas=True)
    with working(job) as job:
        bands, overlay = data_bands(job, as_bands(job, memberships)), Overlay(operator, gamma, weights)
        if len(bands) < 2:
            raise InputError("An overlay needs at least two membership layers.")
        overlay.check(len(bands))
        for band, weight in zip(bands, weights):
            job.info(f"'{band.name}' has the weight {number(weight)}.")
        layers = align_bands(job, bands, None if grid is None else as_band(job, grid))
        name = name or ("Index overlay" if operator == "weighted" else f"Fuzzy {operator}")
        path = destination(output, "overlay")
        rule = {"kind": "overlay", "operator": operator, "gamma": gamma, "weights": list(map(float, weights))}
        record_origin(
            job, path, Origin(rule=rule, parts=[Part(each.name, [each.band], None) for each in layers.layers])
        )
        raster = RasterOutput(path, [name], metadata=mark(path))
        return write_raster(job, layers.grid, raster, partial(_overlaid, layers, overlay), layers.sources)


def _overlaid(layers: Stack, overlay: Overlay, window: Window) -> np.ndarray:
    memberships = [_membership(layer.name, layer.reader.read(window).floats()) for layer in layers.layers]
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
