"""Distance over the ground from each cell centre to the nearest feature, wherever that lies."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...geometry.nearest import Lines, nearest_distances
from ...geometry.segments import subdivide, within_strike
from ...raster.areas import Mask, footprint
from ...raster.band import Band
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.shapes import POINT, POLYGON, Burner, Shapes, straight_length
from ...raster.writing import RasterOutput, Written, write_raster
from ...wording import number

Strike = tuple[float, float]  # from and to, clockwise, in degrees


def distance(
    job: Job,
    shapes: Shapes,
    grid: Band,
    path: str | Path,
    name: str,
    strike: Strike | None = None,
    to_boundary: bool = False,
) -> Written:
    """In metres. It is 0 inside polygons, unless `to_boundary` or a strike range makes their edges the features."""
    shapes, mask = shapes.in_crs(grid.crs), footprint(grid)
    lines = ground_lines(striking_segments(shapes, grid.grid, strike), grid.grid)
    filled = shapes.only(shapes.dimensions == POLYGON)
    burner = Burner(filled, grid.grid) if filled.parts and not to_boundary and strike is None else None
    task = partial(_distances, grid.grid, lines, burner, mask)
    return write_raster(job, grid.grid, RasterOutput(path, [name]), task, [mask, *filter(None, [burner])])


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
