"""The density of lines, or of their intersections, in each cell or within a radius of its centre."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...errors import InputError, check_choice
from ...geometry.parts import LINE, POINT
from ...geometry.segments import cut_at_cells, subdivide
from ...geometry.wrapping import turns_onto
from ...raster.areas import Mask, footprint
from ...raster.costly import tiles_at_cost
from ...raster.crs import crs_name, map_length
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.library import release_cache
from ...raster.reach import cell_size, require_reach, warn_if_distorted
from ...raster.shapes import Shapes, straight_length
from ...raster.writing import BLOCK, RasterOutput, RasterWriter, Written, write_tiles
from ...wording import counted
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import Vector, as_shapes
from .distance import Strike, strike_label, striking
from .widedensity import WideDensity

MEASURES = ("length", "intersections")
LONGEST_PIECE = 32  # cells
PAIRS_AT_ONCE = 1 << 15  # of a piece and a cell
ALWAYS_EXACT = 12  # cells in the radius
FEW_PAIRS, FEW_PAIRS_PER_CELL = 50_000_000, 4  # for which exact clipping takes about as long as not


def line_density(
    features: Vector,
    grid: Raster,
    output: FilePath | None = None,
    *,
    radius: float = 0,
    measure: str = "length",
    strike: Strike | None = None,
    name: str = "",
    job: Job | None = None,
) -> Written:
    """Kilometres of line, or intersections, per km² of the cell or of the circle of `radius` metres around its centre.

    features: lines or polygons, in any CRS. Lines that coincide, as neighbours' boundaries do, count once. A layer of
        points is counted.
    radius: in metres. 0 measures within each cell.
    measure: 'length' or 'intersections'.
    strike: (from, to) in degrees, clockwise from true north. Only segments that run that way count.

    Lines are clipped exactly, unless they are many and the radius is over 12 cells. The circle's rim is then blurred by
    about a cell, or by a hundredth of the radius if that is more.
    """
    check_choice(measure, MEASURES)
    with working(job) as job:
        band, shapes = as_band(job, grid), as_shapes(job, features)
        mask, cells = footprint(band), band.grid
        warn_if_distorted(job, cells)
        if radius:
            require_reach(cells, radius, "The radius")
        crossings = measure == "intersections" and not np.all(shapes.dimensions == POINT)
        wanted = _counted(job, shapes, cells, crossings, strike)
        pieces = _Pieces.of(wanted, cells, radius)
        if not len(pieces.segments) and (len(wanted.owners) or not crossings):
            raise InputError(
                f"No part of '{shapes.name}'{strike_label(strike)} ({crs_name(shapes.crs)}) lies on the grid "
                f"({crs_name(cells.crs)}). Check the CRS of both."
            )
        name = name or f"{'Intersections' if crossings else 'Density'} of {shapes.name}{strike_label(strike)}"
        unit = "per km²" if pieces.are_points else "km/km²"
        raster = RasterOutput(destination(output, "density"), [name], metadata={"unit": unit})
        pairs, cell_count = pieces.pairs(), cells.width * cells.height
        if radius > ALWAYS_EXACT * cell_size(cells) and pairs > max(FEW_PAIRS, FEW_PAIRS_PER_CELL * cell_count):
            return _write_wide(job, pieces, mask, raster)
        tiles = tiles_at_cost(job, cells, [mask], pairs / cell_count)
        return write_tiles(job, cells, raster, partial(_densities, pieces, mask), tiles)


def _counted(job: Job, shapes: Shapes, grid: Grid, crossings: bool, strike: Strike | None) -> Shapes:
    """The points, intersections or distinct segments, in the grid's CRS."""
    # Reprojection would part lines that touch, so they are joined in their own CRS.
    shapes = shapes.in_crs(shapes.crs or grid.crs)
    if np.all(shapes.dimensions == POINT) and strike is None:
        return shapes.in_crs(grid.crs)
    network = shapes.network(job.check, crossings)
    if strike is not None:
        network = network._replace(edges=network.edges[striking(shapes, network.segments(), strike)])
    if not crossings:
        return Shapes.of_paths(shapes.name, shapes.crs, network.nodes[network.edges], LINE).in_crs(grid.crs)
    points = network.intersections()
    (job.info if len(points) else job.warn)(f"'{shapes.name}' has {counted(len(points), 'intersection')}.")
    return Shapes.of_paths(shapes.name, shapes.crs, points[:, None], POINT).in_crs(grid.crs)


