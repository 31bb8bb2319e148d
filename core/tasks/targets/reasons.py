"""The layers' contributions at a place, as people read them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...wording import number
from .explainers import Factor

MOST_DRIVERS = 3


class Reason(NamedTuple):
    layer: str
    contribution: float
    value: str  # the layer's class, or its value with its unit
    branch: str  # of a network
    around: str  # what stands out in its surroundings, for a model that looks at them

    @property
    def label(self) -> str:
        return f"{self.branch}: {self.layer}" if self.branch else self.layer


def reasons_of(
    factors: Sequence[Factor], contributions: np.ndarray, values: np.ndarray, surroundings: Sequence[str]
) -> list[Reason]:
    """The strongest first."""
    reasons = [
        Reason(factor.name, contribution, factor.text(value), factor.branch, around)
        for factor, contribution, value, around in zip(factors, contributions.tolist(), values.tolist(), surroundings)
        if not np.isnan(contribution)
    ]
    return sorted(reasons, key=lambda reason: -reason.contribution)


def drivers(reasons: Sequence[Reason]) -> list[Reason]:
    """The layers that speak most for the place."""
    return [reason for reason in reasons[:MOST_DRIVERS] if reason.contribution > 0]


def drivers_text(reasons: Sequence[Reason]) -> str | None:
    return "; ".join(f"{reason.layer} (+{number(reason.contribution, 2)})" for reason in drivers(reasons)) or None
