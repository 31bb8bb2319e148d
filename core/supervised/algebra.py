"""A small logistic fit, and matrix products for use on several threads."""

from __future__ import annotations

import numpy as np

from ..learning.model import logistic
from ..regression.design import UNTHREADED, Sums
from ..regression.newton import Minimum, minimise

SHORTEST_RUN = 16


def fit_logit(features: np.ndarray, hits: np.ndarray, trials: np.ndarray) -> Minimum:
    """Maximises Σ hits·η − trials·ln(1 + e^η) − ‖b‖²/2, where η = b₀ + bᵀx and each column of `features` is an x."""
    design = np.vstack([np.ones(len(hits)), features])
    precision = np.append(0.0, np.ones(len(features)))

    def loss(effects: np.ndarray) -> Sums:
        logit = effects @ design
        probability, slope = logistic(logit)
        value = trials @ np.logaddexp(0, logit) - hits @ logit + precision @ effects**2 / 2
        scaled = design * np.sqrt(trials * slope)
        gradient = design @ (trials * probability - hits) + precision * effects
        return Sums(value, gradient, scaled @ scaled.T + np.diag(precision))

    start = np.append(np.log(hits.sum() / (trials.sum() - hits.sum())), np.zeros(len(features)))
    minimum = minimise(loss, start, np.zeros(len(design)), round(hits.sum()))
    if minimum is None:
        raise ArithmeticError("A logistic fit with a prior always has a maximum, but none was found.")
    return minimum


def product(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix @ columns` as Float32, in runs of columns so short that BLAS starts no threads to fight ours.

    BLAS rounds a cell according to its place in the tile. In double precision, that doesn't reach the result.
    """
    count, run = columns.shape[1], max(UNTHREADED // max(matrix.size, 1), SHORTEST_RUN)
    whole, columns, result = count // run * run, columns.astype(float, copy=False), np.empty((len(matrix), count))
    stacked, out = (array[:, :whole].reshape(len(array), count // run, run) for array in (columns, result))
    np.matmul(matrix, stacked.swapaxes(0, 1), out=out.swapaxes(0, 1))
    result[:, whole:] = matrix @ columns[:, whole:]
    return result.astype(np.float32)


def weighted_sum(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Unlike BLAS, einsum rounds alike in every tile, as long as it has two cells or more."""
    if rows.shape[1] == 1:
        return weighted_sum(weights, rows.repeat(2, axis=1))[:1]
    return np.einsum("i,ij->j", weights.astype(np.float32), rows)
