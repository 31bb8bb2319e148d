"""What the values look like before any tail is fitted."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from .sample import Sample

# Real populations are never exactly lognormal, so the comparison is no stricter than it is for this many samples.
_STRICTEST_COUNT = 2000
_FEWEST_TO_COMPARE = 30


@dataclass(frozen=True)
class Description:
    """Descriptive statistics. A normal distribution has skewness 0 and kurtosis 3."""

    count: int
    minimum: float
    median: float
    mean: float
    maximum: float
    deviation: float
    variation: float
    skewness: float
    kurtosis: float


def describe_values(values: np.ndarray) -> Description:
    """Of values that are not all equal. The coefficient of variation is NaN for signed values."""
    mean, deviation = values.mean(), values.std(ddof=1)
    scores = (values - mean) / values.std()
    squares = scores**2
    variation = deviation / mean if values.min() >= 0 else np.nan
    figures = values.min(), np.median(values), mean, values.max(), deviation, variation
    return Description(len(values), *map(float, (*figures, np.mean(squares * scores), np.mean(squares**2))))


def normal_scores(shares: np.ndarray) -> np.ndarray:
    """The standard normal quantiles of `shares`."""
    return np.array(list(map(NormalDist().inv_cdf, shares)))


def looks_lognormal(sample: Sample) -> bool:
    """Whether the logarithms of the measured values lie on one straight line in a normal Q-Q plot.

    This is the Shapiro-Francia test at the 0.1 % level, in Royston's (1993) approximation. Ties share their middle
    rank, and values below detection or above a limit take part only through the ranks of the rest.
    """
    count = int(min(len(sample) * sample.weight, _STRICTEST_COUNT))
    values = sample.quantiles((np.arange(count) + 0.5) / max(count, 1))
    below, up_to = np.searchsorted(values, values, "left"), np.searchsorted(values, values, "right")
    measured = (values > max(sample.values[0], 0)) & (values < sample.limit)
    if len(np.unique(values[measured])) < _FEWEST_TO_COMPARE or measured.mean() < 0.5:
        return False
    scores = normal_scores(((below + up_to + 1)[measured] / 2 - 0.375) / (count + 0.25))
    misfit = 1 - np.corrcoef(scores, np.log(values[measured]))[0, 1] ** 2
    log_count = np.log(np.count_nonzero(measured))
    mean = -1.2725 + 1.0521 * (np.log(log_count) - log_count)
    deviation = 1.0308 - 0.26758 * (np.log(log_count) + 2 / log_count)
    return bool(misfit < np.exp(mean + 3.09 * deviation))
