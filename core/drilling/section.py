"""A vertical section along a line: where things project onto it, and the grades between its holes."""

from __future__ import annotations

import math

import numpy as np

from ..gridding.inverse_distance import InverseDistance

NEIGHBOURS, POWER = 12, 2
BLOCK = 16  # cells along a side
VERTICAL = 0.15  # holes that drift less than this share of their length show no direction


def projected(line: np.ndarray, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance along a line of vertices, and the offset to its left. The end legs run on beyond the ends."""
    along, offsets, nearest = np.zeros(len(xy)), np.zeros(len(xy)), np.full(len(xy), np.inf)
    legs = np.diff(line, axis=0)
    lengths = np.hypot(*legs.T)
    for index, (start, leg, length) in enumerate(zip(line, legs, lengths)):
        forward, left = ((xy - start) @ np.array([[leg[0], -leg[1]], [leg[1], leg[0]]]) / length).T
        within = np.clip(forward, 0 if index else -np.inf, length if index < len(legs) - 1 else np.inf)
        distance = np.hypot(forward - np.clip(forward, 0, length), left)
        closer = distance < nearest
        nearest[closer], along[closer] = distance[closer], lengths[:index].sum() + within[closer]
        offsets[closer] = np.copysign(np.hypot(forward - within, left), left)[closer]
    return along, offsets


def usual_spacing(places: np.ndarray) -> float:
    """The median distance from a hole to its nearest neighbour; NaN for a single one."""
    from scipy.spatial import cKDTree

    places = np.unique(places, axis=0)
    return float(np.median(cKDTree(places).query(places, 2)[0][:, 1])) if len(places) > 1 else math.nan


def line_through(point: np.ndarray, tops: np.ndarray, toes: np.ndarray, width: float) -> np.ndarray:
    """From west to east, the way the holes were drilled or, if they are vertical, the way that passes the most."""
    drift = (toes - tops)[:, :2]
    inclined = np.hypot(*drift.T) > VERTICAL * np.linalg.norm(toes - tops, axis=1)
    if 2 * inclined.sum() >= len(inclined):
        # Doubling the angles lets holes that were drilled from opposite sides agree.
        bearing = np.angle(np.sum(np.exp(2j * np.arctan2(*drift[inclined].T)))) / 2 % np.pi
    else:
        bearings = np.radians(np.arange(180.0))
        offsets = (tops[:, :2] - point) @ np.array([np.cos(bearings), -np.sin(bearings)])
        bearing = bearings[np.argmax(np.maximum(1 - np.abs(offsets) / width, 0).sum(axis=0))]
    return np.array([point, point + np.array([np.sin(bearing), np.cos(bearing)])])


def along_intervals(starts: np.ndarray, ends: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Points at most `step` apart, and the interval that each lies in."""
    counts = np.maximum(np.ceil(np.linalg.norm(ends - starts, axis=1) / step), 1).astype(int)
    owners = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
    return starts[owners] + shares[:, None] * (ends - starts)[owners], owners


def gridded(places: np.ndarray, grades: np.ndarray, x: np.ndarray, z: np.ndarray, reach: float) -> np.ndarray:
    """By inverse distance, at evenly spaced columns `x` and rows `z`.

    A place whose grade is NaN was not sampled, and the cells nearest to it stay NaN.
    """
    from scipy.spatial import cKDTree

    sampled, cell = ~np.isnan(grades), x[1] - x[0]
    estimator = InverseDistance.of(places[sampled], grades[sampled], reach, POWER, NEIGHBOURS)
    tops, lefts = np.arange(0, len(z), BLOCK), np.arange(0, len(x), BLOCK)

    def locate(rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        return [x[0] + cell * columns, z[0] - cell * rows]

    blocks = estimator.blocks(locate, np.repeat(tops, len(lefts)), np.tile(lefts, len(tops)), cell * 2**0.5, BLOCK)
    rows = blocks.reshape(len(tops), len(lefts), BLOCK, BLOCK).transpose(0, 2, 1, 3).reshape(len(tops) * BLOCK, -1)
    values = rows[: len(z), : len(x)]
    filled = np.nonzero(~np.isnan(values))
    nearest = cKDTree(places).query(np.column_stack([x[filled[1]], z[filled[0]]]))[1]
    values[filled] = np.where(sampled[nearest], values[filled], np.nan)
    return values