@dataclass(frozen=True)
class _Pieces:
    """Short segments, each with the cells that it may count in."""

    grid: Grid
    radius: float
    are_points: bool
    segments: np.ndarray  # x and y in cells
    ends: np.ndarray  # the ground positions of both, if there is a radius
    boxes: np.ndarray  # the first column and row within reach, and the ones after the last

    @classmethod
    def of(cls, shapes: Shapes, grid: Grid, radius: float) -> _Pieces:
        longest = map_length(radius, grid.crs) or LONGEST_PIECE * min(grid.cell_width, grid.cell_height)
        segments = subdivide(shapes.segments(), longest if grid.is_planar else min(longest, straight_length(grid.crs)))
        reach = np.array([radius / float(sizes.min()) * 1.001 for sizes in grid.cell_metres[::-1]])
        if turn := grid.units.turn:
            reach[0] = min(reach[0], turn / grid.cell_width / 2)
            (left, _, right, _), margin = grid.bounds(), reach[0] * grid.cell_width
            west, east = np.sort(segments[:, ::2]).T
            index, offsets = turns_onto(west, east, (left - margin, right + margin), turn)
            segments = segments[index] + offsets[:, None] * [1, 0, 1, 0]
        in_cells = grid.in_cells(segments)
        low, high = np.minimum(in_cells[:, :2], in_cells[:, 2:]), np.maximum(in_cells[:, :2], in_cells[:, 2:])
        boxes = np.floor(np.hstack([low - reach, high + reach + 1])).astype(np.int64)
        near = _touch(boxes, grid.whole)
        ends = np.column_stack(grid.ground(segments[near].reshape(-1, 2))) if radius else np.empty((0, 2))
        ends = ends.reshape(-1, 2, ends.shape[1])
        return cls(grid, radius, bool(np.all(shapes.dimensions == POINT)), in_cells[near], ends, boxes[near])

    def pairs(self) -> float:
        """Of a piece and a circle that it must be clipped to."""
        spans = np.diff(self.boxes.reshape(-1, 2, 2).clip(0, [self.grid.width, self.grid.height]), axis=1)
        return float(spans.prod(axis=2, dtype=float).sum()) if self.radius else 0

    @property
    def to_density(self) -> float:
        """From points or metres per square metre."""
        return 1e6 if self.are_points else 1e3


def _write_wide(job: Job, pieces: _Pieces, mask: Mask, raster: RasterOutput) -> Written:
    grid = pieces.grid
    amounts = np.ones(len(pieces.ends)) if pieces.are_points else np.linalg.norm(np.diff(pieces.ends, axis=1), axis=2)
    wide = WideDensity(grid, pieces.radius, pieces.segments, amounts.ravel() * pieces.to_density)
    with RasterWriter(job, grid, raster, grid.tiles(BLOCK, grid.width)) as writer:
        for tile, values in wide.tiles(job):
            np.copyto(values, np.nan, where=~mask.inside(tile))
            release_cache()
            writer.write(tile, values)
    return writer.written


def _touch(boxes: np.ndarray, window: Window) -> np.ndarray:
    left, top, right, bottom = boxes.T
    row, column, height, width = window
    return (left < column + width) & (right > column) & (top < row + height) & (bottom > row)


def _densities(pieces: _Pieces, mask: Mask, window: Window) -> np.ndarray:
    inside = mask.inside(window)
    near = np.flatnonzero(_touch(pieces.boxes, window) & inside.any())
    if pieces.radius:
        totals, square_metres = _in_circles(pieces, near, window), math.pi * pieces.radius**2
    else:
        totals = _in_each_cell(pieces, near, window)
        square_metres = np.multiply(*pieces.grid.cell_metres)[window.row : window.row + window.height, None]
    values = (totals * (pieces.to_density / square_metres)).astype(np.float32)
    values[~inside] = np.nan
    return values


def _in_each_cell(pieces: _Pieces, near: np.ndarray, window: Window) -> np.ndarray:
    """Points or metres."""
    parts = subdivide(pieces.segments[near], 1)
    rows, columns, amounts = cut_at_cells(parts)
    if not pieces.are_points:
        heights, widths = (sizes.take(rows, mode="clip") for sizes in pieces.grid.cell_metres)
        amounts *= np.hypot((parts[:, 2:3] - parts[:, :1]) * widths, (parts[:, 3:] - parts[:, 1:2]) * heights)
    inside = window.holds(rows, columns)
    rows, columns = rows - window.row, columns - window.column
    totals = np.bincount((rows * window.width + columns)[inside], amounts[inside], window.height * window.width)
    return totals.reshape(window.shape)


def _in_circles(pieces: _Pieces, near: np.ndarray, window: Window) -> np.ndarray:
    """Points or metres. Each piece is added, in order, to a patch of the cells around it."""
    totals, size = np.zeros(window.shape), np.array([window.width, window.height])
    boxes = (pieces.boxes[near].reshape(-1, 2, 2) - [window.column, window.row]).clip(0, size)
    spans = boxes[:, 1] - boxes[:, 0]
    at_once = max(PAIRS_AT_ONCE // spans.prod(axis=1).max(initial=1), 1)
    for first in range(0, len(near), at_once):
        batch = slice(first, first + at_once)
        width, height = spans[batch].max(axis=0).tolist()
        columns, rows = np.minimum(boxes[batch, 0], size - [width, height]).T
        centres = pieces.grid.ground_of_cells(
            (window.row + rows)[:, None, None] + np.arange(height)[:, None],
            (window.column + columns)[:, None, None] + np.arange(width),
        )
        patches = _within_radius(pieces, pieces.ends[near[batch]], centres)
        for row, column, patch in zip(rows.tolist(), columns.tolist(), patches):
            totals[row : row + height, column : column + width] += patch
    return totals


def _within_radius(pieces: _Pieces, ends: np.ndarray, centres: Sequence[np.ndarray]) -> np.ndarray:
    """A circle cuts a line's chord at `along` ± `half`; the part of that between the two ends counts."""
    start, end = ends.transpose(1, 2, 0)[..., None, None]
    offsets = [centre - axis for centre, axis in zip(centres, start)]
    spare = pieces.radius**2 - offsets[0] ** 2 - sum(axis**2 for axis in offsets[1:])
    if pieces.are_points:
        return spare >= 0
    length = np.sqrt(((end - start) ** 2).sum(axis=0))
    along = sum(axis * step for axis, step in zip(offsets, (end - start) / length))
    spare += along * along
    half = np.sqrt(np.maximum(spare, 0, out=spare), out=spare)
    chord = np.minimum(along + half, length)
    chord -= np.maximum(along - half, 0, out=half)
    return np.maximum(chord, 0, out=chord)
