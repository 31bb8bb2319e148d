"""Exact maximum likelihood over every cell: leaving out what is redundant, and a prior under separation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..learning.training import Training
from ..wording import counted, listed
from .design import Design
from .likelihood import Coefficients, Likelihood
from .newton import Minimum, minimise
from .terms import Term

PRIOR_SD = 2.5
GENERAL_SEPARATION = "the evidence marks off ground that is all barren, or all deposits"
REDUNDANT = 1e-9  # the share of a column's sum of squares that earlier ones leave unexplained


class TermPlan(NamedTuple):
    """How one layer is to be fitted."""

    term: Term
    basis: np.ndarray  # the term's effects (rows) per unit of each of its coefficients (columns)
    span: float  # of the values that multiply a coefficient
    class_effects: np.ndarray | None = None  # like `basis`, less the layer's mean: what a prior shrinks, if not a slope
    separation: str = ""  # what makes it plain that no maximum exists
    left_out: str = ""  # why, if it has no coefficients


@dataclass(frozen=True)
class Regression:
    likelihood: Likelihood
    free: Coefficients
    minimum: Minimum
    redundant: list[np.ndarray]  # per layer, which of its plan's coefficients were left out
    left_out: list[str]  # per layer, why, or nothing
    separation: str  # why there is a prior, or nothing

    @property
    def effects(self) -> np.ndarray:
        return self.free.basis @ self.minimum.point

    @property
    def covariance(self) -> np.ndarray:
        """Of the effects."""
        return self.free.basis @ np.linalg.solve(self.minimum.hessian, self.free.basis.T)

    def warnings(self) -> list[str]:
        terms = self.likelihood.design.terms
        texts = [f"'{term.name}' was left out: {why}." for term, why in zip(terms, self.left_out) if why]
        if self.separation:
            texts.append(
                f"Separation: {self.separation}, so plain regression has no finite answer. A weak prior "
                f"(SD {PRIOR_SD}) keeps the coefficients finite, and their tests are approximate."
            )
        return texts


def estimate(training: Training, plans: Sequence[TermPlan]) -> Regression:
    """Starts from the sample's fit, from which two passes over every cell usually reach the exact one."""
    likelihood = Likelihood(training, Design([plan.term for plan in plans]))
    # A prior on a slope is per standard deviation, which must then not depend on the sample.
    has_slopes = any(plan.term.slots == 1 for plan in plans)
    free, products = _standardised(likelihood, plans, exactly=has_slopes and any(plan.separation for plan in plans))
    independent = _independent(products)
    used = np.unique(free.layer[independent])
    left_out = [
        "" if index in used else plan.left_out or _why_redundant(plans, free.layer, products, independent, index)
        for index, plan in enumerate(plans)
    ]

    def attempt(planned: Coefficients, kept: np.ndarray, separation: str) -> Regression | None:
        minimum = _fit(likelihood, planned.take(kept))
        redundant = [~kept[planned.layer == index] for index in range(len(plans))]
        return minimum and Regression(likelihood, planned.take(kept), minimum, redundant, left_out, separation)

    separation = listed([plans[index].separation for index in used[1:] if plans[index].separation], 3)
    if not separation:
        if regression := attempt(free._replace(precision=0 * free.precision), independent, ""):
            return regression
        free, separation = _standardised(likelihood, plans, exactly=True)[0], GENERAL_SEPARATION
    if regression := attempt(
        free, np.isin(free.layer, used), separation
    ):  # the prior settles classes that others repeat
        return regression
    raise InputError("The regression did not settle. Look for extreme values in the evidence, and mask them.")


def _fit(likelihood: Likelihood, free: Coefficients) -> Minimum | None:
    start, count = likelihood.flat_start(free), likelihood.training.deposit_count
    guide = likelihood.loss(likelihood.guide(free), free)
    rough = minimise(guide, start, free.reach, count)
    if rough is None and likelihood.training.ranks_only and not free.precision.any():
        return None  # a fold has only its sample, and a prior hardly changes the order of the ground
    if rough is None:  # perhaps only the sample is separated
        steadied = free._replace(precision=np.diag((free.layer >= 0) / PRIOR_SD**2))
        rough = minimise(likelihood.loss(likelihood.padded, steadied), start, free.reach, count)
    start = start if rough is None else rough.point
    return minimise(likelihood.loss(likelihood.exact, free), start, free.reach, count, guide)


