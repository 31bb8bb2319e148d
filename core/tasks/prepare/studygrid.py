"""A grid for a study area, on which all the evidence is then made."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...errors import InputError
from ...geometry.parts import POINT
from ...raster.areas import Mask, footprint
from ...raster.band import Band
from ...raster.burning import Burner
from ...raster.crs import FINEST_METRES, as_wkt, crs_name, require_metres, same_crs, units_of
from ...raster.extent import require_overlap
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.reach import warn_if_distorted
from ...raster.shapes import Shapes
from ...raster.writing import RasterOutput, RasterWriter, Written, write_pass
from ...wording import number
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import Vector, as_shapes
from .sampleoutline import sample_outlines, without_strays

WIDEST_UTM = 12  # degrees of longitude, over which one zone's areas stay within about 1 %


def study_grid(
    area: Vector | None = None,
    output: FilePath | None = None,
    *,
    cell_size: float = 100,
    crs: str = "",
    lattice: Raster | None = None,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """A raster that is 1 in the cells whose centre lies inside the area, and nodata elsewhere.

    area: polygons, closed lines, or sample points, whose outline is then the area.
    cell_size: in metres, or in degrees if `crs` is geographic.
    crs: WKT or a code such as 'EPSG:28350'. By default the area's own or, if that is in degrees, its UTM zone.
    lattice: a raster whose cells and CRS to take instead, so that it is never resampled. Without an area, the grid
        covers the ground where it has data.
    """
    if area is None and lattice is None:
        raise InputError("Give a study area, or a raster whose cells the grid is to take.")
    with working(job) as job:
        band = None if lattice is None else as_band(job, lattice)
        if band is not None and not same_crs(as_wkt(crs), band.crs):
            raise InputError(f"The grid takes the CRS of '{band.name}' along with its cells. Leave the CRS empty.")
        if area is not None:
            shapes = as_shapes(job, area)
            grid, masks = _over_area(job, shapes, cell_size, as_wkt(crs), band)
            nothing = _too_coarse(shapes, grid)
        elif band is not None:
            grid, masks, nothing = band.grid, [footprint(band)], InputError(f"'{band.name}' has no cell with data.")
        job.info(f"The grid has {grid.describe()}.")
        warn_if_distorted(job, grid)
        name = name or "Study area"
        raster = RasterOutput(destination(output, "grid"), [name], np.uint8, {1: name})
        tiles = job.tiles(grid, masks)
        with RasterWriter(job, grid, raster, tiles) as writer:
            if not sum(write_pass(job, [writer], partial(_ones_inside, masks, raster.nodata), tiles)):
                raise nothing
        return writer.written


def _over_area(job: Job, area: Shapes, cell_size: float, crs: str, band: Band | None) -> tuple[Grid, list[Mask]]:
    """The grid, and the masks that its cells must be inside."""
    are_samples = bool(np.all(area.dimensions == POINT))
    area = without_strays(job, area.gathered()) if are_samples else area.polygons().gathered()
    if band is None:
        lattice = _new_lattice(area, cell_size, crs)
    else:
        require_overlap(area, [band])
        lattice = band.grid
    area = area.in_crs(lattice.crs)
    outlines = sample_outlines(area, max(lattice.cell_width, lattice.cell_height)) if are_samples else [area]
    left, bottom, right, top = outlines[0].bounds
    if lattice.cell_width > 2 * max(right - left, top - bottom):
        raise _too_coarse(area, lattice)
    grid = lattice.covering(outlines[0].bounds if band is None else lattice.beside(outlines[0].bounds))
    return grid, [Burner(outline, grid) for outline in outlines]


def _new_lattice(area: Shapes, cell_size: float, crs: str) -> Grid:
    if not cell_size > 0:
        raise InputError(f"The cell size is {number(cell_size)}, but must be above 0.")
    left, bottom, right, top = area.bounds
    if not (crs or area.crs or FINEST_METRES < cell_size <= max(right - left, top - bottom) / 10):
        require_metres(area.name, area.bounds)  # but a drill section may be as small as degrees are
    crs = crs or as_wkt(default_crs(area))
    size = cell_size if units_of(crs).kind == "geographic" else cell_size / units_of(crs).metres
    return Grid(0, 0, size, size, 1, 1, crs)


def _too_coarse(area: Shapes, grid: Grid) -> InputError:
    in_degrees = grid.units.kind == "geographic"
    size = f"{number(grid.cell_width)} degrees" if in_degrees else f"{number(grid.cell_width * grid.units.metres)} m"
    return InputError(f"No cell of {size} has its centre inside '{area.name}'. Choose a smaller cell size.")


def default_crs(area: Shapes) -> str:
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


def _ones_inside(masks: Sequence[Mask], nodata: float, window: Window) -> tuple[list[np.ndarray], bool]:
    """The tile, and whether any of it is inside."""
    inside = np.all([mask.inside(window) for mask in masks], axis=0)
    return [np.where(inside, np.uint8(1), np.uint8(nodata))], bool(inside.any())
