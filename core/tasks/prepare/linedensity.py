"""The density of lines, or of their intersections, in each cell or within a radius of its centre."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...errors import InputError, check_choice
from ...geometry.network import build_network
from ...geometry.segments import subdivide, within_strike
from ...raster.areas import Mask, footprint
from ...raster.costly import tiles_at_cost
from ...raster.crs import crs_name, same_crs, transform_points
from ...raster.grid import Grid, Window
from ...raster.job import Job, working
from ...raster.reach import require_reach
from ...raster.shapes import POINT, STRAIGHT_ENOUGH, Shapes, straight_length
from ...raster.writing import RasterOutput, Written, write_tiles
from ...wording import counted, number
from ..rasters import FilePath, Raster, as_band, destination
from ..vectors import Vector, as_shapes
from .distance import Strike, strike_label

MEASURES = ("length", "intersections")
SAME_SPOT = 0.01  # metres
LONGEST_PIECE = 32  # cells
PAIRS_AT_ONCE = 1 << 15  # of a piece and a cell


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

    Lengths are clipped exactly. Lines that coincide, as the boundaries of neighbouring polygons do, count once.
    """
    check_choice(measure, MEASURES)
    with working(job) as job:
        band, shapes, crossings = as_band(job, grid), as_shapes(job, features), measure == "intersections"
        mask, cells = footprint(band), band.grid
        if radius:
            require_reach(cells, radius, "The radius")
        pieces = _Pieces.of(_on_grid(job, shapes, cells, radius, crossings, strike), cells, radius, crossings)
        spans = np.diff(pieces.boxes.reshape(-1, 2, 2).clip(0, [cells.width, cells.height]), axis=1)
        pairs = spans.prod(axis=2).sum() / (cells.width * cells.height) if radius else 0
        name = name or f"{'Intersections' if crossings else 'Density'} of {shapes.name}{strike_label(strike)}"
        unit = "per km²" if crossings else "km/km²"
        raster = RasterOutput(destination(output, "density"), [name], metadata={"unit": unit})
        return write_tiles(
            job, cells, raster, partial(_densities, pieces, mask), tiles_at_cost(job, cells, [mask], pairs)
        )


def _on_grid(job: Job, shapes: Shapes, grid: Grid, radius: float, crossings: bool, strike: Strike | None) -> np.ndarray:
    """The segments within reach of the grid, in its CRS; or the intersections, as segments of no length."""
    if np.all(shapes.dimensions == POINT):
        raise InputError(f"'{shapes.name}' holds only points. Choose a layer of lines or polygons.")
    # Reprojection would part lines that touch, so they are joined in their own CRS.
    longest = straight_length(shapes.crs or grid.crs)
    network = build_network(shapes.segments(), SAME_SPOT * longest / STRAIGHT_ENOUGH, job.check, crossings)
    moved = network._replace(nodes=transform_points(network.nodes, shapes.crs, grid.crs))
    moved = moved._replace(edges=moved.edges[np.isfinite(moved.segments()).all(axis=1)])
    if strike is not None:
        striking = within_strike(moved.segments(), *strike, grid.units.kind == "geographic")
        moved = moved._replace(edges=moved.edges[striking])
    segments = network._replace(edges=moved.edges).segments()
    if not same_crs(shapes.crs, grid.crs):
        segments = transform_points(subdivide(segments, longest).reshape(-1, 2), shapes.crs, grid.crs).reshape(-1, 4)
    segments = segments[_touch(_boxes(segments, grid, radius), grid.whole)]
    if not len(segments):
        which = f" that strikes from {number(strike[0])}° to {number(strike[1])}°" if strike else ""
        raise InputError(
            f"No part of '{shapes.name}' ({crs_name(shapes.crs)}){which} lies on the grid ({crs_name(grid.crs)}). "
            f"Check {'the strike range and ' if strike else ''}the CRS of both."
        )
    if not crossings:
        return segments
    points = moved.intersections()
    (job.info if len(points) else job.warn)(f"'{shapes.name}' has {counted(len(points), 'intersection')}.")
    return np.tile(points, 2)


@dataclass(frozen=True)
class _Pieces:
    """Short segments, each with the cells that it may count in."""

    grid: Grid
    radius: float
    are_points: bool
    segments: np.ndarray  # x and y in cells without a radius; otherwise the ground positions of both ends
    boxes: np.ndarray

    @classmethod
    def of(cls, segments: np.ndarray, grid: Grid, radius: float, are_points: bool) -> _Pieces:
        metres = straight_length(grid.crs) / STRAIGHT_ENOUGH
        longest = radius * metres or LONGEST_PIECE * min(grid.cell_width, grid.cell_height)
        segments = subdivide(segments, longest if grid.is_planar else min(longest, straight_length(grid.crs)))
        boxes = _boxes(segments, grid, radius)
        segments, boxes = (values[_touch(boxes, grid.whole)] for values in (segments, boxes))
        if not radius or not len(segments):
            return cls(grid, 0, are_points, _in_cells(segments, grid), boxes)
        ends = np.column_stack(grid.ground(segments.reshape(-1, 2)))
        return cls(grid, radius, are_points, ends.reshape(len(segments), 2, -1), boxes)


def _in_cells(segments: np.ndarray, grid: Grid) -> np.ndarray:
    return (segments - [grid.left, grid.top] * 2) / ([grid.cell_width, -grid.cell_height] * 2)


def _boxes(segments: np.ndarray, grid: Grid, radius: float) -> np.ndarray:
    """Rows of the first column and row within reach, and the ones after the last."""
    ends = _in_cells(segments, grid).reshape(-1, 2, 2)
    reach = [radius / float(sizes.min()) * 1.001 for sizes in grid.cell_metres[::-1]]
    return np.floor(np.hstack([ends.min(axis=1) - reach, ends.max(axis=1) + reach + 1])).astype(np.int64)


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
    values = (totals * ((1e6 if pieces.are_points else 1e3) / square_metres)).astype(np.float32)
    values[~inside] = np.nan
    return values


def _in_each_cell(pieces: _Pieces, near: np.ndarray, window: Window) -> np.ndarray:
    """Points or metres. A part no longer than a cell crosses one column edge and one row edge at most."""
    parts = subdivide(pieces.segments[near], 1)
    start, step = parts[:, :2], parts[:, 2:] - parts[:, :2]
    edge = np.floor(np.maximum(start, start + step))
    crossed = np.divide(edge - start, step, out=np.zeros_like(step), where=step != 0).clip(0, 1)
    cuts = np.column_stack([np.zeros(len(parts)), np.sort(crossed), np.ones(len(parts))])
    middles = start[:, None] + step[:, None] * (cuts[:, :-1, None] + cuts[:, 1:, None]) / 2
    columns, rows = np.floor(middles).astype(np.int64).transpose(2, 0, 1)
    amounts = np.diff(cuts)
    if not pieces.are_points:
        heights, widths = (sizes.take(rows, mode="clip") for sizes in pieces.grid.cell_metres)
        amounts *= np.hypot(step[:, :1] * widths, step[:, 1:] * heights)
    rows, columns = rows - window.row, columns - window.column
    inside = (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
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
        patches = _within_radius(pieces, pieces.segments[near[batch]], centres)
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
