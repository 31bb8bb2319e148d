"""The ground and the cells of a study for which nobody chose them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...raster.areas import Area, Mask, footprint, mask_of
from ...raster.band import Band
from ...raster.burning import Burner
from ...raster.crs import as_wkt, map_length, require_metres, units_of
from ...raster.extent import ground_km2, working_grid
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.reach import cell_size as metres_across
from ...raster.shapes import POINT, POLYGON, Points, Shapes
from ...raster.stack import reader_on
from ...raster.writing import RasterOutput, write_raster
from ..prepare.sampleoutline import without_strays
from ..prepare.studygrid import WIDEST_UTM, default_crs
from ..rasters import as_band

USUAL_CELLS = 500_000  # within the study area
MOST_CELLS = 4_000_000  # beyond which rasters are averaged, unless a cell size is given
MOST_DEPOSITS = 0.8  # the share that ground must hold to be the district's
FAR_LARGER = 9  # times the district's area
FILLS_THE_DISTRICT = 0.6  # of its outline


class StudyGround(NamedTuple):
    grid: Band  # has data in the cells of the study area
    polygons: Shapes | None  # if they bound it
    how: str  # it was chosen


def choose_ground(
    job: Job,
    rasters: Sequence[Band],
    vectors: Sequence[Shapes],
    deposits: Points,
    area: Area | None,
    cell_size: float | None,
    path: Path,
) -> StudyGround:
    how, only_samples = "" if area is None else f"The study area is '{area.name}'.", False
    if area is None and vectors:
        area, how = _district(job, vectors, rasters, deposits)
        only_samples = all(np.all(shapes.dimensions == POINT) for shapes in vectors)
    grid = _first_grid(area) if isinstance(area, Shapes) and not rasters else working_grid(rasters, area, deposits)
    if cell_size is None:
        cell_size = _usual_cell_size(job, grid, rasters, area, bool(vectors))
    if cell_size is not None:
        side = map_length(cell_size, grid.crs)
        grid = Grid(0, 0, side, side, 1, 1, grid.crs).covering(grid.bounds())
    masks = _masks(job, rasters, area, grid)
    written = write_raster(job, grid, RasterOutput(path, ["Study area"], np.uint8), partial(_inside_any, masks), masks)
    if np.isnan(written.preview).all():
        raise InputError("No cell lies in the study area. Check that the cell size is in metres, and the area's CRS.")
    how = how or "The study area is wherever a raster has data."
    if only_samples and area is not None:  # their outline may take in a sea, which would flatter the search area
        return StudyGround(as_band(job, written), None, "The study area is the ground that the points cover.")
    return StudyGround(as_band(job, written), area if isinstance(area, Shapes) else None, how)


def _masks(job: Job, rasters: Sequence[Band], area: Area | None, grid: Grid) -> list[Mask]:
    if area is not None:
        return [mask_of(job, area, grid)]
    return [replace(footprint(band), reader=reader_on(job, band, grid, True)) for band in rasters]


def _inside_any(masks: Sequence[Mask], window: Window) -> np.ndarray:
    inside = np.zeros(window.shape, bool)
    for mask in masks:
        inside |= mask.inside(window)
        if inside.all():
            break
    return np.where(inside, np.uint8(1), np.uint8(255))


def _usual_cell_size(job: Job, grid: Grid, rasters: Sequence[Band], area: Area | None, derives: bool) -> float | None:
    """In metres, or None to keep the rasters' own cells, which spares them any resampling."""
    if isinstance(area, Band):
        return None
    km2 = ground_km2(grid) if area is None else _km2(area, grid.crs)
    usual = round_length(1000 * math.sqrt(km2 / USUAL_CELLS))
    if not rasters:
        return usual
    if km2 / grid.cell_km2 > MOST_CELLS:
        job.info("The rasters' cells are finer than targets need, so they are averaged. Give a cell size to choose.")
        return round_length(1000 * math.sqrt(km2 / MOST_CELLS * 2))
    # Vectors are sharper than a coarse survey's cells could show.
    return usual if derives and metres_across(grid) > 2 * usual else None


def round_length(metres: float) -> float:
    """The nearest of 1, 2, 2.5, 5, 10 and so on."""
    power = 10.0 ** math.floor(math.log10(metres))
    return power * min((1, 2, 2.5, 5, 10), key=lambda step: abs(math.log(step * power / metres)))


def _first_grid(area: Shapes) -> Grid:
    """Over the area, in a CRS of metres or feet."""
    area = area.gathered()
    left, bottom, right, top = area.bounds
    if not area.crs:
        require_metres(area.name, area.bounds)
    if units_of(area.crs).kind == "geographic" and (right - left > WIDEST_UTM or max(-bottom, top) > 84):
        centre = f"+lon_0={(left + right) / 2:.0f} +lat_0={(bottom + top) / 2:.0f}"
        crs = f"+proj=laea {centre} +datum=WGS84 +title=equal-area"
    else:
        crs = default_crs(area)
    return _sketch(area, as_wkt(crs))


