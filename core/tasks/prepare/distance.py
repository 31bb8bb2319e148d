"""Distance over the ground from each cell centre to the nearest feature, wherever that lies."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Callable

import numpy as np

from ...errors import InputError
from ...geometry.nearest import PLANAR_LEAF, Lines, nearest_distances, planar_distances
from ...geometry.parts import POINT, POLYGON
from ...geometry.segments import subdivide, within_strike
from ...raster.areas import Mask, footprint
from ...raster.band import Band
from ...raster.burning import Burner
from ...raster.chosencells import PATCH, ChosenCells
from ...raster.crs import azimuths, crs_name, require_metres
from ...raster.extent import overlap, require_overlap
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.reach import warn_if_distorted
from ...raster.shapes import Shapes, straight_length
from ...raster.writing import RasterOutput, Written, write_tiles
from ...wording import listed, number, percent
from ..rasters import FilePath, Raster, as_band, destination
from ..treat.classmap import read_classes
from ..vectors import Vector, as_shapes

Strike = tuple[float, float]  # from and to, clockwise, in degrees from true north

MOSTLY = 0.9  # of the cells
FAR_AWAY = 500_000  # metres


def distance(
    features: Vector | Raster,
    grid: Raster,
    output: FilePath | None = None,
    *,
    strike: Strike | None = None,
    to_boundary: bool = False,
    classes: str = "",
    above: float | None = None,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Metres over the ground from each cell's centre to the nearest feature, even one beyond the grid.

    features: points, lines or polygons, in any CRS; or a raster, with `classes` or `above`.
    grid: a raster whose cells the result takes, such as `study_grid` makes.
    strike: (from, to) in degrees, clockwise from true north. Only segments that run that way count.
    to_boundary: measure to the edges of polygons. Otherwise the distance inside them is 0.
    classes: names or codes of the raster's classes, such as 'granite, 7'.
    above: measure to the raster's cells whose value is greater.

    To a raster, distances run between the centres of the grid's cells.
    """
    from_raster = bool(classes) or above is not None or isinstance(features, (Band, Written))
    if from_raster and (strike or to_boundary):
        raise InputError("A raster's cells have no strike or boundary. Make lines of it with the Contacts tool first.")
    with working(job, steps=2 + bool(classes) if from_raster else 1) as job:
        band = as_band(job, grid)
        mask = footprint(band)
        warn_if_distorted(job, band.grid)
        if from_raster:
            target = _cells_to_measure_to(job, as_band(job, features), band, classes, above)  # type: ignore[arg-type]
            tiles = band.grid.tiles(*PATCH)
        else:
            target = _shapes_to_measure_to(as_shapes(job, features), band, strike, to_boundary)  # type: ignore[arg-type]
            tiles = job.tiles(band.grid, [mask])
        name = name or f"Distance to {target.name}"
        raster = RasterOutput(destination(output, "distance"), [name], metadata={"unit": "m"})
        task = partial(_distances, band.grid, target.lines, target.filled, mask)
        written = write_tiles(job, band.grid, raster, task, tiles)
        _check_spread(job, target, written)
        return written


@dataclass(frozen=True)
class _Target:
    name: str
    lines: Callable[[Window], Lines]  # at least those that are nearest to some cell of the window
    filled: Mask | None  # where the distance is 0
    remedy: str  # if that is everywhere


def _shapes_to_measure_to(shapes: Shapes, band: Band, strike: Strike | None, to_boundary: bool) -> _Target:
    if not shapes.crs and not band.crs and not overlap(shapes, band):
        require_metres(shapes.name, shapes.bounds)
    shapes, grid = shapes.in_crs(band.crs), band.grid
    segments = shapes.segments()
    if strike is not None:
        segments = segments[striking(shapes, segments, strike)]
    if not grid.is_planar:
        segments = subdivide(segments, straight_length(grid.crs))  # or they would tunnel through the Earth
    lines = Lines.between(grid.ground(segments[:, :2]), grid.ground(segments[:, 2:]))
    is_polygon = shapes.dimensions == POLYGON
    filled = Burner(shapes.only(is_polygon), grid) if is_polygon.any() and not (to_boundary or strike) else None
    name = f"{shapes.name} boundary" if to_boundary else shapes.name
    remedy = "Select or filter the units that matter, or measure to the contacts between them (see the Contacts tool)."
    return _Target(name + strike_label(strike), partial(_all_lines, lines), filled, remedy)


def _all_lines(lines: Lines, _: Window) -> Lines:
    return lines


