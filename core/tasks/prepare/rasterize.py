"""Features as a raster of named classes on the study grid."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ...counting.classes import MAX_CLASSES
from ...errors import InputError
from ...raster.areas import Mask, footprint
from ...raster.burning import Burner
from ...raster.extent import require_overlap
from ...raster.features import Features
from ...raster.grid import Window
from ...raster.job import Job, working
from ...raster.writing import RasterOutput, Written, class_type, write_raster
from ...wording import counted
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
        require_overlap(shapes, [band])
        if field:
            name, (values, names) = name or f"{table.name}: {field}", class_codes(table, field)
            raster = RasterOutput(path, [name], class_type(list(names)) if names else np.float64, names)
            by_feature = [raster.nodata if value is None else value for value in [*values, None]]
            if blank := values.count(None):
                job.warn(f"{counted(blank, 'feature')} of '{table.name}' had no value and became nodata.")
        else:
            raster = RasterOutput(path, [name or table.name], np.uint8, {0: "absent", 1: "present"})
            by_feature = [*[1] * len(table), 0]
        mask = footprint(band)
        task = partial(_burn, Burner(shapes, band.grid), mask, np.array(by_feature, raster.dtype), raster.nodata)
        return write_raster(job, band.grid, raster, task, [mask])


def class_codes(table: Features, field: str) -> tuple[list[Any], dict[int, str]]:
    """Each feature's code, or None for a blank, and the name of each code. Measurements stay as they are, unnamed."""
    cells, texts = table.cells(field), table.texts(field)
    distinct = {cell: text for cell, text in zip(cells, texts) if text}
    if not distinct:
        raise InputError(f"The field '{field}' of '{table.name}' is empty in every feature. Choose another, or none.")
    if any(isinstance(cell, str) for cell in distinct):
        codes = {text: code for code, text in enumerate(sorted(set(distinct.values())), 1)}
        if len(codes) > MAX_CLASSES:
            raise InputError(
                f"The field '{field}' of '{table.name}' has {len(codes):,} different values; the limit is "
                f"{MAX_CLASSES:,} classes. Choose a field of rock types or the like."
            )
        return [codes.get(text) for text in texts], {code: text for text, code in codes.items()}
    values = [cell if text else None for cell, text in zip(cells, texts)]
    are_codes = all(float(cell).is_integer() and abs(cell) < 2**31 - 1 for cell in distinct)
    if are_codes and len(distinct) <= MAX_CLASSES:
        return values, {int(cell): distinct[cell] for cell in sorted(distinct)}
    return values, {}


def _burn(burner: Burner, mask: Mask, by_feature: np.ndarray, nodata: Any, window: Window) -> np.ndarray:
    values, inside = burner.paint(window, by_feature), mask.inside(window)
    if not inside.all():
        values[~inside] = nodata
    return values
