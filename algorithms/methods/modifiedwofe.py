from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.regression.modified import fit_modified
from ...core.regression.tables import modified_table
from ...core.report.regression import collinearity, modified_report, reversals
from ..run import Run
from ..tool import Tool
from .method import conclude, fit_outputs, probability_outputs, survey_evidence, training_inputs, write_maps
from .weighting import WEIGHT_COLUMNS, read_settings, weighting_inputs

COLUMNS: dict[str, type] = {
    **{name: kind for name, kind in WEIGHT_COLUMNS.items() if name not in ("note", "kind")},
    **dict.fromkeys(("modified_weight", "s_modified_weight", "coefficient", "s_coefficient"), float),
    "note": str,
    "kind": str,
}


class ModifiedWofe(Tool):
    ID = "modifiedwofe"
    TITLE = "Modified weights of evidence"
    PAGE = "regression"
    TAGS = ("mwofe", "wofe", "conditional independence", "missing data", "regression")
    HELP = """
        Maps the chance of a deposit by weights of evidence, corrected for layers that tell the same story.

        Each layer is weighed as usual. A regression then scales each layer's weights, so that the map expects exactly
        as many deposits as are known in the training area.

        A layer counts for nothing where it has no data, so a survey of part of the area can be used as it is.
    """

    def declare(self) -> Iterable[Any]:
        yield from training_inputs()
        yield from weighting_inputs()
        yield from probability_outputs("STD", "CONFIDENCE")
        yield from fit_outputs("Weights table", "The original and modified weights, and each layer's coefficient.")

    def execute(self, run: Run) -> dict[str, Any]:
        settings = read_settings(run)
        survey = survey_evidence(run, passes=5)
        fit = fit_modified(survey.training(run.job), settings)
        for warning in (*fit.estimate.warnings(), *collinearity(fit.estimate), *reversals(fit)):
            run.job.warn(warning)
        prediction = write_maps(run, survey, fit.model)
        if run.wants("TABLE"):
            run.write_table("TABLE", COLUMNS, modified_table(fit))
        run.write_report(lambda: modified_report(survey, fit, prediction))
        return conclude(run, fit.model, prediction)