def _standardised(likelihood: Likelihood, plans: Sequence[TermPlan], exactly: bool) -> tuple[Coefficients, np.ndarray]:
    """Every planned coefficient with its prior, slopes per standard deviation, and the columns' mean products."""
    design = likelihood.design
    layer = np.repeat(np.arange(-1, len(plans)), [1, *(plan.basis.shape[1] for plan in plans)])
    basis, precision = np.zeros((design.size, len(layer))), np.zeros((len(layer), len(layer)))
    basis[0, 0] = 1
    for index, (plan, slots) in enumerate(zip(plans, design.slots)):
        basis[slots, layer == index] = plan.basis

    flat = np.zeros(design.size)
    products = basis.T @ likelihood.sampled(flat).hessian @ basis
    # The sample may lack rare ground, so it can show that columns differ, but not that they don't.
    if exactly or not _independent(products).all():
        products = basis.T @ likelihood.exact(flat).hessian @ basis
    products /= products[0, 0]

    variance, scale = products.diagonal() - products[0] ** 2, np.ones(len(layer))
    for index, plan in enumerate(plans):
        in_layer = np.flatnonzero(layer == index)
        if plan.term.slots == 1:
            scale[in_layer] = np.sqrt(np.where(variance[in_layer] > 0, variance[in_layer], 1))
        shrunk = np.eye(len(in_layer)) if plan.class_effects is None else plan.class_effects / scale[in_layer]
        precision[np.ix_(in_layer, in_layer)] = shrunk.T @ shrunk / PRIOR_SD**2
    reach = np.array([1, *(plan.span for plan in plans)])[layer + 1] / scale
    return Coefficients(basis / scale, precision, reach, layer), products / np.outer(scale, scale)


def _independent(products: np.ndarray) -> np.ndarray:
    """The columns that are no combination of earlier ones: a Cholesky factorisation that passes over the others."""
    factor, kept = np.zeros_like(products), np.zeros(len(products), bool)
    for column in range(len(products)):
        unexplained = products[column:, column] - factor[column:, :column] @ factor[column, :column]
        if unexplained[0] > REDUNDANT * products[column, column]:
            factor[column:, column], kept[column] = unexplained / math.sqrt(unexplained[0]), True
    return kept


def _why_redundant(
    plans: Sequence[TermPlan], layer: np.ndarray, products: np.ndarray, kept: np.ndarray, index: int
) -> str:
    parts = np.linalg.solve(products[np.ix_(kept, kept)], products[np.ix_(kept, layer == index)])
    others = np.unique(layer[kept][np.abs(parts).max(axis=1, initial=0) > 1e-4])
    names = [f"'{plans[other].term.name}'" for other in others if other >= 0]
    return f"it only repeats {listed(names)}" if names else "it has one value throughout the training area"


def one_sided(name: str, at_deposits: np.ndarray, possible: np.ndarray) -> str:
    """The separation that a slope has where every deposit lies at one end of the possible values."""
    low, high = possible.min(), possible.max()
    if at_deposits.max() <= low or at_deposits.min() >= high:
        return f"every deposit lies at one end of '{name}'"
    return ""


def barren_or_full(name: str, area: np.ndarray, deposits: np.ndarray) -> str:
    """The separation that class effects have where a class holds no deposit, or one in every unit cell."""
    barren, full = int(np.sum(deposits == 0)), int(np.sum(deposits >= area))
    if barren:
        return f"'{name}' has {counted(barren, 'class', 'classes')} without deposits"
    return f"'{name}' has {counted(full, 'class', 'classes')} with a deposit in every unit cell" if full else ""


def centred(values: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Less their area-weighted mean over the classes (rows)."""
    return values - area @ values / area.sum()
