from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.learning.coverage import coverage_task, total_coverage
from ...core.regression.logistic import MISSING_TREATMENTS, fit_logistic
from ...core.regression.tables import logistic_table
from ...core.report.coverage import extrapolations
from ...core.report.regression import collinearity, large_gaps, logistic_report
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .method import conclude, fit_outputs, probability_outputs, survey_evidence, training_inputs, write_maps

COLUMNS: dict[str, type] = {
    "layer": str,
    "class": int,
    "label": str,
    **dict.fromkeys(("coefficient", "std_error", "wald", "p_value", "odds_ratio", "std_dev", "area_km2"), float),
    "deposits": int,
    "note": str,
}


class LogisticRegression(Tool):
    ID = "logisticregression"
    TITLE = "Logistic regression"
    PAGE = "regression"
    TAGS = ("lr", "wlr", "glm", "logit", "coefficients", "missing data", "arcsdm")
    HELP = """
        Maps the chance of a deposit by fitting all evidence layers together, so that overlapping layers don't count
        twice.

        Every cell of the training area takes part: no barren sites need be chosen. Each class gets a coefficient, and
        each measurement one slope, so the odds rise or fall steadily with it. Give skewed assays as logarithms.

        Where a survey covers only part of the area, or a measurement is best in the middle of its range, modified
        weights of evidence usually does better.
    """

    def declare(self) -> Iterable[Any]:
        yield from training_inputs()
        missing = (
            "mean: the layer's average stands in. zero: 0, or absence, stands in. drop_cells: cells that lack any "
            "layer are left out and stay blank. drop_layer: layers with gaps are left out."
        )
        yield p.choice("MISSING", "Where a layer has no data", missing, MISSING_TREATMENTS)
        yield from probability_outputs("STD", "CONFIDENCE")
        yield from fit_outputs("Coefficient table", "Coefficients in each layer's own units, with Wald tests.")

    def execute(self, run: Run) -> dict[str, Any]:
        missing = run.choice("MISSING")
        survey = survey_evidence(run, passes=9 if run.wants("REPORT") else 5)
        fit = fit_logistic(survey.training(run.job), missing)
        for warning in (*fit.estimate.warnings(), *collinearity(fit.estimate), *large_gaps(survey, fit)):
            run.job.warn(warning)
        inspect = coverage_task(fit.model) if run.given("TRAINING_AREA") or run.wants("REPORT") else None
        prediction = write_maps(run, survey, fit.model, inspect=inspect)

        coverage = total_coverage(prediction.inspected)
        for warning in extrapolations(coverage, survey.stack.grid.cell_km2):
            run.job.warn(warning)
        run.write_table("TABLE", COLUMNS, logistic_table(fit))
        run.write_report(lambda: logistic_report(survey, fit, prediction, coverage))
        return conclude(run, fit.model, prediction)
