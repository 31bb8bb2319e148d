"""North-up grids, windows onto them, and the ground that their cells cover."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry.wrapping import gathering, turns_to
from ..wording import number
from .crs import Units, crs_name, geocentric, longitude_latitude, poles, same_crs, transform_points, units_of

MAX_CELLS = 10_000_000_000
MAX_SIDE = 1_000_000
SAME_PLACE = 0.01  # of a cell
WEIGHT_STEP = 2.0**-24  # sums of multiples of this are exact, and so don't depend on tiling

Bounds = tuple[float, float, float, float]  # left, bottom, right, top


class Window(NamedTuple):
    row: int
    column: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def grown(self, rows: int, columns: int) -> Window:
        return Window(self.row - rows, self.column - columns, self.height + 2 * rows, self.width + 2 * columns)

    def overlap(self, other: Window) -> Window | None:
        row, column = max(self.row, other.row), max(self.column, other.column)
        height = min(self.row + self.height, other.row + other.height) - row
        width = min(self.column + self.width, other.column + other.width) - column
        return Window(row, column, height, width) if height > 0 and width > 0 else None

    def holds(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        in_rows = (rows >= self.row) & (rows < self.row + self.height)
        return in_rows & (columns >= self.column) & (columns < self.column + self.width)

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Where this window lies in an array that covers `outer`."""
        row, column = self.row - outer.row, self.column - outer.column
        return slice(row, row + self.height), slice(column, column + self.width)

    def split(self, height: int, width: int) -> Iterator[Window]:
        """The windows of that size, counted from the grid's corner, that touch this one."""
        for row in range(self.row // height * height, self.row + self.height, height):
            for column in range(self.column // width * width, self.column + self.width, width):
                yield Window(row, column, height, width)


@dataclass(frozen=True)
class Grid:
    """Lengths are in the CRS's own units unless a name says otherwise."""

    left: float
    top: float
    cell_width: float
    cell_height: float
    width: int
    height: int
    crs: str = ""

    def __post_init__(self) -> None:
        if self.width * self.height > MAX_CELLS or max(self.width, self.height) > MAX_SIDE:
            raise InputError(
                f"The grid would have {self.width:,} × {self.height:,} cells of {number(self.cell_width)} map units; "
                f"the limit is {MAX_CELLS:,} cells and {MAX_SIDE:,} a side. Check that the cell size is in metres, "
                "not kilometres, and that every layer has the right CRS, or give a smaller study area."
            )

    def covering(self, bounds: Bounds) -> Grid:
        """The smallest grid on this one's lattice that covers the bounds."""
        left, bottom, right, top = bounds
        first_column = math.floor((left - self.left) / self.cell_width + SAME_PLACE)
        first_row = math.floor((self.top - top) / self.cell_height + SAME_PLACE)
        return replace(
            self,
            left=self.left + first_column * self.cell_width,
            top=self.top - first_row * self.cell_height,
            width=max(math.ceil((right - self.left) / self.cell_width - SAME_PLACE) - first_column, 1),
            height=max(math.ceil((self.top - bottom) / self.cell_height - SAME_PLACE) - first_row, 1),
        )

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    def tiles(self, height: int, width: int) -> list[Window]:
        return [tile for window in self.whole.split(height, width) if (tile := window.overlap(self.whole))]

    def transform(self, window: Window | None = None) -> tuple[float, ...]:
        """GDAL's geotransform."""
        left, _, _, top = self.bounds(window)
        return left, self.cell_width, 0.0, top, 0.0, -self.cell_height

    def bounds(self, window: Window | None = None) -> Bounds:
        row, column, height, width = window or self.whole
        left, top = self.left + column * self.cell_width, self.top - row * self.cell_height
        return left, top - height * self.cell_height, left + width * self.cell_width, top

    def bounds_in(self, crs: str, window: Window | None = None) -> Bounds | None:
        """The bounds in another CRS, or None if it can't express any of this ground. They may run on past 180°."""
        left, bottom, right, top = self.bounds(window)
        if same_crs(self.crs, crs):
            return left, bottom, right, top
        x, y = np.meshgrid(np.linspace(left, right, 17), np.linspace(bottom, top, 17))
        points, units, holds_pole = np.column_stack([x.ravel(), y.ravel()]), units_of(crs), False
        if units.turn and self.is_planar:
            # On a polar map the highest latitude is at no corner.
            nearest_to_poles = poles(self.crs).clip((left, bottom), (right, top))
            holds_pole = (nearest_to_poles == poles(self.crs)).all(axis=1).any()
            points = np.vstack([points, nearest_to_poles])
        points = transform_points(points, self.crs, crs)
        points = points[np.isfinite(points).all(axis=1)]
        if units.turn and len(points):
            points[:, 0] += gathering(points[:, 0], points[:, 0], units.turn)
            if holds_pole or np.ptp(points[:, 0]) > units.turn * 7 / 8:
                points[:, 0] = units.middle - units.turn / 2
                points[0, 0] += units.turn
        return bounds_of(points)

    def wrapped(self, points: np.ndarray) -> np.ndarray:
        """Rows of x and y, with longitudes counted as this grid counts them, such as from 0 to 360."""
        if not self.units.turn:
            return points
        x, middle = points[:, 0], self.left + self.width * self.cell_width / 2
        on_grid = (x >= self.left) & (x < self.left + self.width * self.cell_width)
        offsets = turns_to(middle, np.where(on_grid | ~np.isfinite(x), middle, x), self.units.turn)
        return np.column_stack([x + offsets, points[:, 1]])

    def beside(self, bounds: Bounds) -> Bounds:
        """The same bounds, with longitudes counted as this grid counts them."""
        left, bottom, right, top = bounds
        offset = float(turns_to(self.left + self.width * self.cell_width / 2, (left + right) / 2, self.units.turn))
        return left + offset, bottom, right + offset, top

    def in_cells(self, places: np.ndarray) -> np.ndarray:
        """Points or segments with x in columns and y in rows, from the grid's corner."""
        x, y = places.reshape(-1, 2).T
        pairs = np.column_stack([(x - self.left) / self.cell_width, (self.top - y) / self.cell_height])
        return pairs.reshape(places.shape)

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x and y of cell centres."""
        return self.left + (columns + 0.5) * self.cell_width, self.top - (rows + 0.5) * self.cell_height

    def cells_at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Row and column of each point, both −1 beyond the grid."""
        columns, rows = np.floor(self.in_cells(self.wrapped(points))).T
        inside = self.whole.holds(rows, columns)
        return np.where(inside, rows, -1).astype(np.int64), np.where(inside, columns, -1).astype(np.int64)

    @property
    def units(self) -> Units:
        return units_of(self.crs)

    @property
    def is_planar(self) -> bool:
        """Whether map units are ground lengths. They aren't on geographic, Mercator and plate carrée grids."""
        return self.units.kind == "planar"

    @cached_property
    def cell_metres(self) -> tuple[np.ndarray, np.ndarray]:
        """The ground height and width of a cell in each row."""
        units = self.units
        if self.is_planar:
            ones = np.full(self.height, units.metres)
            return ones * self.cell_height, ones * self.cell_width
        _, longitude_step, latitudes = self._angles
        latitude = latitudes[1::2]
        flattening = 1 - units.eccentricity2 * np.sin(latitude) ** 2
        normal = units.major_axis / np.sqrt(flattening)
        heights = normal * (1 - units.eccentricity2) / flattening * -np.diff(latitudes[::2])
        return heights, normal * np.cos(latitude) * longitude_step

    @cached_property
    def cell_km2(self) -> float:
        """The mean ground area of a cell."""
        areas = np.multiply(*self.cell_metres) / 1e6
        return float(areas[0] if self.is_planar else areas.mean())

    def weights(self, window: Window) -> np.ndarray | None:
        """Each cell's ground area as a multiple of `cell_km2`, flat, or None where all are equal."""
        rows = self.row_weights(np.arange(window.row, window.row + window.height))
        return None if rows is None else np.repeat(rows, window.width)

    def row_weights(self, rows: np.ndarray) -> np.ndarray | None:
        if self.is_planar:
            return None
        heights, widths = self.cell_metres
        return np.maximum(np.round(heights[rows] * widths[rows] / 1e6 / self.cell_km2 / WEIGHT_STEP), 1) * WEIGHT_STEP

    def ground(self, points: np.ndarray) -> list[np.ndarray]:
        """Map coordinates as positions in metres: two axes on a planar grid, otherwise three, in space."""
        if self.is_planar:
            return [points[:, 0] * self.units.metres, points[:, 1] * self.units.metres]
        longitude, latitude = longitude_latitude(points, self.crs).T
        return geocentric(longitude, latitude, self.units)

    def ground_of_cells(self, rows: np.ndarray, columns: np.ndarray) -> Sequence[np.ndarray]:
        """Like `ground`, for cell centres. Rows and columns broadcast, and may be halves."""
        if self.is_planar:
            return [axis * self.units.metres for axis in self.centres(rows, columns)]
        west, step, latitudes = self._angles
        latitude = latitudes.take((2 * rows + 1).astype(np.intp), mode="clip")
        return geocentric(west + (columns + 0.5) * step, latitude, self.units)

    def along_ground(self, straight: np.ndarray) -> np.ndarray:
        """The distance over the Earth's surface, from the straight one between two `ground` positions."""
        if self.is_planar:
            return straight
        diameter = 2 * self.units.major_axis * (1 - self.units.eccentricity2 / 6)
        return diameter * np.arcsin(np.minimum(straight / diameter, 1))

    @cached_property
    def _angles(self) -> tuple[float, float, np.ndarray]:
        """The western longitude, its step, and the latitude at every half row."""
        y = self.top - np.arange(2 * self.height + 1) * self.cell_height / 2
        middle = self.left + self.width // 2 * self.cell_width  # clear of the antimeridian, where longitudes wrap
        points = np.column_stack([np.append(np.full_like(y, middle), middle + self.cell_width), np.append(y, y[0])])
        angles = longitude_latitude(points, self.crs)
        if not np.all(np.abs(angles[1:-1:2, 1]) <= np.pi / 2 + 1e-9):
            raise InputError(
                f"The grid reaches y = {number(self.top)}, which is no latitude in {crs_name(self.crs)}. "
                "Set the layer's true CRS."
            )
        step = float((angles[-1, 0] - angles[0, 0]) % (2 * np.pi))
        return angles[0, 0] - self.width // 2 * step, step, np.clip(angles[:-1, 1], -np.pi / 2, np.pi / 2)

    def describe(self) -> str:
        height, width = (number(float(sizes.mean())) for sizes in self.cell_metres)
        about = "" if self.is_planar else "about "
        return f"{self.width:,} × {self.height:,} cells of {about}{width} × {height} m, {crs_name(self.crs)}"


def bounds_of(points: np.ndarray) -> Bounds | None:
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return None
    (left, bottom), (right, top) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, bottom, right, top
