"""The reports of logistic regression and of modified weights of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..learning.coverage import Coverage
from ..raster.prediction import Prediction
from ..raster.survey import Survey
from ..regression.diagnostics import (
    HIGH_INFLATION,
    MOST_REFITS,
    Comparison,
    LayerPart,
    chi_square_p,
    compare_with_wofe,
    inflations,
    layer_parts,
)
from ..regression.estimate import Estimate
from ..regression.logistic import LogisticFit
from ..regression.modified import ModifiedFit
from ..regression.tables import logistic_table, modified_coefficients, modified_table
from ..wofe.fit import fit_wofe
from ..wording import counted, listed, number, percent
from .coverage import coverage_table, extrapolations
from .method import add_success, begin_report
from .page import Block, Caution, Plot, Report, Table
from .regression_plots import coefficient_plot, draw_gains, weights_plot

LARGE_GAP = 0.1  # of the study area
TESTS = {"coefficient": "Coefficient", "std_error": "Standard error", "wald": "Wald", "p_value": "p"}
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
TREATMENTS = {
    "mean": "Where a layer is missing, its mean over the training area stands in.",
    "zero": "Where a layer is missing, 0 stands in; for classes, class 0 or else the reference class.",
    "drop_cells": "Cells that lack any layer were left out of the fit, and are nodata on the map.",
    "drop_layer": "Layers with gaps anywhere in the study area were left out.",
}


def collinearity(found: Estimate) -> list[str]:
    """A warning if layers overlap too much for their coefficients to be read one by one."""
    names = [f"'{name}'" for name, inflation in inflations(found).items() if inflation > HIGH_INFLATION]
    text = (
        f"Collinearity: other layers say much the same as {listed(names)}, so do not read the size or sign of these "
        "coefficients one by one. The map is not harmed by it."
    )
    return [text] if names else []


def large_gaps(survey: Survey, fit: LogisticFit) -> list[str]:
    """A warning for each fitted layer whose mean stands in over much of the map."""
    return [
        f"'{layer.name}' is missing over {percent(layer.missing_cells / survey.study_cells, 2)} of the area. Its mean "
        "stands in, which underrates that ground if the layer is strong. Modified weights of evidence is safer."
        for layer, left_out in zip(survey.layers, fit.estimate.left_out)
        if fit.missing == "mean" and not left_out and layer.missing_cells > LARGE_GAP * survey.study_cells
    ]


def reversals(fit: ModifiedFit) -> list[str]:
    """A warning if a negative coefficient turns a layer's weights round."""
    names = [f"'{row['layer']}'" for row in modified_coefficients(fit)[1:] if row["coefficient"] < 0]
    text = f"The weights of {listed(names)} are reversed: once the other layers are known, it points the other way."
    return [text] if names else []


def logistic_report(survey: Survey, fit: LogisticFit, prediction: Prediction, coverage: Sequence[Coverage]) -> Report:
    found, rows, cell_km2 = fit.estimate, logistic_table(fit), survey.stack.grid.cell_km2
    parts = layer_parts(found)
    comparison = compare_with_wofe(found, fit_wofe(found.likelihood.training))
    cautions = [*found.warnings(), *collinearity(found), *large_gaps(survey, fit), *extrapolations(coverage, cell_km2)]
    report = begin_report("Logistic regression", survey, fit.model, prediction, _verdict(parts, comparison, cautions))

    caption = "The change in the logit per standard deviation of a measurement, or against the layer's reference class"
    headings = {"layer": "Layer", "label": "Class", "deposits": "Deposits", **TESTS}
    table = Table.of(
        {**headings, "odds_ratio": "Odds ratio", "note": "Note"}, rows, f"{len(rows)} rows" * (len(rows) > 25)
    )
    report.add("Coefficients", *coefficient_plot(rows[1:], 0, caption, "Change in the logit"), table)
    _add_parts(report, parts)
    nested = all(len(counts.area) == 3 and not counts.area[-1] for counts in fit.counts) and all(fit.model.classes())
    _add_comparison(report, "Logistic regression", comparison, nested)
    report.add("Missing data", TREATMENTS[fit.missing], coverage_table(coverage, cell_km2))
    add_success(report, fit.model, prediction)
    return report


