"""The binomial likelihood of a design on a training area."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np

from ..counting.cells import Batch
from ..learning.training import Training
from .design import Design, Rows, Sums
from .newton import Loss


class Coefficients(NamedTuple):
    """What a fit is free to choose. The first is the intercept."""

    basis: np.ndarray  # the effects (rows) of a unit of each coefficient (columns)
    precision: np.ndarray  # of their Gaussian prior; all 0 without one
    reach: np.ndarray  # the most that a unit of each adds to a logit
    layer: np.ndarray  # whose each is; −1 for the intercept

    def take(self, kept: np.ndarray) -> Coefficients:
        return Coefficients(self.basis[:, kept], self.precision[np.ix_(kept, kept)], self.reach[kept], self.layer[kept])


class Likelihood:
    """ℓ = Σ dη − a·ln(1 + e^η), with areas in unit cells. It also holds where deposits outnumber unit cells."""

    def __init__(self, training: Training, design: Design) -> None:
        self.training, self.design = training, design
        self.at_deposits = list(design.pieces(training.deposits))
        self._observed = 2 * design.sums(np.zeros(design.size), self.at_deposits).gradient  # Σ d·x, since P is ½

    @cached_property
    def _sample(self) -> list[Rows]:
        """Its weights are scaled to the training area."""
        sample = self.training.sample
        weights = sample.areas() * (self.training.cells / (sample.total_area() or 1))
        return list(self.design.pieces(Batch(sample.layers, weights)))

    def exact(self, effects: np.ndarray) -> Sums:
        """One pass over every cell."""
        return reduce(Sums.plus, self.training.scan(partial(self.design.sums_over, effects)))

    def sampled(self, effects: np.ndarray) -> Sums:
        return self.design.sums(effects, self._sample)

    def padded(self, effects: np.ndarray) -> Sums:
        """The sample with the deposits' own cells, so that no deposit lies on ground that it lacks."""
        return self.design.sums(effects, self._sample + self.at_deposits)

    def guide(self, free: Coefficients) -> Loss:
        """The quick likeness of `exact`. A prior lets the coefficient of a rare class run far, so it needs padding."""
        return self.padded if free.precision.any() else self.sampled

    def flat_start(self, free: Coefficients) -> np.ndarray:
        """The prior probability everywhere."""
        count = self.training.deposit_count
        return (free.layer < 0) * math.log(count / (self.training.area - count))

    def loss(self, sums: Loss, free: Coefficients) -> Loss:
        """−ℓ plus the prior's penalty, as a function of the coefficients. `sums` is `exact` or a likeness."""
        units, basis = self.training.units_per_cell, free.basis

        def loss(point: np.ndarray) -> Sums:
            self.training.check()
            effects, pull = basis @ point, free.precision @ point
            value, gradient, hessian = sums(effects)
            return Sums(
                units * value - self._observed @ effects + pull @ point / 2,
                (units * gradient - self._observed) @ basis + pull,
                units * basis.T @ hessian @ basis + free.precision,
            )

        return loss

    def deviances(self, several: Sequence[np.ndarray]) -> np.ndarray:
        """−2ℓ for each set of effects, in one pass over every cell."""
        values = sum(self.training.scan(partial(self.design.values, several)))
        return 2 * (self.training.units_per_cell * values - np.array(several) @ self._observed)
