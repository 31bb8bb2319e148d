"""Longitudes, and the x of cylindrical maps, name the same place again after a whole `turn`. It is 0 on other maps."""

from __future__ import annotations

import numpy as np

from .segments import ranges


def turns_to(target: np.ndarray | float, x: np.ndarray | float, turn: float) -> np.ndarray:
    """What to add to `x` to bring it within half a turn of the target."""
    apart = np.subtract(target, x)
    return np.round(apart / turn) * turn if turn else np.zeros_like(apart)


def turns_onto(
    west: np.ndarray, east: np.ndarray, span: tuple[float, float], turn: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each way for an interval to touch the span: the interval's index, and what to add to it.

    An interval across the edge of a world map touches it twice.
    """
    if not turn:
        touching = np.flatnonzero((west <= span[1]) & (east >= span[0]))
        return touching, np.zeros(len(touching))
    first, last = np.ceil((span[0] - east) / turn), np.floor((span[1] - west) / turn)
    index, turns = ranges(first.astype(np.intp), last.astype(np.intp) + 1)
    return index, turns * turn


def gathering(west: np.ndarray, east: np.ndarray, turn: float) -> np.ndarray:
    """What to add to each interval so that together they span least, as 177 to 182 does for Fiji."""
    offsets = -np.floor(west / turn) * turn
    order = np.argsort(west + offsets)
    starts, reach = (west + offsets)[order], np.maximum.accumulate((east + offsets)[order])
    gaps = np.append(starts[1:], starts[0] + turn) - reach
    westernmost = order[(gaps.argmax() + 1) % len(order)]
    offsets[west + offsets < west[westernmost] + offsets[westernmost]] += turn
    return offsets - offsets[westernmost]
