"""From one element's values to its anomaly threshold and fitted tail."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError, check_choice
from . import eqd
from .automatic import POPULATION, automatic_cut
from .candidates import interval_candidates, quantile_candidates, why_no_tail
from .customary import CUSTOMARY_METHODS, customary_thresholds
from .description import looks_lognormal
from .fitting import ESTIMATORS, TailFit, fit_gpd
from .fractal import concentration_area
from .goodness import UNTESTED, Goodness, anderson_darling
from .rule import Rule
from .sample import NoTail, Sample
from .stability import stable_range

METHODS = ("stability", "eqd", "manual", "auto", *CUSTOMARY_METHODS)
GRID_METHODS = (*METHODS, "concentration_area")
SEARCHES = ("stability", "eqd")  # the methods that choose among fitted tails
POSSIBLE_SHARES = (0.125, 0.05)  # the most and the least that lie above the auto method's start of the tail
# The stability method calls no more of a survey than this anomalous, if any candidate allows that.
MOST_ANOMALOUS = 0.1

Check = Callable[[], None]


@dataclass(frozen=True)
class ThresholdOptions:
    """How to choose the threshold. `threshold` is for the manual method; `interval` limits a search."""

    method: str = "auto"
    estimator: str = ESTIMATORS[0]
    threshold: float | None = None
    interval: tuple[float, float] | None = None

    @classmethod
    def implied(
        cls, method: str, estimator: str, threshold: float | None, interval: tuple[float, float] | None
    ) -> ThresholdOptions:
        """A threshold alone means the manual method, and an interval alone the stability method."""
        if threshold is not None and method in ("auto", "stability"):
            method = "manual"
        elif interval is not None and method == "auto":
            method = "stability"
        return cls(method, estimator, threshold, interval)

    def __post_init__(self) -> None:
        check_choice(self.method, GRID_METHODS)
        check_choice(self.estimator, ESTIMATORS)
        if self.method == "manual" and (self.threshold is None or not math.isfinite(self.threshold)):
            raise InputError("The manual method needs a threshold. Give one, or choose the auto method.")
        if self.method != "manual" and self.threshold is not None:
            raise InputError(f"The {self.method} method chooses its own threshold. Clear yours, or choose manual.")
        if self.interval is not None and self.method not in SEARCHES:
            raise InputError(f"The {self.method} method searches no interval. Clear that, or choose stability or eqd.")
        if self.interval is not None and not -math.inf < self.interval[0] < self.interval[1] < math.inf:
            low, high = self.interval
            raise InputError(f"The search interval runs from {low:g} to {high:g}. Its start must lie below its end.")


@dataclass(frozen=True)
class Tail:
    """The result for one element. Values between `start` and `threshold` are possible anomalies.

    `fit` is at the threshold, or None if those above it can't be fitted, and `unfitted` then says why. `scan` holds
    the maximum-likelihood fit at each candidate, `stable` the indices of the stable range, and `discrepancies` each
    candidate's EQD. `basis` is what decided the auto method.
    """

    sample: Sample
    options: ThresholdOptions
    threshold: float
    start: float
    fit: TailFit | None = None
    goodness: Goodness = UNTESTED
    unfitted: str = ""
    scan: Sequence[TailFit] = ()
    stable: range = range(0)
    discrepancies: Sequence[float] = ()
    basis: str = ""

    @property
    def top(self) -> float:
        """The end of the stable range: the stability method's threshold, unless the fit there was rejected."""
        return self.scan[self.stable[-1]].threshold if self.stable else self.threshold

    @property
    def rule(self) -> Rule:
        return Rule.of(self.sample, self.start, self.threshold, self.fit)


def analyse(sample: Sample, options: ThresholdOptions | None = None, check: Check = lambda: None) -> Tail:
    """Choose the threshold, fit the excesses and test the fit. Raises NoTail where the values give no threshold.

    A search always uses maximum likelihood; the estimator is for the final fit. `check` may raise to cancel.
    """
    options = options or ThresholdOptions()
    require_usable(sample, options)
    if options.method == "auto":
        return _automatic(sample, options)
    if options.method not in SEARCHES:
        return _tail_at(sample, options, threshold_by_formula(sample, options))
    scan = scan_thresholds(sample, options.interval)
    if options.method == "stability":
        return at_top_of_stable_range(sample, options, scan, check)
    discrepancies = []
    for candidate in scan:
        check()
        discrepancies.append(eqd.discrepancy(sample, candidate))
    tail = _tail_at(sample, options, scan[np.argmin(discrepancies)].threshold)
    return replace(tail, scan=scan, discrepancies=discrepancies)


