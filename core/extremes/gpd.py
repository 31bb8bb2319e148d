"""The generalised Pareto distribution (GPD) of excesses over a threshold.

G(y) = 1 - (1 + ξy/σ)^(-1/ξ), with shape ξ and scale σ in the unit of y; ξ = 0 is the exponential distribution.
Arguments broadcast against each other.
"""

from __future__ import annotations

from typing import Union

import numpy as np

Numbers = Union[float, np.ndarray]


def survival(excess: Numbers, shape: Numbers, scale: Numbers) -> np.ndarray:
    """1 - G(y), which is 0 beyond the end point -σ/ξ of a negative shape."""
    shape = _off_zero(shape)
    with np.errstate(divide="ignore"):
        return np.exp(-np.log1p(np.maximum(shape * excess / scale, -1)) / shape)


def quantile(probability: Numbers, shape: Numbers, scale: Numbers) -> np.ndarray:
    """The excess y at which G(y) = `probability`."""
    shape = _off_zero(shape)
    return scale * np.expm1(-shape * np.log1p(-probability)) / shape


def density(excess: Numbers, shape: Numbers, scale: Numbers) -> np.ndarray:
    """dG/dy = (1 - G)^(1 + ξ) / σ, for ξ > -1."""
    return survival(excess, shape, scale) ** (1 + shape) / scale


def _off_zero(shape: Numbers) -> np.ndarray:
    # log1p and expm1 keep full precision here, so the exponential case needs no formula of its own.
    return np.where(shape == 0, 1e-100, shape)
