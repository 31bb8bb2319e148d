"""Reading a band as if it lay on the working grid."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Callable, Protocol

import numpy as np
from osgeo import gdal

from ..counting.cells import Cells
from ..geometry.wrapping import turns_onto
from .band import Band
from .bilinear import SourcePlaces
from .crs import FINEST_METRES, crs_name, require_fitting, require_metres, same_crs, units_of
from .grid import SAME_PLACE, Bounds, Grid, Window
from .library import gdal_errors, wrap_array

FIXED_WINDOW = (256, 1024)
SOURCE_CELLS_AT_ONCE = 1 << 21
FINER = 1.5  # source cells along a target cell, from which they are pooled and not sampled


class Reader(Protocol):
    @property
    def block(self) -> tuple[int, int]:
        """Rows and columns that cost as much to read in part as whole."""

    def read(self, window: Window) -> Cells:
        """The window may reach beyond the grid and the data. Don't write to the result."""


def align(band: Band, grid: Grid, categorical: bool = False) -> Shifted | Warped:
    """Untouched if the band lies on the grid's lattice; otherwise nearest or mode, or bilinear or average."""
    require_place(band, grid.crs)
    if not same_crs(band.crs, grid.crs):
        finer = math.sqrt(grid.cell_km2 / band.grid.cell_km2)
    else:
        offsets = _offsets(band.grid.bounds(), grid.bounds(), grid.units.turn, grid.cell_width * SAME_PLACE) or [0.0]
        to_cells = _cell_mapping(band, grid, offsets[0])
        turn, shift = to_cells[:, :2], to_cells[:, 2]
        drift = np.abs(turn - np.round(turn)) @ (band.width, band.height) + np.abs(shift - np.round(shift))
        if drift.max() < SAME_PLACE and np.abs(np.round(turn)).sum() == 2 and round(abs(np.linalg.det(turn))) == 1:
            if np.array_equal(np.round(turn), np.eye(2)) and len(offsets) == 1:
                return Shifted(band, round(shift[1]), round(shift[0]))
            return Warped(band, grid, "nearest", 1.0)  # flipped, turned or wrapped, with the same cell centres
        finer = 1 / math.sqrt(abs(np.linalg.det(turn)))
    sampled, pooled = ("nearest", "mode") if categorical else ("bilinear", "average")
    return Warped(band, grid, pooled if finer >= FINER else sampled, finer)


def require_place(band: Band, crs: str) -> None:
    """Refuse a band without a CRS that can't be in the given one, or in metres if that is empty too."""
    if band.crs:
        return
    if crs:
        require_fitting(band.name, band.grid.bounds(), crs)
    elif band.grid.cell_width <= FINEST_METRES:
        require_metres(band.name, band.grid.bounds())


def _offsets(bounds: Bounds, onto: Bounds, turn: float, margin: float = 0) -> list[float]:
    """The whole turns of longitude that lay the bounds over the others, by more than the margin."""
    span = onto[0] + margin, onto[2] - margin
    return turns_onto(np.array([bounds[0]]), np.array([bounds[2]]), span, turn)[1].tolist() if turn else [0.0]


def _cell_mapping(band: Band, grid: Grid, east: float) -> np.ndarray:
    """The affine matrix from the band's column and row to the grid's, once the band has been moved east."""
    x, x_per_column, x_per_row, y, y_per_column, y_per_row = band.transform
    matrix = np.array([[x_per_column, x_per_row, x + east - grid.left], [y_per_column, y_per_row, y - grid.top]])
    return matrix / [[grid.cell_width], [-grid.cell_height]]


@dataclass(frozen=True)
class Shifted:
    band: Band
    row: int  # of the band's corner on the grid
    column: int

    @property
    def block(self) -> tuple[int, int]:
        return self.band.block

    def read(self, window: Window) -> Cells:
        wanted = window._replace(row=window.row - self.row, column=window.column - self.column)
        part = wanted.overlap(self.band.whole)
        if part == wanted:
            return self.band.read(wanted)
        missing = np.ones(window.shape, bool)
        if part is None:
            return Cells(np.zeros(window.shape, np.uint8), missing)
        cells = self.band.read(part)
        values = np.zeros(window.shape, cells.values.dtype)
        values[part.within(wanted)] = cells.values
        missing[part.within(wanted)] = False if cells.missing is None else cells.missing
        return Cells(values, missing)