def threshold_by_formula(sample: Sample, options: ThresholdOptions) -> float:
    """For the methods that fit no tail to find it."""
    if options.threshold is not None:
        return options.threshold
    if options.method == "auto":
        return automatic_cut(sample).threshold
    if options.method == "concentration_area":
        return concentration_area(sample).threshold
    thresholds = customary_thresholds(sample)
    return thresholds.get(options.method, thresholds[options.method.removeprefix("log_")])


def _automatic(sample: Sample, options: ThresholdOptions) -> Tail:
    """Possible anomalies start where the stability method's tail does, unless one population explains them."""
    boundary = automatic_cut(sample)
    tail = replace(_tail_at(sample, options, boundary.threshold), basis=boundary.basis)
    lowest, highest = sample.quantiles(1 - np.array(POSSIBLE_SHARES)).tolist()
    start = highest
    with suppress(NoTail):
        scan = scan_thresholds(sample)
        tail = replace(tail, scan=scan, stable=stable_range(scan, MOST_ANOMALOUS * len(sample)))
        start = min(max(scan[tail.stable[0]].threshold, lowest), highest)
    if boundary.basis == POPULATION or start == -np.inf or looks_lognormal(sample):
        start = boundary.threshold
    return replace(tail, start=min(start, boundary.threshold, boundary.lowest_break))


def scan_thresholds(sample: Sample, interval: tuple[float, float] | None = None) -> list[TailFit]:
    """The maximum-likelihood fit at each candidate threshold, skipping those that fail."""
    candidates = interval_candidates(sample, *interval) if interval else quantile_candidates(sample)
    scan = [fit for fit in (fit_gpd(sample.excesses(threshold)) for threshold in candidates) if fit.succeeded]
    if not scan:
        raise NoTail(f"there is no tail to fit: {_ends_abruptly(sample)}.")
    return scan


def require_usable(sample: Sample, options: ThresholdOptions) -> None:
    if len(sample) == 0:
        raise NoTail("it has no samples.")
    if options.estimator == "moments" and sample.censored.any():
        raise NoTail(f'moments can\'t use censored results such as ">{sample.limit:g}". Choose maximum likelihood.')
    if options.method == "manual":
        return
    if sample.values[-1] == -np.inf:
        raise NoTail("every sample is below detection.")
    if sample.is_constant:
        raise NoTail(f"it is constant: every value is {sample.values[-1]:g}.")


def at_top_of_stable_range(sample: Sample, options: ThresholdOptions, scan: Sequence[TailFit], check: Check) -> Tail:
    """The highest stable candidate whose fit passes the test, or else the lowest above the range that does.

    A fit is mostly rejected for the background left in it, which only a higher threshold mends. If none passes, the
    top stays.
    """
    stable = stable_range(scan, MOST_ANOMALOUS * len(sample))
    top, *lower = (scan[index] for index in reversed(stable))
    fallbacks = [candidate for candidate in lower if candidate.count <= MOST_ANOMALOUS * len(sample)]
    attempts: list[Tail] = []
    for candidate in (top, *fallbacks, *scan[stable.stop :]):
        check()
        tail = _tail_at(sample, options, candidate.threshold)
        attempts.append(replace(tail, start=scan[stable[0]].threshold, scan=scan, stable=stable))
        if not attempts[-1].goodness.rejected:
            return attempts[-1]
    return attempts[0]


def _tail_at(sample: Sample, options: ThresholdOptions, threshold: float) -> Tail:
    tail = Tail(sample, options, threshold, threshold)
    if reason := why_no_tail(sample, threshold):
        return replace(tail, unfitted=reason)
    fit = fit_gpd(sample.excesses(threshold), options.estimator)
    if not fit.succeeded:
        return replace(tail, unfitted=_ends_abruptly(sample))
    return replace(tail, fit=fit, goodness=anderson_darling(sample, fit, options.estimator))


def _ends_abruptly(sample: Sample) -> str:
    return f"the values stop at {sample.values[-1]:g} without thinning out, as capped values or ranks do"
