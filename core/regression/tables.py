"""The coefficient tables of logistic regression and of modified weights of evidence."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ..learning.training import Counts
from ..wording import number
from .diagnostics import chi_square_p
from .model import RegressionModel
from .terms import Classed, Measured

if TYPE_CHECKING:
    from .logistic import LogisticFit
    from .modified import ModifiedFit

Row = dict[str, Any]

INTERCEPT = "(intercept)"
WITH_PRIOR = "separation: a weak prior keeps all coefficients finite"
READABLE = (1e-3, 1e3)  # standard deviations for which a coefficient per unit is easy to read
LARGEST_EXPONENT = 700


def logistic_table(fit: LogisticFit) -> list[Row]:
    """The intercept, then each layer in its own units. The intercept is at 0 and in the reference classes."""
    model, regression = fit.model, fit.estimate
    origin = np.eye(1, model.design.size)[0]
    rows: list[Row] = []
    for index, (term, slots, counts) in enumerate(zip(model.design.terms, model.design.slots, fit.counts)):
        if regression.left_out[index]:
            rows.append({"layer": term.name, "note": f"left out: {regression.left_out[index]}"})
        elif isinstance(term, Classed):
            origin[slots.start + reference_class(counts)] = 1
            rows += _class_rows(model, term, slots, counts, regression.redundant[index])
        elif isinstance(term, Measured):
            origin[slots] = -term.centre
            spread = 1 / float(regression.free.basis[slots.start].max())
            rows.append(_slope_row(model, term, slots, counts, spread))
    note = WITH_PRIOR if regression.separation else ""
    return [{"layer": INTERCEPT, **_tested(model, slice(None), origin), "note": note}, *rows]


def _tested(model: RegressionModel, slots: Any, contrast: np.ndarray) -> Row:
    """A sum of effects with its Wald test."""
    value = float(contrast @ model.effects[slots])
    error = math.sqrt(contrast @ model.covariance[slots][:, slots] @ contrast)
    wald = (value / error) ** 2
    test = {"wald": wald, "p_value": chi_square_p(wald, 1)}
    return {"coefficient": value, "std_error": error, **test, "odds_ratio": _odds_ratio(value)}


def _odds_ratio(coefficient: float) -> float | None:
    return math.exp(coefficient) if abs(coefficient) < LARGEST_EXPONENT else None


def _slope_row(model: RegressionModel, term: Measured, slots: slice, counts: Counts, spread: float) -> Row:
    row = {"layer": term.name, **_tested(model, slots, np.ones(1)), **_ground(model, counts, 0), "std_dev": spread}
    notes = [f"missing values taken as {number(term.fill)}"] if counts.area[-1] else []
    if not READABLE[0] < spread < READABLE[1] or abs(term.centre) > READABLE[1] * spread:
        change = row["coefficient"] * spread
        notes.append(
            f"per unit of the layer; one standard deviation, {number(spread)}, adds {number(change, 3)} to the logit"
        )
    return {**row, "note": "; ".join(notes)}


def _class_rows(
    model: RegressionModel, term: Classed, slots: slice, counts: Counts, redundant: np.ndarray
) -> list[Row]:
    reference, rows = reference_class(counts), []
    redundant = np.insert(redundant, reference, False)
    for code, described in enumerate(term.binning.describe()):
        row = {"layer": term.name, **described, **_ground(model, counts, code)}
        if code == reference:
            row |= {"coefficient": 0.0, "odds_ratio": 1.0, "note": "reference class"}
        elif redundant[code]:
            row["note"] = "left out: other layers already mark this ground"
        else:
            row |= _tested(model, [slots.start + code, slots.start + reference], np.array([1, -1]))
            row["note"] = "" if counts.deposits[code] else "no deposits: the prior sets how low it goes"
        rows.append(row)
    return rows


def _ground(model: RegressionModel, counts: Counts, code: int) -> Row:
    return {"area_km2": counts.area[code] * model.unit_km2, "deposits": counts.deposits[code]}


def modified_coefficients(fit: ModifiedFit) -> list[Row]:
    """The intercept, then one row per layer."""
    rows = []
    for slot, (name, why) in enumerate(zip([INTERCEPT, *fit.model.names], ["", *fit.estimate.left_out])):
        tested = {"coefficient": 0.0} if why else _tested(fit.model, [slot], np.ones(1))
        rows.append({"layer": name, **tested, "note": why and f"left out: {why}"})
    if fit.estimate.separation:
        rows[0]["note"] = WITH_PRIOR
    return rows


def modified_table(fit: ModifiedFit) -> list[Row]:
    """The table of weights of evidence, with the modified weights beside the original ones, and then the intercept."""
    intercept, *coefficients = modified_coefficients(fit)
    rows = []
    for layer, coefficient in zip(fit.original.layers, coefficients):
        factor, error = coefficient["coefficient"], coefficient.get("std_error", 0.0)
        for row in layer.rows(fit.model.unit_km2):
            if "weight" in row:
                row |= {"coefficient": factor, "s_coefficient": error}
                row |= {"modified_weight": factor * row["weight"], "s_modified_weight": error * abs(row["weight"])}
                row["note"] = "; ".join(filter(None, [row["note"], "" if layer.note else coefficient["note"]]))
            rows.append(row)
    return [*rows, {**intercept, "s_coefficient": intercept["std_error"], "kind": "intercept"}]


def reference_class(counts: Counts) -> int:
    """The largest, and the first of those that differ only by rounding."""
    area = counts.area[:-1]
    return int(np.argmax(area >= area.max() * (1 - 1e-12)))
