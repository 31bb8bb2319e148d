"""Fit the GPD to the excesses over one threshold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import likelihood
from .sample import Excesses

ESTIMATORS = ("mle", "moments")


@dataclass(frozen=True)
class TailFit:
    """A GPD fitted to `count` excesses over `threshold`, with the covariance of (shape, scale)."""

    threshold: float
    count: int
    shape: float
    scale: float
    covariance: np.ndarray

    @property
    def succeeded(self) -> bool:
        return bool(np.isfinite(self.covariance).all())

    @property
    def shape_error(self) -> float:
        return float(np.sqrt(self.covariance[0, 0]))

    @property
    def scale_error(self) -> float:
        return float(np.sqrt(self.covariance[1, 1]))

    @property
    def modified_scale(self) -> float:
        """σ - ξu, which like ξ is the same at every threshold u above one where the GPD holds."""
        return self.scale - self.shape * self.threshold

    @property
    def modified_scale_error(self) -> float:
        gradient = np.array([-self.threshold, 1])
        return float(np.sqrt(gradient @ self.covariance @ gradient))


def fit_gpd(excesses: Excesses, estimator: str = "mle") -> TailFit:
    """Fit by maximum likelihood or by moments. The errors allow for the excesses' weight."""
    amounts, censored = excesses.amounts, excesses.censored
    shape, scale = (float(row[0]) for row in estimate(amounts[None], censored[None], estimator))
    if estimator == "moments":
        covariance = _moments_covariance(amounts)
    else:
        covariance = likelihood.covariance(amounts, censored, shape, scale)
    return TailFit(excesses.threshold, len(excesses), shape, scale, covariance / excesses.weight)


def estimate(amounts: np.ndarray, censored: np.ndarray, estimator: str) -> tuple[np.ndarray, np.ndarray]:
    """Shape and scale for each row of `amounts`.

    By moments, with q = mean²/variance: ξ = (1 - q)/2 and σ = mean (1 + q)/2. That can't reach ξ ≥ 0.5, where the
    variance is infinite, and can't use censored values.
    """
    if estimator != "moments":
        return likelihood.maximise(amounts, censored)
    mean = amounts.mean(axis=1)
    q = mean**2 / amounts.var(axis=1, ddof=1)
    return (1 - q) / 2, mean * (1 + q) / 2


def _moments_covariance(amounts: np.ndarray) -> np.ndarray:
    """By the delta method, from each excess's influence on the estimates. Too small once ξ passes 0.25."""
    mean, variance = amounts.mean(), amounts.var(ddof=1)
    deviation, q = amounts - mean, mean**2 / variance
    on_q = q * (2 * deviation / mean - deviation**2 / variance + 1)
    return np.cov(-on_q / 2, (deviation * (1 + q) + mean * on_q) / 2) / len(amounts)
