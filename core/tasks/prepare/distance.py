"""Distance over the ground from each cell centre to the nearest feature, wherever that lies."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...errors import InputError
from ...geometry.nearest import Lines, nearest_distances
from ...geometry.segments import subdivide, within_strike
from ...raster.areas import Mask, footprint
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.shapes import POINT, POLYGON, Burner, Shapes, straight_length
from ...raster.writing import RasterOutput, Written, write_raster
from ...wording import number
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import Vector, as_shapes

Strike = tuple[float, float]  # from and to, clockwise, in degrees


def distance(
    features: Vector,
    grid: Raster,
    output: FilePath | None = None,
    *,
    strike: Strike | None = None,
    to_boundary: bool = False,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Metres over the ground from each cell's centre to the nearest feature, even one beyond the grid.

    features: points, lines or polygons, in any CRS.
    grid: a raster whose cells the result takes, such as `study_grid` makes.
    strike: (from, to) in degrees, clockwise. Only segments that run that way count.
    to_boundary: measure to the edges of polygons. Otherwise the distance inside them is 0.
    """
    with working(job) as job:
        band = as_band(job, grid)
        shapes, mask = as_shapes(job, features).in_crs(band.crs), footprint(band)
        lines = ground_lines(striking_segments(shapes, band.grid, strike), band.grid)
        filled = shapes.only(shapes.dimensions == POLYGON)
        burner = Burner(filled, band.grid) if filled.parts and not to_boundary and strike is None else None
        subject = f"{shapes.name} boundary" if to_boundary else shapes.name
        name = name or f"Distance to {subject}{strike_label(strike)}"
        raster = RasterOutput(destination(output, "distance"), [name], metadata={"unit": "m"})
        task = partial(_distances, band.grid, lines, burner, mask)
        return write_raster(job, band.grid, raster, task, [mask, *filter(None, [burner])])


def strike_label(strike: Strike | None) -> str:
    return f" striking {strike[0]:g}–{strike[1]:g}°" if strike else ""


def striking_segments(shapes: Shapes, grid: Grid, strike: Strike | None) -> np.ndarray:
    """The segments within the strike range, of shapes in the grid's CRS."""
    segments = shapes.segments()
    if strike is None:
        return segments
    if np.all(shapes.dimensions == POINT):
        raise InputError(f"'{shapes.name}' holds points, which have no strike. Leave the strike range empty.")
    segments = segments[within_strike(segments, *strike, grid.units.kind == "geographic")]
    if not len(segments):
        raise InputError(
            f"No part of '{shapes.name}' strikes from {number(strike[0])}° to {number(strike[1])}°. Widen the range."
        )
    return segments


def ground_lines(segments: np.ndarray, grid: Grid) -> Lines:
    if not grid.is_planar:
        segments = subdivide(segments, straight_length(grid.crs))  # or they would tunnel through the Earth
    return Lines.between(grid.ground(segments[:, :2]), grid.ground(segments[:, 2:]))


def window_distances(grid: Grid, lines: Lines, window: Window) -> np.ndarray:
    def locate(rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        return list(grid.ground_of_cells(rows + window.row, columns + window.column))

    height, width = (float(sizes[window.row : window.row + window.height].max()) for sizes in grid.cell_metres)
    return grid.along_ground(nearest_distances(lines, locate, window.shape, (height, width)))


def _distances(grid: Grid, lines: Lines, filled: Burner | None, mask: Mask, window: Window) -> np.ndarray:
    inside = mask.inside(window)
    if not inside.any():
        return np.full(window.shape, np.nan, np.float32)
    values = window_distances(grid, lines, window).astype(np.float32)
    if filled is not None:
        values[filled.inside(window)] = 0
    values[~inside] = np.nan
    return values
