"""The sections of a report on modified weights of evidence."""

from __future__ import annotations

from ..learning.learner import Review
from ..regression.diagnostics import compare_with_wofe, layer_parts
from ..regression.modified import ModifiedFit
from ..regression.tables import modified_coefficients
from ..tasks.methods.mapping import ProspectivityMap
from .page import Report, Table
from .regression import TESTS, add_comparison, add_parts, verdict_on
from .regression_plots import coefficient_plot, weights_plot

WEIGHTS = {
    "layer": "Layer",
    "label": "Class",
    "area_km2": "Area (km²)",
    "deposits": "Deposits",
    "weight": "Original weight",
    "modified_weight": "Modified weight",
    "s_modified_weight": "s(modified)",
    "note": "Note",
}


def add_sections(report: Report, fit: ModifiedFit, mapped: ProspectivityMap, review: Review) -> None:
    rows, parts = modified_coefficients(fit), layer_parts(fit.estimate)
    deviances = compare_with_wofe(fit.estimate, fit.original)
    report.conclude(verdict_on(parts, deviances))

    caption = "What each layer's weights are multiplied by: 1 if it is independent of the others, 0 if it adds nothing"
    table = Table.of({"layer": "Layer", **TESTS, "note": "Note"}, rows)
    report.add("Coefficients", *coefficient_plot(rows[1:], 1, caption, "Coefficient"), table)
    weights = [row for row in fit.table() if "weight" in row]
    table = Table.of(WEIGHTS, weights, f"{len(weights)} classes" if len(weights) > 25 else "")
    report.add("Original and modified weights", weights_plot(fit), "Missing ground has weight 0 in both.", table)
    add_parts(report, parts)
    add_comparison(report, "Modified weights", deviances, nested=True)
