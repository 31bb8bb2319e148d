"""A grid for a study area, on which all the evidence is then made."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...raster.crs import as_wkt, crs_name, units_of
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.shapes import Burner, Shapes
from ...raster.writing import RasterOutput, RasterWriter, Written
from ...wording import number

WIDEST_UTM = 12  # degrees of longitude, over which one zone's areas stay within about 1 %


def study_grid(
    job: Job, area: Shapes, cell_size: float, path: str | Path, crs: str = "", name: str = "Study area"
) -> Written:
    """1 inside the polygons and nodata outside. `cell_size` is in metres, or in degrees if `crs` is geographic."""
    if not cell_size > 0:
        raise InputError(f"The cell size is {number(cell_size)}, but must be above 0.")
    polygons = area.polygons()
    crs = as_wkt(crs or _default_crs(polygons))
    polygons, units = polygons.in_crs(crs), units_of(crs)
    size, unit = (cell_size, "degrees") if units.kind == "geographic" else (cell_size / units.metres, "m")
    too_coarse = InputError(
        f"No cell of {number(cell_size)} {unit} has its centre inside '{area.name}'. Choose a smaller cell size."
    )
    left, bottom, right, top = polygons.bounds
    if size > 2 * max(right - left, top - bottom):
        raise too_coarse
    grid = Grid(0, 0, size, size, 1, 1, crs).covering(polygons.bounds)
    job.info(f"The grid has {grid.describe()}.")

    output, burner = RasterOutput(path, [name], np.uint8, {1: name}), Burner(polygons, grid)
    tiles, any_inside = job.tiles(grid, [burner]), False
    with RasterWriter(job, grid, output, tiles) as writer:
        for window, values in zip(tiles, job.map(partial(_ones_inside, burner, output.nodata), tiles)):
            writer.write(window, values)
            any_inside = any_inside or values.min() == 1
        if not any_inside:
            raise too_coarse
    return writer.written


def _default_crs(area: Shapes) -> str:
    """The area's own or, if that is in degrees, its UTM zone."""
    if units_of(area.crs).kind != "geographic":
        return area.crs
    left, bottom, right, top = area.bounds
    if right - left > WIDEST_UTM or max(-bottom, top) > 84:
        raise InputError(
            f"'{area.name}' is in degrees ({crs_name(area.crs)}) and fits no UTM zone. Choose a CRS for the grid, "
            "such as an equal-area projection of the region."
        )
    zone = int(((left + right) / 2 + 180) % 360 // 6) + 1
    return f"EPSG:{(32600 if bottom + top >= 0 else 32700) + zone}"


def _ones_inside(burner: Burner, nodata: float, window: Window) -> np.ndarray:
    return np.where(burner.inside(window), np.uint8(1), np.uint8(nodata))
