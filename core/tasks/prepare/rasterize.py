"""Features as a raster of named classes on the study grid."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ...counting.classes import MAX_CLASSES
from ...errors import InputError
from ...raster.areas import Mask, footprint
from ...raster.crs import crs_name
from ...raster.features import Features
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.shapes import Burner
from ...raster.writing import RasterOutput, Written, class_type, write_raster
from ...wording import counted, listed
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import Table, as_features, as_shapes


def rasterize(
    features: Table,
    grid: Raster,
    output: FilePath | None = None,
    *,
    field: str = "",
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Features as classes on a grid. Where they overlap, the later one wins.

    features: polygons, which take the cells whose centre they hold, or lines and points, which take those they touch.
    grid: a raster whose cells the result takes, such as `study_grid` makes.
    field: text becomes named classes, numbered in alphabetical order, and numbers are kept. Unmapped ground is nodata.
        Without a field, cells are 1 where a feature is present and 0 where none is.
    """
    with working(job) as job:
        band, table = as_band(job, grid), as_features(job, features)
        shapes, path = as_shapes(job, table), destination(output, "classes")
        burner, mask = Burner(shapes.in_crs(band.crs), band.grid), footprint(band)
        left, bottom, right, top = burner.shapes.bounds
        west, south, east, north = band.grid.bounds()
        if left > east or right < west or bottom > north or top < south:
            raise InputError(
                f"'{shapes.name}' ({crs_name(shapes.crs)}) lies wholly outside the grid ({crs_name(band.crs)}). "
                "Check the CRS of both."
            )
        if field:
            values = field_values(table, field)
            raster, codes = _coding(path, name or f"{table.name}: {field}", set(values) - {None})
            by_feature = [codes.get(value, raster.nodata) for value in [*values, None]]
            if blank := values.count(None):
                job.warn(f"{counted(blank, 'feature')} of '{table.name}' had no value and became nodata.")
        else:
            raster = RasterOutput(path, [name or table.name], np.uint8, {0: "absent", 1: "present"})
            by_feature = [1] * len(table) + [0]
        task = partial(_burn, burner, mask, np.array(by_feature, raster.dtype), raster.nodata)
        return write_raster(job, band.grid, raster, task, [burner, mask])


def field_values(table: Features, field: str) -> list[Any]:
    """One per feature, without spaces around text, and None for a blank. Capitals in the field's name don't matter."""
    spellings = {column.casefold(): column for column in table.columns}
    column = field if field in table.columns else spellings.get(field.casefold())
    if column is None:
        raise InputError(f"'{table.name}' has no field '{field}'. It has {listed(list(table.columns), 30) or 'none'}.")
    values = (value.strip() if isinstance(value, str) else value for value in table.values[column])
    return [None if value == "" or value != value else value for value in values]


def _coding(path: str, name: str, values: set[Any]) -> tuple[RasterOutput, dict[Any, Any]]:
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
