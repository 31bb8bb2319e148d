"""Belief, disbelief and uncertainty, and Dempster's rule for combining them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError

OPERATORS = ("OR", "AND")
RESULTS = ("bel", "dis", "unc", "pls")


class Masses(NamedTuple):
    """Each from 0 to 1, and together 1. Ignorance is (0, 0, 1)."""

    bel: np.ndarray
    dis: np.ndarray
    unc: np.ndarray

    @classmethod
    def of(cls, bel: np.ndarray, dis: np.ndarray) -> Masses:
        """Unc is the rest."""
        return cls(bel, dis, np.maximum(1 - bel - dis, 0))

    def take(self, index: Any) -> Masses:
        return Masses(*(mass.take(index, mode="clip") for mass in self))

    def results(self) -> dict[str, np.ndarray]:
        """With the plausibility, Pls = 1 − Dis."""
        return dict(zip(RESULTS, (*self, 1 - self.dis)))


def check_operator(operator: str) -> str:
    if operator not in OPERATORS:
        raise InputError(f"The operator is '{operator}', but must be OR or AND.")
    return operator


def combine(first: Masses, second: Masses, operator: str) -> Masses:
    """Dempster's rule as in Carranza et al. (2008), equations 3 to 8. With β = 1 − Bel₁Dis₂ − Dis₁Bel₂:

    AND: Bel = Bel₁Bel₂/β, Dis = Dis₁Dis₂/β, and Unc is the rest.
    OR: Bel = (Bel₁Bel₂ + Bel₁Unc₂ + Bel₂Unc₁)/β, Dis likewise, and Unc = Unc₁Unc₂/β.

    Total conflict, β = 0, gives NaN. OR is commutative and associative; AND is only commutative.
    """
    if operator == "AND":
        bel, dis = first.bel * second.bel, first.dis * second.dis
        unc = (first.bel + first.dis) * second.unc + first.unc
    else:
        bel = (second.bel + second.unc) * first.bel + second.bel * first.unc
        dis = (second.dis + second.unc) * first.dis + second.dis * first.unc
        unc = first.unc * second.unc
    beta = bel + dis + unc  # as a sum it loses no digits near total conflict, and no mass can pass 1
    with np.errstate(invalid="ignore"):
        for mass in (bel, dis, unc):
            mass /= beta
    return Masses(bel, dis, unc)


def joined_name(names: Sequence[str], operator: str) -> str:
    """Such as '(Lithology OR Faults) AND Alteration'."""
    if len(names) == 1:
        return names[0]
    names = sorted(names) if operator == "OR" else names
    return f" {operator} ".join(f"({name})" if " OR " in name or " AND " in name else name for name in names)
