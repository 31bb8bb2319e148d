"""The sections of a logistic regression's report."""

from __future__ import annotations

from ..learning.learner import Review
from ..regression.diagnostics import compare_with_wofe, layer_parts
from ..regression.logistic import LogisticFit
from ..tasks.methods.mapping import ProspectivityMap
from ..wofe.fit import fit_wofe
from .method import coverage_table
from .page import Report, Table
from .regression import TESTS, add_comparison, add_parts, verdict_on
from .regression_plots import coefficient_plot

TREATMENTS = {
    "neutral": "Where a layer is missing, it counts neither for nor against the ground.",
    "mean": "Where a layer is missing, its mean over the training area stands in.",
    "zero": "Where a layer is missing, 0 stands in; for classes, class 0 or else the reference class.",
    "drop_cells": "Cells that lack any layer were left out of the fit, and are nodata on the map.",
    "drop_layer": "Layers with gaps anywhere in the study area were left out.",
}


def add_sections(report: Report, fit: LogisticFit, mapped: ProspectivityMap, review: Review) -> None:
    rows, parts = fit.table(), layer_parts(fit.estimate)
    deviances = compare_with_wofe(fit.estimate, fit_wofe(fit.estimate.likelihood.training))
    report.conclude(verdict_on(parts, deviances))

    caption = "The change in the logit per standard deviation of a measurement, or against the layer's reference class"
    headings = {"layer": "Layer", "label": "Class", "deposits": "Deposits", **TESTS}
    headings |= {"odds_ratio": "Odds ratio", "note": "Note"}
    table = Table.of(headings, rows, f"{len(rows)} rows" if len(rows) > 25 else "")
    report.add("Coefficients", *coefficient_plot(rows[1:], 0, caption, "Change in the logit"), table)
    add_parts(report, parts)
    # Weights of evidence is a special case of the regression only on complete maps of two classes.
    nested = all(fit.model.classes()) and all(len(counts.area) == 3 and not counts.area[-1] for counts in fit.counts)
    add_comparison(report, "Logistic regression", deviances, nested)
    report.add("Missing data", TREATMENTS[fit.missing], coverage_table(mapped.coverage, mapped.stack.grid.cell_km2))
