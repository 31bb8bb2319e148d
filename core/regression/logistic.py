"""Logistic regression on classes and measurements, with its treatments of missing data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Callable, ClassVar, cast

import numpy as np

from ..counting.binning import Classes
from ..counting.cells import Batch, Cells, tally
from ..errors import InputError, check_choice
from ..learning.learner import Fit
from ..learning.training import Counts, Layer, Training
from ..wording import listed, percent
from .condensing import condensed_if_classed
from .diagnostics import collinearity
from .estimate import Regression, TermPlan, barren_or_full, centred, estimate, one_sided
from .model import LogisticModel, complete
from .neutral import estimate_with_neutral_gaps
from .summary import Summary, summarise
from .tables import logistic_table, reference_class
from .terms import Classed, Measured

MISSING_TREATMENTS = ("mean", "zero", "drop_cells", "drop_layer", "neutral")
MAX_CLASSES = 1_000  # of all layers together: each tile in flight holds a matrix of this size squared
LARGE_GAP = 0.1  # of the study area
NO_DATA = "it has no data in the training area"


@dataclass(frozen=True)
class LogisticFit(Fit):
    columns: ClassVar = {
        "layer": str,
        "class": int,
        "label": str,
        **dict.fromkeys(("coefficient", "std_error", "wald", "p_value", "odds_ratio", "std_dev", "area_km2"), float),
        "deposits": int,
        "note": str,
    }

    model: LogisticModel
    estimate: Regression
    counts: list[Counts]  # per class, or of all measured ground, and of the missing ground
    missing: str

    def table(self) -> list[dict[str, Any]]:
        return logistic_table(self)

    def warnings(self) -> list[str]:
        warnings = [*self.estimate.warnings(), *collinearity(self.estimate)]
        for layer, left_out in zip(self.estimate.likelihood.training.layers, self.estimate.left_out):
            if self.missing == "mean" and not left_out and layer.missing_share > LARGE_GAP:
                warnings.append(
                    f"'{layer.name}' is missing over {percent(layer.missing_share, 2)} of the area. Its mean stands "
                    "in, which underrates that ground if the layer is strong. The treatment 'neutral' does not."
                )
        return warnings


def fit_logistic(training: Training, missing: str = "neutral") -> LogisticFit:
    """logit P = b₀ + Σ b·x by area-weighted maximum likelihood over every cell.

    Classes become indicators against the layer's largest class. `missing` is 'neutral', or one of the treatments in
    Zhang and Agterberg (2018).
    """
    check_choice(missing, MISSING_TREATMENTS)
    _check_size(training.layers)
    training = condensed_if_classed(training)
    if missing == "drop_cells":
        training = _complete_cells(training)

    plans, counts = [], []
    for layer, summary, at_deposits in zip(training.layers, summarise(training), training.deposits.layers):
        planner = _plan_slope if layer.classes is None else _plan_classes
        in_units = summary._replace(area=summary.area * training.units_per_cell)
        plan, counted = planner(layer, in_units, at_deposits, missing == "zero")
        if not counted.area[:-1].any():
            plan = _without(plan, NO_DATA)
        elif missing == "drop_layer" and (layer.missing_share > 0 or counted.area[-1] > 0):
            plan = _without(plan, "it has gaps, and the treatment of missing data is drop_layer")
        plans.append(plan)
        counts.append(counted)
    if missing == "drop_layer" and all(plan.left_out for plan in plans):
        raise InputError(
            "Every layer has gaps, so drop_layer leaves none. Treat missing data otherwise, such as neutral."
        )

    fitted = estimate_with_neutral_gaps(training, plans, counts) if missing == "neutral" else estimate(training, plans)
    terms = fitted.likelihood.design.terms
    model = LogisticModel(terms, fitted.effects, fitted.covariance, training.unit_km2, missing == "drop_cells")
    return LogisticFit(model, fitted, counts, missing)


def _check_size(layers: Sequence[Layer]) -> None:
    sizes = {layer.name: layer.classes.size for layer in layers if layer.classes is not None}
    if sum(sizes.values()) > MAX_CLASSES:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"The categorical layers have {sum(sizes.values()):,} classes, {sizes[largest]:,} of them in '{largest}'. "
            f"Logistic regression takes up to {MAX_CLASSES:,}. Regroup them, give measurements as continuous, or use "
            "modified weights of evidence."
        )


def _without(plan: TermPlan, why: str) -> TermPlan:
    return TermPlan(plan.term, plan.basis[:, :0], 0, left_out=why)


def _plan_slope(layer: Layer, summary: Summary, at_deposits: Cells, as_zero: bool) -> tuple[TermPlan, Counts]:
    counts = Counts(summary.area, tally(~at_deposits.present(), 2))
    low, high = (summary.low, summary.high) if summary.area[0] else (0.0, 0.0)
    mean = min(max(summary.mean, low), high)  # rounding must not make a constant layer vary
    term = Measured(layer.name, mean, 0.0 if as_zero else mean, low, high)
    possible = np.array([low, high, term.fill if summary.area[-1] else low]) - mean
    column = np.empty(at_deposits.values.size)
    term.write(at_deposits, column)
    return TermPlan(term, np.eye(1), np.ptp(possible), separation=one_sided(layer.name, column, possible)), counts


def _plan_classes(layer: Layer, summary: Summary, at_deposits: Cells, as_zero: bool) -> tuple[TermPlan, Counts]:
    every, seen = cast(Classes, layer.classes), summary.area[:-1] > 0
    if as_zero and seen.sum() == 1 and summary.area[-1] and (only := float(every.values[seen][0])):
        # A map of one unit, with nodata round it, becomes present or absent.
        return _plan_slope(layer, Summary(summary.area[np.append(seen, True)], only, only, only), at_deposits, as_zero)
    classes, area = Classes(every.values[seen], every.names), summary.area[:-1][seen]
    counts = Counts(np.append(area, summary.area[-1]), tally(classes.codes(at_deposits), classes.size + 1))
    term = Classed(layer.name, classes)
    if not classes.size:
        return TermPlan(term, np.zeros((1, 0)), 0), counts
    reference = reference_class(counts)
    effects = centred(np.delete(np.eye(classes.size), reference, axis=1), area)
    absent = classes.values.tolist().index(0) if 0 in classes.values else reference
    where_missing = effects[absent] if as_zero else np.zeros(classes.size - 1)
    joined = np.arange(classes.size) == (absent if as_zero else -1)  # missing ground has become part of that class
    separation = barren_or_full(layer.name, *(values[:-1] + joined * values[-1] for values in counts))
    return TermPlan(term, np.vstack([effects, where_missing]), 1, effects, separation), counts


def _complete_cells(training: Training) -> Training:
    def scan(task: Callable[[Batch], Any]) -> Iterator[Any]:
        return (result for part in training.scan(partial(_on_complete, task)) for result in part)

    deposits = _complete(training.deposits)
    if not deposits.size:
        gaps = [
            f"'{layer.name}'"
            for layer, at_deposits in zip(training.layers, training.deposits.layers)
            if not at_deposits.present().all()
        ]
        raise InputError(
            f"No deposit has data in every layer, so drop_cells leaves none. The gaps are in {listed(gaps)}. "
            "Treat missing data otherwise, such as neutral."
        )
    if all(layer.missing_share == 0 for layer in training.layers):
        return training
    cells = sum(scan(Batch.total_area))
    sample = _complete(training.sample)
    return replace(training, deposits=deposits, sample=sample, scan=scan, cells=cells, histograms={})


def _complete(batch: Batch) -> Batch:
    return batch.take(complete([None] * len(batch.layers), batch))


def _on_complete(task: Callable[[Batch], Any], batch: Batch) -> list[Any]:
    kept = _complete(batch)
    return [task(kept)] if kept.size else []