def striking(shapes: Shapes, segments: np.ndarray, strike: Strike) -> np.ndarray:
    """Which of these segments of the shapes lie within the strike range. Refuses a range that holds none."""
    if np.all(shapes.dimensions == POINT):
        raise InputError(f"'{shapes.name}' holds points, which have no strike. Leave the strike range empty.")
    with np.errstate(invalid="ignore"):
        kept = within_strike(azimuths(segments, shapes.crs), *strike)
    if not kept.any():
        raise InputError(
            f"No part of '{shapes.name}' strikes from {number(strike[0])}° to {number(strike[1])}°. Widen the range."
        )
    return kept


def strike_label(strike: Strike | None) -> str:
    return f" striking {strike[0]:g}–{strike[1]:g}°" if strike else ""


def _cells_to_measure_to(job: Job, source: Band, band: Band, classes: str, above: float | None) -> _Target:
    if bool(classes) == (above is not None):
        raise InputError(f"To measure to cells of '{source.name}', give either their classes or a value to be above.")
    source = source.taken_as("categorical") if classes else source
    require_overlap(source, [band])
    if above is None:
        finder = read_classes(job, source).finder()
        chosen = finder.find(classes)
        name = listed([finder.labels[index] for index in chosen], 3)
        name = name if source.class_names else f"{source.name} {name}"
        choice = partial(_is_among, np.array(finder.values)[chosen])
    else:
        name, choice = f"{source.name} above {number(above, 7)}", partial(_is_above, above)
    cells = ChosenCells.of(source, choice, band.grid)
    silhouettes = cells.silhouettes(job)
    if not len(silhouettes):
        which = f"is {classes}" if above is None else f"is above {number(above, 7)}"
        raise InputError(f"No cell of '{source.name}' on or near the grid {which}, so there is nothing to measure to.")
    return _Target(name, partial(_cell_centres, cells, silhouettes), cells, "Choose fewer classes, or a higher value.")


def _is_among(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.isin(values, codes)


def _is_above(limit: float, values: np.ndarray) -> np.ndarray:
    """A cell that holds 0.1 in single precision is not above 0.1."""
    return values > (values.dtype.type(limit) if values.dtype.kind == "f" else limit)


def _cell_centres(cells: ChosenCells, silhouettes: np.ndarray, window: Window) -> Lines:
    patches, rim = cells.rim(window)
    rows, columns = (np.vstack([rim, silhouettes[~patches.holds(*silhouettes.T)]]) + cells.corner).T
    centres = cells.lattice.ground_of_cells(rows, columns)
    return Lines.between(centres, centres)


def _distances(
    grid: Grid, lines: Callable[[Window], Lines], filled: Mask | None, mask: Mask, window: Window
) -> np.ndarray:
    outside = ~mask.inside(window)
    at_zero = None if filled is None else filled.inside(window)
    if np.all(outside if at_zero is None else outside | at_zero):
        values = np.zeros(window.shape, np.float32)
    else:
        values = _measured(grid, lines(window), window)
    if at_zero is not None:
        np.copyto(values, 0, where=at_zero)
    if outside.any():
        np.copyto(values, np.nan, where=outside)
    return values


def _measured(grid: Grid, lines: Lines, window: Window) -> np.ndarray:
    # Leaves that are anchored to the grid round alike whatever the tiling.
    above, before = window.row % PLANAR_LEAF, window.column % PLANAR_LEAF

    def locate(rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        return list(grid.ground_of_cells(rows + (window.row - above), columns + (window.column - before)))

    height, width = (float(sizes[window.row - above : window.row + window.height].max()) for sizes in grid.cell_metres)
    measure = planar_distances if grid.is_planar else nearest_distances
    straight = measure(lines, locate, (above + window.height, before + window.width), (height, width))
    return grid.along_ground(straight[above:, before:]).astype(np.float32, copy=False)


def _check_spread(job: Job, target: _Target, written: Written) -> None:
    """A distance that is 0 everywhere, or vast everywhere, is a mistake and no evidence."""
    values = written.preview[np.isfinite(written.preview)]
    if not len(values):
        return
    if not values.any():
        raise InputError(f"'{target.name}' covers the whole grid, so the distance is 0 everywhere. {target.remedy}")
    if (covered := float(np.mean(values == 0))) > MOSTLY:
        job.warn(f"'{target.name}' covers {percent(covered)} of the grid, where the distance is 0. {target.remedy}")
    if values.min() > FAR_AWAY:
        job.warn(
            f"'{target.name}' comes no nearer to the grid ({crs_name(written.grid.crs)}) than "
            f"{number(values.min() / 1000)} km. Check the CRS of both."
        )
