"""The concentration-area rule of Cheng, Agterberg and Ballantyne (1994, J. Geochem. Explor. 51).

The area A above a concentration c follows a power law A ∝ c^(−α) with one α in the background and another among the
anomalies. The threshold is where the two straight lines of log A against log c meet.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .sample import NoTail, Sample

_LEVELS = 60
_FEWEST_ON_A_LINE = 4
_FEWEST_CELLS, _LEAST_SHARE = 10, 0.001  # above the highest level, beyond which the curve only drops to 0


class AreaCurve(NamedTuple):
    levels: np.ndarray
    shares: np.ndarray  # of the area above each level
    fitted: np.ndarray  # the same on the two lines
    threshold: float


def concentration_area(sample: Sample) -> AreaCurve:
    """Fits the upper half of the values: below the median the curve is flat, and its first bend is no anomaly."""
    low, high = sample.quantiles(np.array([0.5, 1 - max(_LEAST_SHARE, _FEWEST_CELLS / len(sample))]))
    if low <= 0:
        raise NoTail("the concentration-area rule takes logarithms, and half the values are 0 or less. Choose auto.")
    if high <= low:
        raise NoTail("its upper half has too few different values for a concentration-area curve.")
    levels = np.geomspace(low, high, _LEVELS + 1)[:-1]
    shares = sample.count_above(levels) / len(sample)
    x, y = np.log(levels), np.log(shares)
    bends = range(_FEWEST_ON_A_LINE, _LEVELS - _FEWEST_ON_A_LINE)
    lines = {bend: _two_lines(x, y, x[bend]) for bend in bends}
    best = min(bends, key=lambda bend: np.sum((lines[bend] - y) ** 2))
    return AreaCurve(levels, shares, np.exp(lines[best]), float(levels[best]))


def _two_lines(x: np.ndarray, y: np.ndarray, bend: float) -> np.ndarray:
    terms = np.column_stack([np.ones_like(x), x - bend, np.maximum(x - bend, 0)])
    return terms @ np.linalg.lstsq(terms, y, rcond=None)[0]
