"""Values for results that are below detection or missing, from the other elements of the same sample."""

from __future__ import annotations

import numpy as np

_ROUNDS = 10
_SHARE_OF_LIMIT = 0.65  # the usual first guess
_RIDGE = 0.01  # of each variance, so that few samples or twin elements still give a regression


def imputed(logs: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
    """Fills the NaNs among `logs`, which has a row for each sample.

    `ceilings` holds the logarithm of each one's detection limit, and infinity for a result that is only missing. By
    expectation-maximisation for a normal distribution, each becomes its mean given the sample's other elements and its
    ceiling (after Palarea-Albaladejo and Martín-Fernández 2008, Computers & Geosciences 34).
    """
    unknown = np.isnan(logs)
    guesses = np.where(np.isfinite(ceilings), ceilings + np.log(_SHARE_OF_LIMIT), np.nanmedian(logs, axis=0))
    logs = np.where(unknown, guesses, logs)
    hidden_variance = np.zeros(logs.shape[1])  # what the filled means lack
    for _ in range(_ROUNDS if unknown.any() else 0):
        mean, covariance = logs.mean(axis=0), np.atleast_2d(np.cov(logs.T))
        precision = np.linalg.inv(covariance + np.diag(hidden_variance + _RIDGE * np.diag(covariance)))
        for element in np.flatnonzero(unknown.any(axis=0)):
            rows, variance = unknown[:, element], 1 / precision[element, element]
            expected = logs[rows, element] - (logs[rows] - mean) @ precision[element] * variance
            shift, shrinking = _below((ceilings[rows, element] - expected) / np.sqrt(variance))
            logs[rows, element] = expected + shift * np.sqrt(variance)
            hidden_variance[element] = variance * shrinking.sum() / len(logs)
    return logs


def _below(ceilings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a standard normal value that is known to lie below each ceiling."""
    from scipy.special import log_ndtr

    ceilings = np.minimum(ceilings, 30)
    mean = -np.exp(-(ceilings**2) / 2 - log_ndtr(ceilings)) / np.sqrt(2 * np.pi)
    return mean, 1 + ceilings * mean - mean**2
