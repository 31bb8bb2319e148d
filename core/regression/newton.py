"""Newton's method for a convex loss, which tells when there is no minimum."""

from __future__ import annotations

from typing import Callable, NamedTuple

import numpy as np

from .design import Sums

Loss = Callable[[np.ndarray], Sums]

MAX_ITERATIONS, MAX_RETREATS = 100, 30
NEGLIGIBLE_GAIN = 1e-12  # per deposit
NEGLIGIBLE_STEP = 5e-7  # in standardised coefficients
LONG_STEP, SHORT_STEP = 4.0, 0.1
RUNAWAY = 1e9


class Minimum(NamedTuple):
    point: np.ndarray
    hessian: np.ndarray


def minimise(
    loss: Loss, start: np.ndarray, reach: np.ndarray, deposits: int, guide: Loss | None = None
) -> Minimum | None:
    """None under separation, where the loss levels off while steps still change some cell's logit.

    `reach` is the most that a unit of each coefficient adds to a logit. `guide` is a cheap likeness of the loss.
    """
    point, here, level = start, loss(start), 0
    for _ in range(MAX_ITERATIONS):
        step = -_solve(here.hessian, here.gradient, deposits)
        if -here.gradient @ step < NEGLIGIBLE_GAIN * deposits:
            level += 1
            if np.abs(step).max() < NEGLIGIBLE_STEP or level == 3:
                return Minimum(point + step, here.hessian) if reach @ np.abs(step) < SHORT_STEP else None
        elif guide is not None and np.abs(step).max() < SHORT_STEP:
            step, hessian, error = _guided(guide, point, here, step, deposits)
            if error < NEGLIGIBLE_STEP and reach @ np.abs(step) < SHORT_STEP:
                return Minimum(point + step, hessian)
        moved = _descend(loss, point, here, step)
        if moved is None or np.abs(moved[0]).max() > RUNAWAY:
            return None
        point, here = moved
    return None


def _solve(hessian: np.ndarray, gradient: np.ndarray, deposits: int) -> np.ndarray:
    """The ridge, at the level of rounding, keeps a step finite where the loss has no curvature left."""
    ridge = 1e-14 * np.maximum(hessian.diagonal(), deposits)
    return np.linalg.solve(hessian + np.diag(ridge), gradient)


def _guided(
    guide: Loss, point: np.ndarray, here: Sums, step: np.ndarray, deposits: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """A short step allowing for the change in curvature along it (Chebyshev's method), which saves a pass or two.

    Also the Hessian at its end, and that Hessian's relative error: the step's length times the guide's unlikeness.
    """
    before, after = guide(point), guide(point + step)
    bend = _solve(here.hessian, after.gradient - before.gradient - before.hessian @ step, deposits)
    if bend @ here.hessian @ bend > step @ here.hessian @ step / 10:  # a poor guide could send the step uphill
        return step, here.hessian, np.inf
    unlikeness = np.abs(_solve(here.hessian, here.hessian - before.hessian, deposits)).max()
    error = np.abs(step).max() * unlikeness + 10 * np.abs(bend).max()
    return step - bend, here.hessian + after.hessian - before.hessian, error


def _descend(loss: Loss, point: np.ndarray, here: Sums, step: np.ndarray) -> tuple[np.ndarray, Sums] | None:
    """Go no further than the coefficients' own size, since a small rich class makes Newton overshoot wildly."""
    longest = np.abs(point[1:]).max(initial=LONG_STEP)
    step = step * (longest / np.abs(step[1:]).max(initial=longest))
    for _ in range(MAX_RETREATS):
        there = loss(point + step)
        if there.value <= here.value + 1e-11 * abs(here.value):
            return point + step, there
        step /= 3
    return None
