"""Straight line segments, as an array of rows (x0, y0, x1, y1). A point is a segment of no length."""

from __future__ import annotations

import numpy as np

ANGLE_TOLERANCE = 1e-6  # degrees


def within_strike(segments: np.ndarray, start: float, end: float, geographic: bool = False) -> np.ndarray:
    """Which segments strike clockwise from `start` to `end`, in degrees from north. 160 to 20 passes through north.

    A line has no sense, so 340 and 160 are the same strike.
    """
    east, north = segments[:, 2] - segments[:, 0], segments[:, 3] - segments[:, 1]
    if geographic:
        east = east * np.cos(np.radians((segments[:, 1] + segments[:, 3]) / 2))
    span = end - start if end >= start else (end - start) % 180
    beyond_start = (np.degrees(np.arctan2(east, north)) - start + ANGLE_TOLERANCE) % 180
    return (beyond_start <= span + 2 * ANGLE_TOLERANCE) & ((east != 0) | (north != 0))


def piece_counts(segments: np.ndarray, longest: float) -> np.ndarray:
    """How many pieces `subdivide` makes of each segment."""
    return np.maximum(np.ceil(np.hypot(*(segments[:, 2:] - segments[:, :2]).T) / longest), 1).astype(np.intp)


def subdivide(segments: np.ndarray, longest: float) -> np.ndarray:
    """Cut each segment into equal pieces no longer than `longest`."""
    start, step = segments[:, :2], segments[:, 2:] - segments[:, :2]
    pieces = piece_counts(segments, longest)
    owner = np.repeat(np.arange(len(segments)), pieces)
    rank = (np.arange(len(owner)) - (np.cumsum(pieces) - pieces)[owner])[:, None]
    start, step = start[owner], (step / pieces[:, None])[owner]
    return np.hstack([start + rank * step, start + (rank + 1) * step])
