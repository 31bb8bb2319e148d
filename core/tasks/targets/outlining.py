"""The passes that find the targets' cells: one gathers the best ground, and one outlines what became of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from osgeo import ogr

from ...errors import InputError
from ...raster.grid import Grid, Window
from ...raster.job import Job
from ...raster.library import gdal_errors
from ...raster.shapes import Shapes
from ...targets.outlines import Edges, open_edges, outlines
from ...targets.patches import Patches, least_of_each
from ...targets.peaks import Sizes, Terrain
from ...wording import number, percent
from .bestground import Cut
from .known import KnownDeposits
from .scores import Scores

MOST_BLOCKS = 1_000_000  # held in memory
LONGEST_OUTLINE = 10_000_000  # cell sides, of all targets together


def block_side(grid: Grid, cut: Cut, sizes: Sizes) -> int:
    """Single cells if memory allows. Blocks blur only where patches touch and part: their cells stay exact."""
    if cut.share * cut.cells <= MOST_BLOCKS:
        return 1
    side = math.ceil(math.sqrt(grid.width * grid.height / MOST_BLOCKS))
    if not sizes.small_enough(np.array(4 * side**2), np.array(4 * side**2)):
        raise InputError(
            f"On a map this large, the greatest area of a target (MAX_AREA) must be at least "
            f"{number(4 * side**2 * grid.cell_km2)} km², or the share of the area (AREA_SHARE) under "
            f"{percent(MOST_BLOCKS / cut.cells, 2)}."
        )
    return side


def gather_terrain(job: Job, scores: Scores, cut: Cut, side: int) -> Terrain:
    grid = scores.band.grid
    blocks = Patches.join(list(job.map(partial(_blocks, scores, cut.score, side), job.tiles(grid, [scores.reader]))))
    blocks = blocks.merged(_block_keys(blocks.summit, grid.width, side))  # those that tiles had cut
    rows, columns = ((values // side).astype(np.int32) for values in np.divmod(blocks.summit, grid.width))
    return Terrain(rows, columns, side, blocks, float(blocks.peak.min()) if side == 1 else cut.score)


def _blocks(scores: Scores, cut: float, side: int, window: Window) -> Patches:
    grid, values = scores.band.grid, scores.read(window)
    rows, columns = np.nonzero(values >= cut)
    best, weights = values[rows, columns], grid.row_weights(rows + window.row)
    area = np.ones(len(rows)) if weights is None else weights
    numbers = (rows + window.row).astype(np.int64) * grid.width + columns + window.column
    cells = Patches(np.ones(len(rows), np.int32), area, best * area, best, numbers)
    return cells if side == 1 else cells.merged(_block_keys(numbers, grid.width, side))


def _block_keys(cells: np.ndarray, width: int, side: int) -> np.ndarray:
    return cells // width // side * width + cells % width // side


class Outlined(NamedTuple):
    """One entry for each target."""

    shapes: list[bytes]  # as WKB
    deposits: np.ndarray  # how many lie inside
    nearest: np.ndarray  # a deposit's index. Of those inside, the one nearest the peak
    metres: np.ndarray  # from the outline to it; 0 if it is inside


def outline_targets(
    job: Job,
    scores: Scores,
    cut: Cut,
    terrain: Terrain,
    targets: np.ndarray,
    summits: np.ndarray,
    known: KnownDeposits | None,
) -> Outlined:
    """`targets` numbers each block's target from 0, or is −1. `summits` are the cells of their peaks."""
    grid, side, members = scores.band.grid, terrain.side, np.flatnonzero(targets >= 0)
    blocks = np.array([terrain.rows[members], terrain.columns[members], targets[members]], np.int32)
    tiles = [
        (tile, within) for tile in job.tiles(grid, [scores.reader]) if (within := _touching(blocks, side, tile)).size
    ]
    edges, inside, beside, length = [], [], [], 0
    for part, held, near in job.map(partial(_outline_tile, scores, cut.score, side, known), tiles):
        edges.append(part)
        inside.append(held)
        beside.append(near)
        length += len(part[0])
        if length > LONGEST_OUTLINE:
            raise InputError(
                f"'{scores.band.name}' is so speckled that the outlines pass the limit of {LONGEST_OUTLINE:,} cell "
                "sides. Smooth it with a filter, take a smaller share of the area, or list fewer targets."
            )
    shapes = list(outlines(edges, grid.whole.shape, grid.transform(), job.check))
    if known is None:
        return Outlined(shapes, *np.zeros((3, len(shapes))))

    target, nearest, metres = map(np.concatenate, zip(*beside))
    best = least_of_each(target, metres, nearest)
    nearest, metres = nearest[best], metres[best]
    holder, held = np.hstack(inside)
    from_peak = known.metres(held, np.column_stack(grid.centres(*np.divmod(summits[holder], grid.width))))
    best = least_of_each(holder, from_peak, held)
    nearest[holder[best]], metres[holder[best]] = held[best], 0
    return Outlined(shapes, np.bincount(holder, minlength=len(shapes)), nearest, metres)