def _sketch(shapes: Shapes, crs: str, cells: int = 200) -> Grid:
    """A coarse grid that just covers the shapes."""
    left, bottom, right, top = shapes.in_crs(crs).bounds
    return Grid(left, top, (right - left) / cells or 1, (top - bottom) / cells or 1, cells, cells, crs)


def _km2(polygons: Shapes, crs: str) -> float:
    sketch = _sketch(polygons, crs)
    return float(Burner(polygons, sketch).inside(sketch.whole).mean()) * ground_km2(sketch)


def _share_held(polygons: Shapes, deposits: Points) -> float:
    sketch = _sketch(polygons, polygons.crs)
    return float(Burner(polygons, sketch).holds(sketch.in_cells(deposits.on(sketch))).mean())


def _district(
    job: Job, vectors: Sequence[Shapes], rasters: Sequence[Band], deposits: Points
) -> tuple[Shapes | None, str]:
    """The ground that the vector layers map, or None where the rasters say it better."""
    crs = working_grid(rasters, None, deposits).crs if rasters else ""
    crs = crs or _projected_first([*(shapes.crs for shapes in vectors), deposits.crs])
    layers = [_placed(job, shapes, crs) for shapes in vectors]
    hulls = [hull for shapes in layers if (hull := _hull([shapes]))]
    sizes = [_km2(hull, crs) for hull in hulls if _share_held(hull, deposits) >= MOST_DEPOSITS / 2]
    # A national map beside the district's own layers says nothing of where the study is.
    outline = _hull([hull for hull in hulls if not sizes or _km2(hull, crs) <= FAR_LARGER * min(sizes)])
    if rasters:
        grid = working_grid(rasters, None, deposits)
        rasters_hold = np.mean(grid.cells_at(deposits.on(grid))[0] >= 0) >= MOST_DEPOSITS
        if outline is None or (rasters_hold and not _is_district_within(outline, grid, deposits)):
            return None, ""
    if outline is None:
        raise InputError("The vector layers outline no ground. Give a study area.")
    km2 = _km2(outline, crs)
    maps = [shapes.polygons() for shapes in layers if np.all(shapes.dimensions == POLYGON)]
    for polygons in sorted(maps, key=lambda polygons: (-_km2(polygons, crs), polygons.name)):
        fills = FILLS_THE_DISTRICT <= _km2(polygons, crs) / km2 <= 1 / FILLS_THE_DISTRICT
        if fills and _share_held(polygons, deposits) >= MOST_DEPOSITS:
            return polygons, f"The study area is the ground that '{polygons.name}' covers."
    return _hull([outline], deposits) or outline, "The study area is the outline of the vector layers."


def _projected_first(crss: Sequence[str]) -> str:
    """A table of eastings and northings has no CRS of its own, and can borrow only a projected one."""
    return min(filter(None, crss), key=lambda crs: units_of(crs).kind == "geographic", default="")


def _is_district_within(outline: Shapes, grid: Grid, deposits: Points) -> bool:
    is_smaller = ground_km2(grid) > FAR_LARGER * _km2(outline, outline.crs)
    return is_smaller and _share_held(outline, deposits) >= MOST_DEPOSITS


def _placed(job: Job, shapes: Shapes, crs: str) -> Shapes:
    shapes = shapes.in_crs(crs).gathered()
    return without_strays(job, shapes) if np.all(shapes.dimensions == POINT) else shapes


def _hull(layers: Sequence[Shapes], deposits: Points | None = None) -> Shapes | None:
    """Their convex hull, which takes in any of the deposits that lie just beyond it."""
    from scipy.spatial import ConvexHull

    if not layers:
        return None
    vertices, crs = np.vstack([shapes.vertices for shapes in layers]), layers[0].crs
    if np.linalg.matrix_rank(vertices - vertices[0]) < 2:
        return None
    if deposits is not None:
        places, margin = deposits.in_crs(crs), 0.1 * np.ptp(vertices, axis=0)
        near = np.all((places > vertices.min(axis=0) - margin) & (places < vertices.max(axis=0) + margin), axis=1)
        vertices = np.vstack([vertices, places[near]])
    ring = vertices[ConvexHull(vertices - vertices[0], qhull_options="QJ").vertices]
    ring = ring.mean(axis=0) + 1.005 * (ring - ring.mean(axis=0))  # so that no corner lies on the very edge
    return Shapes.of_paths("outline", crs, np.vstack([ring, ring[:1]])[None], POLYGON)
