"""Maximum likelihood for the GPD, for many samples at once and with right-censored values.

With θ = ξ/σ, S = Σ ln(1 + θy) over all excesses, and T the same sum over the k exact ones, the likelihood is greatest
at ξ = S/k. That leaves one unknown, in the profile -k ln(S/θ) - T (after Grimshaw 1993, Technometrics 35).
"""

from __future__ import annotations

import numpy as np

_MOST_STEPS = 60
_TOLERANCE = 1e-5  # Of the last Newton step, which leaves an error near its square.
_LONGEST_STEP = 2.0
_SEARCH_RANGE = (-25.0, 60.0)
_CELLS_IN_CACHE = 40_000


def maximise(amounts: np.ndarray, censored: np.ndarray, start: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Shape and scale for each row of `amounts`; NaN where the likelihood has no maximum with ξ > -1.

    `start` is a guess at ξ/σ, such as the value for the sample that the rows were drawn from.
    """
    rows = max(1, _CELLS_IN_CACHE // amounts.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        fits = [
            _maximise_block(amounts[first : first + rows], censored[first : first + rows], start)
            for first in range(0, len(amounts), rows)
        ]
    shape, scale = np.concatenate(fits, axis=1)
    return shape, scale


def covariance(amounts: np.ndarray, censored: np.ndarray, shape: float, scale: float) -> np.ndarray:
    """The covariance of (ξ, σ): the inverse of the observed information. NaN where that is not positive definite."""
    shape = shape if abs(shape) > 1e-5 else 1e-5  # The terms below cancel at 0.
    exact, reduced = ~censored, amounts / scale
    ratio, factor = reduced / (1 + shape * reduced), 1 + exact * shape
    by_shape = np.sum(2 * np.log1p(shape * reduced) / shape**3 - 2 * ratio / shape**2 - factor * ratio**2 / shape)
    mixed = np.sum(factor * ratio**2 - exact * ratio)
    by_scale = np.sum(factor * ratio * (2 - shape * ratio) - exact)
    determinant = by_shape * by_scale - mixed**2
    if not (by_shape > 0 and determinant > 0):
        return np.full((2, 2), np.nan)
    return np.array([[by_scale, -mixed * scale], [-mixed * scale, by_shape * scale**2]]) / determinant


def _maximise_block(amounts: np.ndarray, censored: np.ndarray, start: float | None) -> np.ndarray:
    # In units of each row's largest excess θ > -1, so t = ln(1 + θ) is free to take any value.
    largest = amounts.max(axis=1)
    reduced = amounts / largest[:, None]
    guess = 0.2 / np.median(reduced, axis=1) if start is None else np.maximum(start * largest, -0.99)
    theta = _theta(_climb(reduced, censored, np.log1p(guess)))
    shape = np.log1p(theta[:, None] * reduced).sum(axis=1) / np.count_nonzero(~censored, axis=1)
    return np.where((shape > -1) & np.isfinite(shape), [shape, shape / theta * largest], np.nan)


def _climb(reduced: np.ndarray, censored: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Newton's method on the profile, kept inside a bracket. NaN where it runs off without finding a maximum."""
    roots = np.full(len(t), np.nan)
    rows = np.arange(len(t))
    low, high = (np.full(len(t), end) for end in _SEARCH_RANGE)
    for _ in range(_MOST_STEPS):
        slope, curvature = _profile_derivatives(reduced, censored, _theta(t))
        low, high = np.where(slope > 0, t, low), np.where(slope > 0, high, t)
        step = np.where(curvature < 0, -slope / curvature, np.sign(slope) * _LONGEST_STEP)
        target = t + np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        arrived = np.abs(step) < _TOLERANCE
        roots[rows[arrived]] = target[arrived]
        t = np.where((low < target) & (target < high), target, (low + high) / 2)
        going = ~arrived & (high - low > _TOLERANCE / 10)
        if not going.any():
            break
        if not going.all():
            rows, t, low, high, reduced, censored = (part[going] for part in (rows, t, low, high, reduced, censored))
    return roots


def _theta(t: np.ndarray) -> np.ndarray:
    # The profile is smooth at θ = 0, but its formula is 0/0 there.
    return np.expm1(np.where(np.abs(t) < 1e-6, 1e-6, t))


def _profile_derivatives(reduced: np.ndarray, censored: np.ndarray, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and second derivative of the profile log-likelihood per exact excess, with respect to t."""
    product = theta[:, None] * reduced
    total = np.log1p(product).sum(axis=1)
    product += 1
    ratio = np.divide(reduced, product, out=product)
    first, second = ratio.sum(axis=1), np.einsum("ij,ij->i", ratio, ratio)
    exact_first, exact_second, count = first, second, reduced.shape[1]
    if censored.any():
        ratio[censored] = 0
        exact_first, exact_second = ratio.sum(axis=1), np.einsum("ij,ij->i", ratio, ratio)
        count -= censored.sum(axis=1)
    slope = 1 / theta - first / total - exact_first / count
    curvature = -1 / theta**2 + second / total + (first / total) ** 2 + exact_second / count
    return slope * (1 + theta), (curvature * (1 + theta) + slope) * (1 + theta)