@dataclass(frozen=True)
class Warped:
    """Warps from memory, after `Band.read`, so that masks, scales and the user's nodata apply before resampling."""

    band: Band
    grid: Grid
    method: str
    finer: float

    @property
    def block(self) -> tuple[int, int]:
        height, width = FIXED_WINDOW
        while height * width * self.finer**2 > SOURCE_CELLS_AT_ONCE and width > 1:
            height, width = min(height, width // 2), width // 2
        return height, width

    def describe(self) -> str:
        moved = "" if same_crs(self.band.crs, self.grid.crs) else f" from {crs_name(self.band.crs)}"
        return f"'{self.band.name}' was aligned to the grid{moved} ({self.method})."

    def read(self, window: Window) -> Cells:
        # GDAL rounds row by row, so a single cell needs only its own.
        shape = (1, self.block[1]) if window.shape == (1, 1) else self.block
        return Cells.of(in_fixed_windows(window, shape, self.grid, self._warp, np.float32(np.nan)))

    def source_values(self, part: Window) -> np.ndarray:
        """What is warped, with NaN where it is missing."""
        return self.band.read(part).floats()

    def _warp(self, window: Window) -> np.ndarray | None:
        places = SourcePlaces.of(self.band, self.grid, window) if self.method == "bilinear" else None
        if places is None:
            return self._warp_by_gdal(window)
        if places.needed().overlap(self.band.whole) is None:
            return None
        return places.resample(Shifted(self.band, 0, 0).read(places.needed()).floats())

    def _warp_by_gdal(self, window: Window) -> np.ndarray | None:
        band, result = self.band, None
        wanted, units = self.grid.bounds_in(band.crs, window), units_of(band.crs or self.grid.crs)
        if wanted is None:
            return None
        # A window across the edge of a world map needs a part from each end of it.
        for offset in _offsets(wanted, band.grid.bounds(), units.turn):
            part = _source_window(band, (wanted[0] + offset, wanted[1], wanted[2] + offset, wanted[3]))
            if part is None:
                continue
            values = self.source_values(part)
            if result is None:
                result = np.full(window.shape, np.nan, values.dtype)
            shifts = [-offset]
            if not same_crs(band.crs, self.grid.crs):  # reprojection lands between −180° and 180°
                world = units.middle - units.turn / 2, 0, units.middle + units.turn / 2, 0
                shifts = [shift - offset for shift in _offsets(wanted, world, units.turn)]
            x, y = gdal.ApplyGeoTransform(band.transform, part.column, part.row)
            for shift in shifts:
                source = wrap_array(values, (x + shift, *band.transform[1:3], y, *band.transform[4:]))
                self._warp_into(wrap_array(result, self.grid.transform(window)), source, np.isnan(values.min()))
        return result

    def _warp_into(self, target: Any, source: Any, has_gaps: bool) -> None:
        if not same_crs(self.band.crs, self.grid.crs):
            source.SetProjection(self.band.crs)
            target.SetProjection(self.grid.crs)
        # A fixed scale keeps the kernel the same in windows that the source only partly covers. The source is already
        # cut to size, and GDAL's own cut would miss a pole.
        options = ["XSCALE=1", "YSCALE=1", f"SOURCE_EXTRA={max(source.RasterXSize, source.RasterYSize)}"]
        with gdal_errors(f"Cannot align '{self.band.name}' to the grid"):
            gaps = {"srcNodata": "nan"} if has_gaps else {}
            gdal.Warp(target, source, resampleAlg=self.method, warpOptions=options, **gaps)
            target.FlushCache()


def _source_window(band: Band, bounds: Bounds) -> Window | None:
    inverse = gdal.InvGeoTransform(band.transform)
    corners = np.array([gdal.ApplyGeoTransform(inverse, x, y) for x in bounds[::2] for y in bounds[1::2]])
    (column, row), (right, bottom) = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    return Window(int(row), int(column), int(bottom - row), int(right - column)).grown(2, 2).overlap(band.whole)


def in_fixed_windows(
    window: Window, shape: tuple[int, int], grid: Grid, compute: Callable[[Window], np.ndarray | None], fill: Any
) -> np.ndarray:
    """Piece a window together from ones anchored to the grid, so that GDAL's rounding can't depend on the tiling."""
    result = np.full(window.shape, fill)
    for fixed in window.split(*shape):
        on_grid = fixed.overlap(grid.whole)
        shared = on_grid and on_grid.overlap(window)
        if on_grid and shared and (values := compute(on_grid)) is not None:
            result = result.astype(np.result_type(result, values), copy=False)
            result[shared.within(window)] = values[shared.within(on_grid)]
    return result
