"""Burning shapes into cells."""

from __future__ import annotations

import numpy as np

from ..geometry.parts import POLYGON
from ..geometry.polygons import Edges, topmost
from ..geometry.segments import cut_at_cells, piece_counts, subdivide
from .grid import Grid, Window
from .shapes import Shapes

GRAZE = 1e-9  # of a cell: a line through its very corner does not touch it


class Burner:
    """Polygons take the cells whose centre they hold, lines and points those they touch. Later features win."""

    block = (1, 1)

    def __init__(self, shapes: Shapes, grid: Grid) -> None:
        self.grid, self.shapes = grid, shapes.on(grid)
        segments, parts = self.shapes.segments_and_parts()
        segments, is_edge = grid.in_cells(segments), (self.shapes.dimensions == POLYGON)[parts]
        self._edges = Edges.of(segments.compress(is_edge, axis=0), parts[is_edge])
        self._lines, self._line_parts = segments.compress(~is_edge, axis=0), parts[~is_edge]
        self._owners = np.append(self.shapes.owners, -1).astype(np.int32)  # by part; the last stands for none

    def paint(self, window: Window, by_feature: np.ndarray) -> np.ndarray:
        """Each cell's entry of `by_feature`, whose last is for cells without a feature."""
        owners, lengths = self._runs(window)
        return np.repeat(by_feature[owners], lengths).reshape(window.shape)

    def owners(self, window: Window) -> np.ndarray:
        """The index of the feature in each cell, or −1."""
        return np.repeat(*self._runs(window)).reshape(window.shape)

    def inside(self, window: Window) -> np.ndarray:
        owners, lengths = self._runs(window)
        return np.repeat(owners >= 0, lengths).reshape(window.shape)

    def holds(self, places: np.ndarray) -> np.ndarray:
        """Whether a polygon holds each place, given as by `Grid.in_cells`."""
        return self._edges.polygons_at(places) >= 0

    def _runs(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The feature and the length of each run of like cells, row after row."""
        parts, starts, stops = np.hstack([self._polygon_spans(window), self._line_spans(window)])
        order = np.argsort(parts, kind="stable")
        top, lengths = topmost(parts[order], starts[order], stops[order], window.height * window.width)
        return self._owners[top], lengths

    def _polygon_spans(self, window: Window) -> np.ndarray:
        """Parts, first cells and the cells after the last, counted through the window row after row."""
        left, _, right, _ = self.grid.bounds(window)
        near = (self.shapes.boxes[:, 0] <= right) & (self.shapes.boxes[:, 1] >= left)
        parts, rows, x = self._edges.crossings(window.row + np.arange(window.height) + 0.5, near)
        columns = (np.floor(x + 0.5) - window.column).clip(0, window.width).astype(np.int64)
        # In this order the crossings pair up, into a polygon and out again.
        size = window.height * window.width + 1
        parts, cells = np.divmod(np.sort(parts * size + rows * window.width + columns), size)
        return np.array([parts[::2], cells[::2], cells[1::2]])

    def _line_spans(self, window: Window) -> np.ndarray:
        corner, lines = np.array([window.column, window.row]), self._lines
        low, high = np.minimum(lines[:, :2], lines[:, 2:]) - corner, np.maximum(lines[:, :2], lines[:, 2:]) - corner
        near = np.flatnonzero(((high >= 0) & (low < [window.width, window.height])).all(axis=1))
        rows, columns, shares = cut_at_cells(subdivide(lines[near], 1))
        parts = np.repeat(self._line_parts[near], piece_counts(lines[near], 1))
        touched = (shares > GRAZE) & window.holds(rows, columns)
        cells = (rows[touched] - window.row) * window.width + columns[touched] - window.column
        return np.array([parts[np.nonzero(touched)[0]], cells, cells + 1])
