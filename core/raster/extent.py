"""The grid on which layers are combined, and whether they meet at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Union

import numpy as np

from ..errors import InputError
from ..wording import listed
from .align import require_place
from .areas import Area
from .band import Band
from .crs import crs_name
from .grid import Bounds, Grid
from .shapes import Points, Shapes

CONTINENT_KM2, WORLD_KM2 = 1e6, 1e8  # the least that a layer of each kind covers
FAR_LARGER = 10  # times the ground of the next layer

Placed = Union[Band, Shapes]


def require_overlap(layer: Placed, others: Sequence[Band]) -> None:
    """Refuse a layer that shares no ground with any of the others."""
    if not any(overlap(layer, other) for other in others):
        names = listed([f"'{other.name}' ({crs_name(other.crs)})" for other in others], 3)
        raise InputError(f"'{layer.name}' ({crs_name(layer.crs)}) lies wholly outside {names}. Check the CRS of each.")


def overlap(layer: Placed, other: Band) -> bool:
    if isinstance(layer, Shapes):
        return _meets(layer.in_crs(other.crs).bounds, other.grid)
    require_place(layer, other.crs)
    require_place(other, layer.crs)
    # The CRS of a district may be unable to express a world grid, so it is the smaller that is converted.
    smaller, larger = sorted((layer.grid, other.grid), key=ground_km2)
    return _meets(smaller.bounds_in(larger.crs), larger)


def _meets(bounds: Bounds | None, grid: Grid) -> bool:
    if bounds is None:
        return False
    (left, bottom, right, top), (west, south, east, north) = grid.beside(bounds), grid.bounds()
    return left < east and right >= west and bottom <= north and top > south


def ground_km2(grid: Grid) -> float:
    return grid.width * grid.height * grid.cell_km2


def working_grid(bands: Sequence[Band], area: Area | None = None, deposits: Points | None = None) -> Grid:
    """A raster area's own grid; otherwise the finest band's lattice, over the polygons or else over all the bands.

    `backdrops` set neither the lattice nor the extent.
    """
    if isinstance(area, Band):
        return _with_some_crs(area.grid, [*bands, area])
    left_out = backdrops(bands, deposits) if area is None else []
    setting = [band for band in bands if band not in left_out]
    lattice = _with_some_crs(_finest(setting), bands)
    if area is not None:
        return lattice.covering(lattice.beside(area.polygons().in_crs(lattice.crs).bounds))
    bounds = np.array(
        [lattice.beside(band_bounds) for band in setting if (band_bounds := band.grid.bounds_in(lattice.crs))]
    )
    (left, bottom), (right, top) = bounds[:, :2].min(axis=0).tolist(), bounds[:, 2:].max(axis=0).tolist()
    if right - left > lattice.units.turn > 0:  # world grids that begin at different meridians
        left, right = lattice.left, lattice.left + lattice.units.turn
    return lattice.covering((left, bottom, right, top))


def backdrops(bands: Sequence[Band], deposits: Points | None = None) -> list[Band]:
    """Layers of a continent or the world beside those of a district. They say nothing of where the study is.

    If most deposits lie beyond the district, though, the study is of the continent and the district a partial survey.
    """
    bands = sorted(bands, key=lambda band: ground_km2(band.grid))
    for count in range(1, len(bands)):
        size, next_smaller = ground_km2(bands[count].grid), ground_km2(bands[count - 1].grid)
        is_far_larger = size > max(CONTINENT_KM2, FAR_LARGER * next_smaller)
        if is_far_larger and (size > WORLD_KM2 or deposits is None or _share_on(bands[:count], deposits) >= 0.5):
            return bands[count:]
    return []


def _share_on(bands: Sequence[Band], points: Points) -> float:
    rows = [band.grid.cells_at(points.in_crs(band.crs))[0] for band in bands]
    return float(np.mean(np.max(rows, axis=0) >= 0))


def _finest(bands: Sequence[Band]) -> Grid:
    """Cells that differ only by rounding count as equal, and the first name wins."""
    return min(bands, key=lambda band: (float(f"{band.grid.cell_km2:.4g}"), band.name, band.transform)).grid


def _with_some_crs(grid: Grid, bands: Sequence[Band]) -> Grid:
    crs = grid.crs or next((band.crs for band in bands if band.crs), "")
    for band in bands:
        require_place(band, crs)
    return replace(grid, crs=crs)
