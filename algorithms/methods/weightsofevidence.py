from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...core.counting.conditions import MAX_CONDITIONS, Conditions
from ...core.learning.training import Training
from ...core.report.wofe import wofe_report
from ...core.wofe.fit import WofeFit, fit_wofe
from ...core.wofe.independence import SUSPECT_RATIO, OverallTest, agterberg_cheng
from ...core.wording import number
from .. import parameters as p
from ..run import Run
from ..tool import Tool
from .method import conclude, fit_outputs, probability_outputs, survey_evidence, training_inputs, write_maps
from .weighting import WEIGHT_COLUMNS, read_settings, weighting_inputs


class WeightsOfEvidence(Tool):
    ID = "weightsofevidence"
    TITLE = "Weights of evidence"
    PAGE = "weights-of-evidence"
    TAGS = ("wofe", "bayes", "posterior", "contrast", "arcsdm")
    HELP = """
        Maps the chance of a deposit from how the known deposits favour each evidence layer.

        Give rasters of classes as categorical and rasters of measurements as continuous. Layers on other grids are
        aligned, and a layer counts for nothing where it has no data.

        The method assumes that each layer tells something new. The report tests this; if the map expects far more
        deposits than are known, use modified weights of evidence.
    """

    def declare(self) -> Iterable[Any]:
        yield from training_inputs()
        yield from weighting_inputs()
        yield from probability_outputs("STD", "MISSING_STD", "CONFIDENCE")
        yield from fit_outputs("Weights table", "Weights and contrasts for every class and candidate cut-off.")
        yield p.number_output("CI_RATIO", "Expected deposits per known one")
        yield p.number_output("CI_P_VALUE", "Agterberg–Cheng p-value")

    def execute(self, run: Run) -> dict[str, Any]:
        settings = read_settings(run)
        survey = survey_evidence(run)
        training = survey.training(run.job)
        fit = fit_wofe(training, settings)
        prediction = write_maps(run, survey, fit.model)

        ratio = prediction.training.expected / training.deposit_count
        overall = _overall_test(fit, training, prediction.conditions)
        if isinstance(overall, str):
            run.job.info(overall)
        if ratio > SUSPECT_RATIO and len(fit.layers) > 1:
            run.job.warn(f"The map expects {number(ratio, 3)} times the known deposits: its layers overlap.")
        if run.wants("TABLE"):
            run.write_table("TABLE", WEIGHT_COLUMNS, fit.table())
        run.write_report(lambda: wofe_report(survey, fit, prediction, overall))
        p_value = None if isinstance(overall, str) else overall.p_value
        return {**conclude(run, fit.model, prediction), "CI_RATIO": ratio, "CI_P_VALUE": p_value}


def _overall_test(fit: WofeFit, training: Training, conditions: Conditions | None) -> OverallTest | str:
    if fit.settings.weighting != "classic":
        return "There is no Agterberg–Cheng test, which is for classic weights only."
    conditions = conditions or training.conditions(fit.model.binnings)
    if conditions is None or len(conditions.area) > MAX_CONDITIONS:
        return f"There is no Agterberg–Cheng test: the layers make over {MAX_CONDITIONS:,} unique conditions."
    return agterberg_cheng(fit.model, conditions)
