"""The mean excess and Hill curves, from which a threshold can be read by eye.

A censored value enters at its limit, so both curves sag as they approach one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .candidates import FEWEST_EXCESSES
from .sample import Sample

_POINTS = 300


class Curve(NamedTuple):
    thresholds: np.ndarray
    estimates: np.ndarray
    errors: np.ndarray


def mean_excess(sample: Sample) -> Curve:
    """e(u) = mean(x - u | x > u). Where the GPD holds it is a line of slope ξ/(1 - ξ)."""
    thresholds = _thresholds(sample)
    counts = sample.count_above(thresholds)
    descending = sample.values[::-1][: counts.max(initial=0)] - sample.values[-1]
    means, squares = (np.cumsum(power)[counts - 1] / counts for power in (descending, descending**2))
    errors = np.sqrt(np.maximum(squares - means**2, 0) / (counts * sample.weight))
    return Curve(thresholds, means + sample.values[-1] - thresholds, errors)


def hill(sample: Sample) -> Curve:
    """Hill's estimate of ξ, mean(ln(x/u) | x > u), for u > 0. It levels off where the tail is a power law."""
    thresholds = _thresholds(sample)
    thresholds = thresholds[thresholds > 0]
    counts = sample.count_above(thresholds)
    logs = np.log(sample.values[::-1][: counts.max(initial=0)])
    estimates = np.cumsum(logs)[counts - 1] / counts - np.log(thresholds)
    return Curve(thresholds, estimates, estimates / np.sqrt(counts * sample.weight))


def _thresholds(sample: Sample) -> np.ndarray:
    """Values from the median up, closer in rank towards the top."""
    independent = max(len(sample) * sample.weight, 100 * FEWEST_EXCESSES)
    shares_above = np.geomspace(0.5, FEWEST_EXCESSES / independent, _POINTS)
    thresholds = np.unique(sample.quantiles(1 - shares_above))
    return thresholds[np.isfinite(thresholds) & (sample.count_above(thresholds) >= FEWEST_EXCESSES)]
