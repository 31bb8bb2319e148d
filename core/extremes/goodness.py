"""Does the fitted GPD describe the excesses? A bootstrap Anderson-Darling test, and the points of Q-Q and P-P plots."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import gpd
from .fitting import TailFit, estimate
from .sample import Excesses, Sample

SIGNIFICANCE = 0.05
_SIMULATIONS = 999
# The statistic's distribution has settled by this many excesses.
_LARGEST_SIMULATION = 200


@dataclass(frozen=True)
class Goodness:
    """The Anderson-Darling statistic A² and the chance of one as large if the excesses do follow a GPD."""

    statistic: float
    p_value: float

    @property
    def rejected(self) -> bool:
        return self.p_value < SIGNIFICANCE


UNTESTED = Goodness(np.nan, np.nan)


def anderson_darling(sample: Sample, fit: TailFit, estimator: str = "mle") -> Goodness:
    """Test `fit` against samples simulated from it, each censored and refitted as the real one was.

    A² = -n - Σ (2i - 1) [ln z_i + ln(1 - z_(n+1-i))] / n with z = G(y). It is multiplied by the sample's weight, as it
    grows in proportion to how often each independent observation is repeated.
    """
    excesses = _unrounded(sample, fit.threshold)
    observed = _statistics(excesses.amounts[None], excesses.limit, estimator)[0] * sample.weight
    if np.isnan(observed):
        return UNTESTED
    size = (_SIMULATIONS, min(len(excesses), _LARGEST_SIMULATION))
    simulated = gpd.quantile(np.sort(np.random.default_rng(0).random(size), axis=1), fit.shape, fit.scale)
    expected = _statistics(simulated, excesses.limit, estimator)
    as_large = np.count_nonzero(expected >= observed)
    return Goodness(float(observed), float((1 + as_large) / (1 + np.isfinite(expected).sum())))


def plotting_positions(excesses: Excesses) -> tuple[np.ndarray, np.ndarray]:
    """The exact excesses and the share of all excesses below each: i/(n + 1), or Kaplan-Meier's with censoring."""
    exact = ~excesses.censored
    at_risk = np.arange(len(excesses), 0, -1) + 1
    return excesses.amounts[exact], 1 - np.cumprod(1 - exact / at_risk)[exact]


def _statistics(amounts: np.ndarray, limit: float, estimator: str) -> np.ndarray:
    """A² of each ascending row against its own fit, with amounts from `limit` up censored."""
    count, censored = amounts.shape[1], amounts >= limit
    amounts = np.minimum(amounts, limit)
    shape, scale = estimate(amounts, censored, estimator)
    above = gpd.survival(amounts, shape[:, None], scale[:, None])
    # Censored values share the probability beyond the limit evenly.
    ranks = np.arange(count, 0, -1) - 0.5
    above = np.where(censored, above * ranks / np.maximum(censored.sum(axis=1, keepdims=True), 1), above)
    above = np.clip(above, 1e-12, 1 - 1e-12)
    return -count - 2 * (ranks[::-1] * np.log1p(-above) + ranks * np.log(above)).sum(axis=1) / count


def _unrounded(sample: Sample, threshold: float) -> Excesses:
    """The excesses with each run of ties spread evenly between the midpoints to its neighbours.

    Laboratories round, and the steps that leaves would be enough to reject any continuous distribution.
    """
    excesses = sample.excesses(threshold)
    exact = excesses.amounts[excesses.amounts < excesses.limit]
    distinct, first, counts = np.unique(exact, return_index=True, return_counts=True)
    if len(distinct) < 2 or counts.max() == 1:
        return excesses
    previous = sample.values[: len(sample) - len(excesses)].max(initial=-np.inf) - threshold
    ends = [max(previous, 2 * distinct[0] - distinct[1])], distinct, [2 * distinct[-1] - distinct[-2]]
    neighbours = np.minimum(np.concatenate(ends), excesses.limit)
    edges = (neighbours[:-1] + neighbours[1:]) / 2
    run = np.repeat(np.arange(len(distinct)), counts)
    spread = edges[run] + np.diff(edges)[run] * (np.arange(len(exact)) - first[run] + 0.5) / counts[run]
    amounts = np.concatenate([np.where(counts[run] > 1, spread, exact), excesses.amounts[len(exact) :]])
    origin = edges[0] if counts[0] > 1 else 0.0
    return Excesses(threshold + origin, amounts - origin, excesses.censored, sample.weight)
