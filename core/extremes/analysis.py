"""From one element's values to its anomaly threshold and fitted tail."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, check_choice
from . import eqd
from .candidates import interval_candidates, quantile_candidates, why_no_tail
from .fitting import ESTIMATORS, Fit, fit_gpd
from .goodness import Goodness, anderson_darling
from .rule import Rule
from .sample import NoTail, Sample
from .stability import stable_range

METHODS = ("stability", "eqd", "manual")
# The stability method calls no more of a survey than this anomalous, if any candidate allows that.
MOST_ANOMALOUS = 0.1

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Options:
    """How to choose the threshold. `threshold` is for the manual method; `interval` limits the others' search."""

    method: str = METHODS[0]
    estimator: str = ESTIMATORS[0]
    threshold: float | None = None
    interval: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        check_choice(self.method, METHODS)
        check_choice(self.estimator, ESTIMATORS)
        if self.method == "manual" and (self.threshold is None or not math.isfinite(self.threshold)):
            raise InputError("The manual method needs a threshold. Give one, or choose the stability method.")
        if self.method != "manual" and self.threshold is not None:
            raise InputError(f"The {self.method} method chooses its own threshold. Clear yours, or choose manual.")
        if self.interval is not None and self.method == "manual":
            raise InputError("A manual threshold leaves nothing to search for. Clear the threshold or the interval.")
        if self.interval is not None and not -math.inf < self.interval[0] < self.interval[1] < math.inf:
            low, high = self.interval
            raise InputError(f"The search interval runs from {low:g} to {high:g}. Its start must lie below its end.")


@dataclass(frozen=True)
class Tail:
    """The result for one element.

    `fit` is at the anomaly threshold. Values between `start` and that threshold are possible anomalies. `scan` holds
    the maximum-likelihood fit at each candidate, `stable` the indices of the stable range (stability method only), and
    `discrepancies` each candidate's EQD (eqd method only).
    """

    sample: Sample
    options: Options
    fit: Fit
    goodness: Goodness
    scan: Sequence[Fit] = ()
    stable: range = range(0)
    discrepancies: Sequence[float] = ()

    @property
    def threshold(self) -> float:
        return self.fit.threshold

    @property
    def start(self) -> float:
        return self.scan[self.stable[0]].threshold if self.stable else self.threshold

    @property
    def top(self) -> float:
        """The end of the stable range: the threshold, unless the fit there was rejected."""
        return self.scan[self.stable[-1]].threshold if self.stable else self.threshold

    @property
    def rule(self) -> Rule:
        return Rule.of(self.sample, self.start, self.fit)


def analyse(sample: Sample, options: Options | None = None, progress: Progress = lambda share: None) -> Tail:
    """Choose the threshold, fit the excesses and test the fit. Raises NoTail where the values can't support that.

    The search always uses maximum likelihood; the estimator is for the final fit. `progress` may raise to cancel.
    """
    options = options or Options()
    _check(sample, options)
    if options.threshold is not None:
        return _at_manual_threshold(sample, options, options.threshold)
    scan = scan_thresholds(sample, options.interval)
    if options.method == "stability":
        return _at_top_of_stable_range(sample, options, scan, progress)
    discrepancies = []
    for done, candidate in enumerate(scan):
        progress(done / len(scan))
        discrepancies.append(eqd.discrepancy(sample, candidate))
    fit, goodness = _fit_and_test(sample, scan[np.argmin(discrepancies)].threshold, options)
    return Tail(sample, options, fit, goodness, scan, discrepancies=discrepancies)


def scan_thresholds(sample: Sample, interval: tuple[float, float] | None = None) -> list[Fit]:
    """The maximum-likelihood fit at each candidate threshold, skipping those that fail."""
    candidates = interval_candidates(sample, *interval) if interval else quantile_candidates(sample)
    scan = [fit for fit in (fit_gpd(sample.excesses(threshold)) for threshold in candidates) if fit.succeeded]
    if not scan:
        raise _ends_abruptly(sample)
    return scan


def _check(sample: Sample, options: Options) -> None:
    if len(sample) == 0:
        raise NoTail("it has no samples.")
    if sample.values[-1] == -np.inf:
        raise NoTail("every sample is below detection.")
    if sample.values[0] == sample.values[-1]:
        raise NoTail(f"it is constant: every value is {sample.values[0]:g}.")
    if options.estimator == "moments" and sample.censored.any():
        raise NoTail(f'moments can\'t use censored results such as ">{sample.limit:g}". Choose maximum likelihood.')


def _at_manual_threshold(sample: Sample, options: Options, threshold: float) -> Tail:
    reason = why_no_tail(sample, threshold)
    if reason:
        raise NoTail(f"there is no tail to fit: {reason}.")
    return Tail(sample, options, *_fit_and_test(sample, threshold, options))


def _at_top_of_stable_range(sample: Sample, options: Options, scan: list[Fit], progress: Progress) -> Tail:
    """The highest stable candidate whose fit passes the test, or else the lowest above the range that does.

    A fit is mostly rejected for the background left in it, which only a higher threshold mends. If none passes, the
    top stays.
    """
    stable = stable_range(scan, MOST_ANOMALOUS * len(sample))
    top, *lower = (scan[index] for index in reversed(stable))
    fallbacks = [candidate for candidate in lower if candidate.count <= MOST_ANOMALOUS * len(sample)]
    attempts: list[Tail] = []
    for candidate in (top, *fallbacks, *scan[stable.stop :]):
        progress(len(attempts) / len(scan))
        attempts.append(Tail(sample, options, *_fit_and_test(sample, candidate.threshold, options), scan, stable))
        if not attempts[-1].goodness.rejected:
            return attempts[-1]
    return attempts[0]


def _fit_and_test(sample: Sample, threshold: float, options: Options) -> tuple[Fit, Goodness]:
    fit = fit_gpd(sample.excesses(threshold), options.estimator)
    if not fit.succeeded:
        raise _ends_abruptly(sample)
    return fit, anderson_darling(sample, fit, options.estimator)


def _ends_abruptly(sample: Sample) -> NoTail:
    highest = f"{sample.values[-1]:g}"
    return NoTail(
        f"there is no tail to fit: the values stop at {highest} without thinning out, as capped values or ranks do."
    )
