"""Sampled intervals down a hole: where they overlap or leave gaps, and which join into intercepts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

SAME_DEPTH = 1e-3  # depths that were stored in single precision differ by less


class Stretch(NamedTuple):
    """Part of one hole."""

    top: float
    bottom: float
    metal: float  # grade times length, summed
    waste: float  # the length below the cut-off or without a sample

    @property
    def length(self) -> float:
        return self.bottom - self.top

    @property
    def grade(self) -> float:
        return self.metal / self.length


def rows_by_hole(holes: np.ndarray, tops: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Those rows hole by hole, from the top down."""
    rows = rows[np.lexsort((tops[rows], holes[rows]))]
    return np.split(rows, np.flatnonzero(np.diff(holes[rows])) + 1) if len(rows) else []


def overlaps_and_gaps(tops: np.ndarray, bottoms: np.ndarray) -> Iterator[tuple[str, float, float]]:
    """Of one hole's intervals, in order of their tops."""
    reached = np.maximum.accumulate(bottoms)[:-1]
    for row in np.flatnonzero(np.abs(tops[1:] - reached) > SAME_DEPTH).tolist():
        top = float(tops[row + 1])
        if top > reached[row]:
            yield "gap", float(reached[row]), top
        else:
            yield "overlap", top, float(min(reached[row], bottoms[row + 1]))


def without_overlaps(tops: np.ndarray, bottoms: np.ndarray, grades: np.ndarray) -> tuple[np.ndarray, ...]:
    """One hole's intervals cut at every end, with the mean grade where several cover the same core."""
    ends = np.unique([tops, bottoms])
    totals, counts = np.zeros(len(ends) - 1), np.zeros(len(ends) - 1)
    for first, last, grade in zip(np.searchsorted(ends, tops), np.searchsorted(ends, bottoms), grades):
        totals[first:last] += grade
        counts[first:last] += 1
    sampled = counts > 0
    return ends[:-1][sampled], ends[1:][sampled], totals[sampled] / counts[sampled]


def find_intercepts(
    tops: np.ndarray, bottoms: np.ndarray, grades: np.ndarray, cutoff: float, dilution: float
) -> list[Stretch]:
    """Of one hole's intervals, which are in order and don't overlap.

    An intercept starts and ends with a sample at or above `cutoff`. Two join across at most `dilution` of waste, if
    the whole still makes the cut-off. Core without a sample counts as a grade of 0.
    """
    ore = np.flatnonzero(grades >= cutoff)
    if not len(ore):
        return []
    metal = np.append(0, np.cumsum(grades * (bottoms - tops)))
    breaks = np.flatnonzero(tops[ore[1:]] - bottoms[ore[:-1]] > SAME_DEPTH)
    firsts, lasts = ore[np.append(0, breaks + 1)].tolist(), ore[np.append(breaks, -1)].tolist()

    def stretch(first: int, last: int, waste: float) -> Stretch:
        return Stretch(float(tops[first]), float(bottoms[last]), float(metal[last + 1] - metal[first]), waste)

    intercepts: list[tuple[int, Stretch]] = []  # each with its first row
    for first, last in zip(firsts, lasts):
        lower = stretch(first, last, 0.0)
        # A rich run can carry a join that failed before it was reached, so look back again after each.
        while intercepts:
            upper_first, upper = intercepts[-1]
            between = lower.top - upper.bottom
            joined = stretch(upper_first, last, upper.waste + between + lower.waste)
            if between > dilution + SAME_DEPTH or joined.grade < cutoff * (1 - 1e-9):
                break
            first, lower = intercepts.pop()[0], joined
        intercepts.append((first, lower))
    return [intercept for _, intercept in intercepts]
