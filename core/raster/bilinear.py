"""Bilinear resampling as GDAL does it, in a third of the time, where the mapping between two grids is smooth."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .band import Band
from .crs import transform_points
from .grid import Grid, Window

STEP = 32  # cells between the places that are converted exactly; the rest are interpolated
MOST_ERROR = 0.05  # of a source cell; GDAL allows 0.125


class SourcePlaces(NamedTuple):
    """Where the cells of a window lie in a band, counted in its columns and rows from its first cell's centre."""

    window: Window
    nodes: np.ndarray  # column and row, for every STEP-th cell of the grid from just before the window to just after

    @classmethod
    def of(cls, band: Band, grid: Grid, window: Window) -> SourcePlaces | None:
        """None where interpolating would go astray: near a pole, or across the edge of a world map."""
        rows = np.arange(window.row // STEP, (window.row + window.height - 1) // STEP + 2) * STEP
        columns = np.arange(window.column // STEP, (window.column + window.width - 1) // STEP + 2) * STEP
        nodes = _in_band(band, grid, rows, columns)
        if not np.isfinite(nodes).all():
            return None
        # Interpolation errs most halfway between nodes. Those around the window's rim stand for all.
        along = _in_band(band, grid, rows[[0, -1]], columns[1:] - STEP / 2) - _halfway(nodes[:, [0, -1]], 2)
        down = _in_band(band, grid, rows[1:] - STEP / 2, columns[[0, -1]]) - _halfway(nodes[:, :, [0, -1]], 1)
        return cls(window, nodes) if np.abs(along).max() + np.abs(down).max() <= MOST_ERROR else None

    def needed(self) -> Window:
        """The band's cells that are drawn on. It may reach beyond the band."""
        (left, top), (right, bottom) = (np.floor(end(self.nodes, axis=(1, 2))).tolist() for end in (np.min, np.max))
        return Window(int(top), int(left), int(bottom - top), int(right - left)).grown(2, 2)

    def resample(self, values: np.ndarray) -> np.ndarray:
        """From the `needed` cells, with NaN for those that are missing."""
        window, needed = self.window, self.needed()
        cells = window.column % STEP + np.arange(window.width)
        before, share = cells // STEP, cells % STEP / STEP
        across = self.nodes[..., before] * (1 - share) + self.nodes[..., before + 1] * share
        result, first = np.empty(window.shape, values.dtype), window.row % STEP
        for strip in range(across.shape[1] - 1):
            start, stop = max(strip * STEP, first), min((strip + 1) * STEP, first + window.height)
            shares = (np.arange(start, stop, dtype=np.float32) % STEP / STEP)[:, None]
            # Whole cells are set apart, so that single precision has only small numbers to hold.
            whole = np.floor(across[:, strip])
            offsets, slopes = np.array([across[:, strip] - whole, across[:, strip + 1] - across[:, strip]], np.float32)
            corners = ((whole[1] - needed.row) * needed.width + whole[0] - needed.column).astype(np.intp)
            x, y = (offset + slope * shares for offset, slope in zip(offsets, slopes))
            result[start - first : stop - first] = _blended(values, corners, x, y)
        return result


def _in_band(band: Band, grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    x, y = np.broadcast_arrays(*grid.centres(rows[:, None], columns))
    places = transform_points(np.column_stack([x.ravel(), y.ravel()]), grid.crs, band.crs)
    places = replace(band.grid, crs=band.crs or grid.crs).wrapped(places)
    left, x_per_column, x_per_row, top, y_per_column, y_per_row = band.transform
    to_cells = np.linalg.inv([[x_per_column, x_per_row], [y_per_column, y_per_row]])
    with np.errstate(invalid="ignore"):
        in_cells = to_cells[:, :1] * (places[:, 0] - left) + to_cells[:, 1:] * (places[:, 1] - top)
    return in_cells.reshape(2, *x.shape) - 0.5


def _halfway(nodes: np.ndarray, axis: int) -> np.ndarray:
    return np.delete(nodes, -1, axis) + np.diff(nodes, axis=axis) / 2


def _blended(values: np.ndarray, corners: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """At x columns and y rows from the flat indices `corners`."""
    flat, width = values.ravel(), values.shape[1]
    columns, rows = np.floor(x), np.floor(y)
    x -= columns
    y -= rows
    rows *= width
    rows += columns
    index = rows.astype(np.intp)
    index += corners
    upper, upper_right, lower, lower_right = (flat[skip:].take(index, mode="clip") for skip in (0, 1, width, width + 1))
    upper, lower = _towards(upper, upper_right, x), _towards(lower, lower_right, x)
    result = _towards(upper, lower, y)
    if np.isnan(result.min()):
        gaps = np.flatnonzero(np.isnan(result))
        result.ravel()[gaps] = _beside_gaps(flat, width, *(array.ravel()[gaps] for array in (index, x, y)))
    return result


def _towards(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Overwrites `end`."""
    end -= start
    end *= share
    end += start
    return end


def _beside_gaps(flat: np.ndarray, width: int, index: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A place in a missing cell is missing. Elsewhere the neighbours that have a value share the weight."""
    result = flat[index + (x >= 0.5) + width * (y >= 0.5)]
    known = np.flatnonzero(result == result)
    x, y = x[known], y[known]
    neighbours = flat[index[known] + np.array([[0], [1], [width], [width + 1]])]
    weights = np.array([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y]) * (neighbours == neighbours)
    # As differences from the nearest, so that a level surface stays exactly level.
    result[known] += np.nansum((neighbours - result[known]) * weights, axis=0) / weights.sum(axis=0)
    return result
