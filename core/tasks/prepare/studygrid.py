"""A grid for a study area, on which all the evidence is then made."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...errors import InputError
from ...raster.burning import Burner
from ...raster.crs import FINEST_METRES, as_wkt, crs_name, require_metres, units_of
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.shapes import Shapes
from ...raster.writing import RasterOutput, RasterWriter, Written
from ...wording import number
from ..rasters import FilePath, destination
from ..vectors import Vector, as_shapes

WIDEST_UTM = 12  # degrees of longitude, over which one zone's areas stay within about 1 %


def study_grid(
    area: Vector,
    output: FilePath | None = None,
    *,
    cell_size: float = 100,
    crs: str = "",
    name: str = "",
    job: Job | None = None,
) -> Written:
    """A raster that is 1 in the cells whose centre lies inside the polygons, and nodata elsewhere.

    cell_size: in metres, or in degrees if `crs` is geographic.
    crs: WKT or a code such as 'EPSG:28350'. By default the area's own or, if that is in degrees, its UTM zone.
    """
    with working(job) as job:
        return _study_grid(job, as_shapes(job, area), cell_size, destination(output, "grid"), crs, name or "Study area")


def _study_grid(job: Job, area: Shapes, cell_size: float, path: str, crs: str, name: str) -> Written:
    if not cell_size > 0:
        raise InputError(f"The cell size is {number(cell_size)}, but must be above 0.")
    polygons = area.polygons().gathered()
    left, bottom, right, top = polygons.bounds
    if not (crs or polygons.crs or FINEST_METRES < cell_size <= max(right - left, top - bottom) / 10):
        require_metres(area.name, polygons.bounds)  # but a drill section may be as small as degrees are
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
