"""Combining fuzzy memberships, each from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError

OPERATORS = ("AND", "OR", "product", "sum", "gamma", "weighted")


class Overlay(NamedTuple):
    """AND is the least membership μ and OR the greatest. The product is Πμ, the sum 1 − Π(1 − μ), gamma
    sum^γ · product^(1 − γ), and the weighted index Σwμ / Σw.
    """

    operator: str = "AND"
    gamma: float = 0.9
    weights: Sequence[float] = ()  # none makes them equal

    def check(self, count: int) -> None:
        """Whether it suits that many layers."""
        if self.operator not in OPERATORS or not 0 <= self.gamma <= 1:
            raise InputError(f"The operator must be one of {', '.join(OPERATORS)}, and gamma from 0 to 1.")
        if not self.weights:
            return
        if self.operator != "weighted":
            raise InputError(f"The operator {self.operator} uses no weights. Choose 'weighted', or clear the weights.")
        if len(self.weights) != count:
            raise InputError(f"There are {len(self.weights)} weights for {count} layers. Give one for each, in order.")
        if not (min(self.weights) >= 0 and 0 < sum(self.weights) < math.inf):
            raise InputError("Weights must be numbers from 0 up, and at least one must be above 0.")

    def combine(self, memberships: Sequence[np.ndarray]) -> np.ndarray:
        """NaN where any membership is."""
        if self.operator in ("AND", "OR"):
            pick, result = np.minimum if self.operator == "AND" else np.maximum, memberships[0].copy()
            for values in memberships[1:]:
                pick(result, values, out=result)
            return result
        if self.operator == "weighted":
            total, weights = np.zeros(memberships[0].shape), self.weights or [1] * len(memberships)
            for weight, values in zip(weights, memberships):
                total += np.multiply(values, weight / math.fsum(weights), dtype=float)
            return total
        power = {"product": 0, "sum": 1}.get(self.operator, self.gamma)
        product, total = np.ones(memberships[0].shape), np.zeros(memberships[0].shape)
        for values in memberships:
            if power < 1:
                product *= values
            if power > 0:
                total += values * (1 - total)  # unlike 1 − Π(1 − μ), this keeps small sums apart
        return total**power * product ** (1 - power)
