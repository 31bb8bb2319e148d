"""Features as a raster of named classes on the study grid."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...counting.classes import MAX_CLASSES
from ...errors import InputError
from ...raster.areas import Mask, footprint
from ...raster.band import Band
from ...raster.crs import crs_name
from ...raster.grid import Window
from ...raster.job import Job
from ...raster.shapes import Burner, Shapes
from ...raster.writing import RasterOutput, Written, class_type, write_raster
from ...wording import counted


def rasterize(
    job: Job, shapes: Shapes, grid: Band, path: str | Path, name: str, attributes: Sequence[Any] | None = None
) -> Written:
    """Without `attributes`, 1 for present and 0 for absent.

    With one per feature, text becomes classes numbered in alphabetical order, numbers are kept, and the rest is nodata.
    """
    burner, mask = Burner(shapes.in_crs(grid.crs), grid.grid), footprint(grid)
    left, bottom, right, top = burner.shapes.bounds
    west, south, east, north = grid.grid.bounds()
    if left > east or right < west or bottom > north or top < south:
        raise InputError(
            f"'{shapes.name}' ({crs_name(shapes.crs)}) lies wholly outside the grid ({crs_name(grid.crs)}). "
            "Check the CRS of both."
        )
    if attributes is None:
        output = RasterOutput(path, [name], np.uint8, {0: "absent", 1: "present"})
        by_feature = [1] * (int(shapes.owners.max()) + 1) + [0]
    else:
        values = [(value.strip() or None) if isinstance(value, str) else value for value in attributes]
        output, codes = _coding(path, name, {value for value in values if value is not None and value == value})
        by_feature = [codes.get(value, output.nodata) for value in [*values, None]]
        if blank := sum(value not in codes for value in values):
            job.warn(f"{counted(blank, 'feature')} of '{shapes.name}' had no value and became nodata.")
    task = partial(_burn, burner, mask, np.array(by_feature, output.dtype), output.nodata)
    return write_raster(job, grid.grid, output, task, [burner, mask])


def _coding(path: str | Path, name: str, values: set[Any]) -> tuple[RasterOutput, dict[Any, Any]]:
    if not values:
        raise InputError(f"The field for '{name}' is empty in every feature. Choose another, or none.")
    if any(isinstance(value, str) for value in values):
        if len(values) > MAX_CLASSES:
            raise InputError(
                f"The field for '{name}' has {len(values):,} different values; the limit is {MAX_CLASSES:,} classes. "
                "Choose a field of rock types or the like."
            )
        codes = {value: code for code, value in enumerate(sorted(values, key=str), 1)}
    elif len(values) <= MAX_CLASSES and all(float(value).is_integer() and abs(value) < 2**31 - 1 for value in values):
        codes = {int(value): int(value) for value in sorted(values)}
    else:
        return RasterOutput(path, [name], np.float64), {value: value for value in values}
    names = {code: str(value) for value, code in codes.items()}
    return RasterOutput(path, [name], class_type(list(names)), names), codes


def _burn(burner: Burner, mask: Mask, by_feature: np.ndarray, nodata: Any, window: Window) -> np.ndarray:
    values = by_feature.take(burner.owners(window), mode="wrap")  # no feature is −1, the last entry
    values[~mask.inside(window)] = nodata
    return values
