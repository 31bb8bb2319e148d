"""The thresholds worth trying."""

from __future__ import annotations

import numpy as np

from .sample import NoTail, Sample

CANDIDATE_COUNT = 50
FEWEST_SAMPLES = 100
FEWEST_EXCESSES = 10
AMPLE_EXCESSES = 30
_FEWEST_DISTINCT = 5


def quantile_candidates(sample: Sample) -> np.ndarray:
    """The distinct values among 50 quantiles from 80 to 99 % that leave a tail to fit.

    A tail is 30 exact excesses. In a small survey that would be much of the background, so there it is 5 % of the
    samples but at least 10, and the quantiles start lower. They also move down below a crowded upper limit.
    """
    if len(sample) < FEWEST_SAMPLES:
        raise NoTail(f"too few samples to choose a threshold: {len(sample)}, and it takes at least {FEWEST_SAMPLES}.")
    needed = int(np.clip(len(sample) // 20, FEWEST_EXCESSES, AMPLE_EXCESSES))
    smallest_tail = (needed + np.count_nonzero(sample.censored)) / len(sample)
    lowest = float(np.clip(1 - 3 * smallest_tail, 0.5, 0.8))
    thresholds = np.unique(sample.quantiles(np.linspace(lowest, 0.99, CANDIDATE_COUNT)))
    # The lowest value is often a stand-in for "below detection", which is no place to measure excesses from.
    return _with_tail(sample, np.maximum(thresholds, _second_lowest(sample)), needed)


def interval_candidates(sample: Sample, low: float, high: float) -> np.ndarray:
    """Those of 50 even steps from `low` to `high` that leave a tail to fit."""
    # Rounded, so that a step meant to equal a measured value does so in any unit.
    steps = np.array([float(f"{step:.12g}") for step in np.linspace(low, high, CANDIDATE_COUNT)])
    return _with_tail(sample, steps, FEWEST_EXCESSES)


def why_no_tail(sample: Sample, threshold: float, needed: int = FEWEST_EXCESSES) -> str | None:
    """Why the values above `threshold` can't be fitted, or None if they can."""
    if threshold >= sample.limit:
        return (
            f'a result of ">{sample.limit:g}" may or may not pass {threshold:g}. A fit has to start below every '
            "upper limit: re-assay such samples, or go lower"
        )
    above = slice(len(sample) - int(sample.count_above(threshold)), None)
    exact = sample.values[above][~sample.censored[above]]
    if len(exact) < needed:
        return f"{len(exact)} measured values lie above {threshold:g}, and a fit takes at least {needed}"
    distinct = 1 + np.count_nonzero(np.diff(exact))
    if distinct < _FEWEST_DISTINCT:
        return f"the values above {threshold:g} are ties of only {distinct}, and a fit takes {_FEWEST_DISTINCT} or more"
    return None


def _second_lowest(sample: Sample) -> float:
    return float(sample.values[-sample.count_above(sample.values[0])])


def _with_tail(sample: Sample, thresholds: np.ndarray, needed: int) -> np.ndarray:
    thresholds = np.unique(thresholds)
    reasons = [why_no_tail(sample, threshold, needed) for threshold in thresholds]
    if all(reasons):
        ties = len(thresholds) == 1 and thresholds[0] < sample.limit
        raise NoTail(f"{'ties leave' if ties else 'there is'} no tail to fit: {reasons[0]}.")
    return thresholds[[reason is None for reason in reasons]]
