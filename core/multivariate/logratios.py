"""Which elements go together, once dilution and the closure of the sum are taken out (Aitchison 1986).

The robust components follow Filzmoser, Hron and Reimann (2009, Environmetrics 20).
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..extremes.customary import levelled_scores
from .components import Components, Moments, fit_components

FEWEST_REFERENCES = 5
_CORE_SHARE, _OUTLYING = 0.75, 0.025
_MOST_STEPS, _MOST_FITTED = 50, 20_000
_RIDGE = 1e-3  # of the mean variance


def centred_log_ratios(logs: np.ndarray) -> np.ndarray:
    """ln(x / g), where g is the geometric mean of the sample's elements. A row for each sample."""
    return logs - logs.mean(axis=1, keepdims=True)


def robust_components(names: Sequence[str], ratios: np.ndarray) -> Components:
    """Those of the covariance of the samples that are no outliers. Log-ratios sum to 0, so the last one is empty."""
    fitted = ratios[np.argsort(ratios[:, 0])[:: len(ratios) // _MOST_FITTED + 1]]
    return fit_components(names, Moments.of(fitted[_typical(fitted)].T), "covariance")


def _typical(ratios: np.ndarray) -> np.ndarray:
    """The reweighted minimum covariance determinant, by concentration steps from the samples nearest the median."""
    from scipy.special import chdtri

    count, freedom = len(ratios), ratios.shape[1] - 1
    if count < 3 * freedom:  # A core of so few would be its own outliers' measure.
        return np.ones(count, bool)
    squares, core = np.sum((ratios - np.median(ratios, axis=0)) ** 2, axis=1), np.zeros(count, bool)
    for _ in range(_MOST_STEPS):
        nearest = squares <= np.quantile(squares, _CORE_SHARE)
        if np.array_equal(nearest, core):
            break
        core, covariance = nearest, np.cov(ratios[nearest].T)
        if not covariance.trace() > 1e-12:  # Most samples are alike, as where all is at its detection limit.
            return np.ones(count, bool)
        precision = np.linalg.inv(covariance + _RIDGE * np.diag(covariance).mean() * np.eye(len(covariance)))
        deviations = ratios - ratios[core].mean(axis=0)
        squares = np.sum(deviations @ precision * deviations, axis=1)
    return core | (squares <= np.median(squares) * chdtri(freedom, _OUTLYING) / chdtri(freedom, 0.5))


def correlations(components: Components) -> np.ndarray:
    covariance = components.loadings.T * components.variances @ components.loadings
    deviations = np.sqrt(np.diag(covariance))
    return covariance / np.outer(deviations, deviations)


def pathfinder_score(logs: np.ndarray, is_pathfinder: np.ndarray) -> np.ndarray:
    """The mean robust z-score of the pathfinders, each as a log-ratio to the geometric mean of the other elements.

    A few others would add more noise than the dilution that they take out, so then the plain logarithms serve.
    """
    ratios = logs[:, is_pathfinder]
    if np.count_nonzero(~is_pathfinder) >= FEWEST_REFERENCES:
        ratios = ratios - logs[:, ~is_pathfinder].mean(axis=1, keepdims=True)
    return np.mean([levelled_scores(ratio, ratio) for ratio in ratios.T], axis=0)
