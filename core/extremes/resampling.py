"""How far a threshold would move if the survey were made again."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from . import eqd
from .analysis import (
    MOST_ANOMALOUS,
    SEARCHES,
    Check,
    Tail,
    ThresholdOptions,
    require_usable,
    scan_thresholds,
    threshold_by_formula,
)
from .candidates import FEWEST_SAMPLES
from .sample import NoTail, Sample
from .stability import stable_range

CONFIDENCE = 0.9
_RESAMPLES, _RESAMPLES_OF_A_SEARCH, _RESAMPLES_WITHIN_EQD = 100, 20, 10
_LARGEST_RESAMPLE = 10_000


def resampled_interval(tail: Tail, check: Check = lambda: None) -> tuple[float, float] | None:
    """The middle 90 % of the thresholds of bootstrap resamples; None for the user's own threshold.

    Each draws as many values as the sample is worth in independent ones. A larger sample than 10,000 is drawn at that
    size, and the interval narrowed by the root of the ratio.
    """
    sample, options = tail.sample, tail.options
    if options.method == "manual":
        return None
    independent = len(sample) * sample.weight
    size = round(np.clip(independent, min(len(sample), FEWEST_SAMPLES), _LARGEST_RESAMPLE))
    random, thresholds = np.random.default_rng(0), []
    for _ in range(_RESAMPLES_OF_A_SEARCH if options.method in SEARCHES else _RESAMPLES):
        check()
        with suppress(NoTail):
            thresholds.append(_threshold(sample.take(np.sort(random.integers(len(sample), size=size))), options))
    if not thresholds:
        return None
    ends = np.quantile(thresholds, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    low, high = (tail.threshold + min(np.sqrt(size / independent), 1) * (ends - tail.threshold)).tolist()
    return min(low, tail.threshold), max(high, tail.threshold)


def _threshold(sample: Sample, options: ThresholdOptions) -> float:
    """Without the test of fit, which would take a thousand more fits."""
    require_usable(sample, options)
    if options.method not in SEARCHES:
        return threshold_by_formula(sample, options)
    scan = scan_thresholds(sample, options.interval)
    if options.method == "stability":
        return scan[stable_range(scan, MOST_ANOMALOUS * len(sample))[-1]].threshold
    return min(scan, key=lambda fit: eqd.discrepancy(sample, fit, _RESAMPLES_WITHIN_EQD)).threshold
