"""Straight line segments, as an array of rows (x0, y0, x1, y1). A point is a segment of no length."""

from __future__ import annotations

import numpy as np

ANGLE_TOLERANCE = 0.05  # degrees; finer than any line is mapped


def ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Many `range`s laid end to end: which of them each number belongs to, and the number."""
    counts = stops - starts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (stops - np.cumsum(counts))[owner]


def within_strike(azimuths: np.ndarray, start: float, end: float) -> np.ndarray:
    """Which azimuths lie clockwise from `start` to `end`, in degrees. 160 to 20 passes through north.

    A line has no sense, so 340 and 160 are the same strike.
    """
    span = end - start if end >= start else (end - start) % 180
    return (azimuths - start + ANGLE_TOLERANCE) % 180 <= span + 2 * ANGLE_TOLERANCE


def lengths(segments: np.ndarray) -> np.ndarray:
    return np.hypot(segments[:, 2] - segments[:, 0], segments[:, 3] - segments[:, 1])


def middles(segments: np.ndarray) -> np.ndarray:
    return (segments[:, :2] + segments[:, 2:]) / 2


def piece_counts(segments: np.ndarray, longest: float) -> np.ndarray:
    """How many pieces `subdivide` makes of each segment."""
    return np.maximum(np.ceil(lengths(segments) / longest), 1).astype(np.intp)


def subdivide(segments: np.ndarray, longest: float) -> np.ndarray:
    """Cut each segment into equal pieces no longer than `longest`."""
    pieces = piece_counts(segments, longest)
    owner, rank = ranges(np.zeros_like(pieces), pieces)
    start, step = segments[owner, :2], ((segments[:, 2:] - segments[:, :2]) / pieces[:, None])[owner]
    return np.hstack([start + rank[:, None] * step, start + (rank[:, None] + 1) * step])


def cut_at_cells(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and shares of length, three for each segment, some of the shares being 0.

    The segments are measured in cells and no longer than one, so each crosses a column's and a row's edge at most.
    """
    start, step = parts[:, :2], parts[:, 2:] - parts[:, :2]
    edge = np.floor(np.maximum(start, start + step))
    crossed = np.divide(edge - start, step, out=np.zeros_like(step), where=step != 0).clip(0, 1)
    cuts = np.column_stack([np.zeros(len(parts)), np.sort(crossed), np.ones(len(parts))])
    halfway = start[:, None] + step[:, None] * (cuts[:, :-1, None] + cuts[:, 1:, None]) / 2
    columns, rows = np.floor(halfway).astype(np.int64).transpose(2, 0, 1)
    return rows, columns, np.diff(cuts)