def modified_report(survey: Survey, fit: ModifiedFit, prediction: Prediction) -> Report:
    found, rows = fit.estimate, modified_coefficients(fit)
    parts, comparison = layer_parts(found), compare_with_wofe(found, fit.original)
    verdict = _verdict(parts, comparison, [*found.warnings(), *collinearity(found), *reversals(fit)])
    title = f"Modified weights of evidence ({fit.original.settings.weighting})"
    report = begin_report(title, survey, fit.model, prediction, verdict)

    caption = "What each layer's weights are multiplied by: 1 if it is independent of the others, 0 if it adds nothing"
    table = Table.of({"layer": "Layer", **TESTS, "note": "Note"}, rows)
    report.add("Coefficients", *coefficient_plot(rows[1:], 1, caption, "Coefficient"), table)
    weights = [row for row in modified_table(fit) if "weight" in row]
    table = Table.of(WEIGHTS, weights, f"{len(weights)} classes" * (len(weights) > 25))
    report.add("Original and modified weights", weights_plot(fit), "Missing ground has weight 0 in both.", table)
    _add_parts(report, parts)
    _add_comparison(report, "Modified weights", comparison, nested=True)
    add_success(report, fit.model, prediction)
    return report


def _verdict(parts: Sequence[LayerPart], comparison: Comparison, cautions: Sequence[str]) -> list[str | Caution]:
    telling = [part for part in parts if part.p_value < 0.05]
    idle = [f"'{part.name}'" for part in parts if part not in telling]
    verdict = [f"'{telling[0].name}' adds the most to the fit." if telling else ""]
    verdict += [f"Given the rest, nothing clear is added by {listed(idle)}." if idle else ""]
    if abs(comparison.g) > 2 * comparison.coefficients:
        verdict.append(f"The fit is {'better' if comparison.g > 0 else 'worse'} than plain weights of evidence.")
    else:
        verdict.append("The fit is about as good as plain weights of evidence.")
    return [" ".join(filter(None, verdict)), *map(Caution, cautions)]


def _add_parts(report: Report, parts: Sequence[LayerPart]) -> None:
    how = "the rise in deviance when it is left out and the rest refitted"
    about = (
        f"A layer's gain is {how if len(parts) <= MOST_REFITS else 'its Wald statistic'}. Layers that repeat each "
        f"other gain little, and their variance inflation is high: above {HIGH_INFLATION:g} is suspect. Clustered "
        "deposits make every p look smaller than it is."
    )
    shown = parts[:MOST_REFITS]
    plot = Plot(
        partial(draw_gains, shown), "What each layer adds that the others don't.", (8.6, 0.9 + 0.25 * len(shown))
    )
    if parts:
        table = Table(["Layer", "Coefficients", "Gain", "p", "Variance inflation"], parts)
        report.add("Each layer's contribution", about, plot, table)


def _add_comparison(report: Report, name: str, comparison: Comparison, nested: bool) -> None:
    deviance, null = comparison.deviance, comparison.null_deviance
    models = {"No evidence": null, "Plain weights of evidence": comparison.wofe_deviance, name: deviance}
    text = f"Twice the log of the likelihood ratio against plain weights of evidence is G = {number(comparison.g, 3)}"
    if nested:
        degrees = counted(comparison.coefficients, "degree")
        text += f": p = {number(chi_square_p(comparison.g, comparison.coefficients), 2)} on {degrees} of freedom. "
        text += "A small p means that adding the weights as they are misstates the odds."
    else:
        text += ". Above 0 favours the regression. Neither model is a special case of the other, so there is no p."
    blocks: list[Block] = [
        text,
        Table(
            ["Model", "Deviance (−2 ln L)", "Explained"],
            [[model, number(own, 6), percent(1 - own / null)] for model, own in models.items()],
        ),
        f"With {counted(comparison.coefficients, 'coefficient')}, the AIC is {number(comparison.aic, 6)}.",
    ]
    report.add("Against plain weights of evidence", *blocks)