def _touching(blocks: np.ndarray, side: int, window: Window) -> np.ndarray:
    start, end = np.searchsorted(blocks[0], [window.row // side, (window.row + window.height - 1) // side + 1])
    columns = blocks[1, start:end]
    return blocks[:, start:end][:, (columns >= window.column // side) & (columns * side < window.column + window.width)]


def _outline_tile(
    scores: Scores, cut: float, side: int, known: KnownDeposits | None, tile: tuple[Window, np.ndarray]
) -> tuple[Edges, Any, Any]:
    """The targets' edges; each deposit inside with its target; and each target with its nearest deposit."""
    window, (block_rows, block_columns, targets) = tile
    rows = np.arange(window.row, window.row + window.height) // side
    columns = np.arange(window.column, window.column + window.width) // side
    by_block = np.full((rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1), -1, np.int32)
    by_block[block_rows - rows[0], block_columns - columns[0]] = targets
    labels = by_block
    if side > 1:
        labels = np.where(scores.read(window) >= cut, by_block[rows - rows[0]][:, columns - columns[0]], -1)
    edges, rim = open_edges(labels, window.row, window.column, scores.band.grid.whole.shape)
    if known is None:
        return edges, None, None

    here = known.within(window)
    holder = labels[known.rows[here] - window.row, known.columns[here] - window.column]
    target = labels[tuple(rim)]
    nearest, metres = known.nearest_to_cells(rim[0] + window.row, rim[1] + window.column)
    best = least_of_each(target, metres, nearest)
    return edges, np.array([holder, here])[:, holder >= 0], (target[best], nearest[best], metres[best])


def clip_to_open_ground(shapes: Sequence[bytes], scores: Scores) -> tuple[list[bytes], np.ndarray]:
    """The outlines cut along the true boundaries, which cross their cells, and the share of each that is left."""
    if not scores.is_restricted:
        return list(shapes), np.ones(len(shapes))
    clipped, shares = [], []
    with gdal_errors("Cannot cut the targets to the available ground; repair its polygons with Fix geometries"):
        for wkb in shapes:
            shape = whole = ogr.CreateGeometryFromWkb(wkb)
            if scores.available is not None:
                shape = _polygons_of(shape.Intersection(_union_near(scores.available.shapes, whole)))
            if scores.excluded is not None:
                shape = _polygons_of(shape.Difference(_union_near(scores.excluded.shapes, whole)))
            clipped.append(bytes(shape.ExportToWkb()))
            shares.append(shape.GetArea() / whole.GetArea())
    return clipped, np.array(shares)


def _union_near(polygons: Shapes, shape: Any) -> Any:
    left, right, bottom, top = shape.GetEnvelope()
    boxes = polygons.boxes
    near = (boxes[:, 0] <= right) & (boxes[:, 1] >= left) & (boxes[:, 2] <= top) & (boxes[:, 3] >= bottom)
    together = _polygons_of(*(part.MakeValid() for part in polygons.only(near).geometries()))
    return together if together.IsEmpty() else together.UnionCascaded()


def _polygons_of(*shapes: Any) -> Any:
    """As one multipolygon, without the lines and points that cutting and mending leave."""
    polygons = ogr.Geometry(ogr.wkbMultiPolygon)
    for shape in shapes:
        if shape.GetGeometryType() == ogr.wkbPolygon:
            polygons.AddGeometry(shape)
        elif shape.GetDimension() == 2:
            for part in _polygons_of(*shape):
                polygons.AddGeometry(part)
    return polygons
