"""The report of any fitted method: its verdict, its map, the method's own sections and its success rate."""

from __future__ import annotations

from ..raster.prediction import Prediction
from ..tasks.result import report_module
from ..tasks.study import StudyFit
from ..wording import counted, number, percent
from .method import FEW_DEPOSITS, add_success, prospectivity_map
from .page import Caution, Report, Table

GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.6, "weakly"), (0, "little better than chance"))


def describe(fitted: StudyFit) -> Report:
    mapped, learner = fitted.map or fitted.predict(), fitted.learner
    training = mapped.prediction.training
    report = Report(learner.describe(), _fit_verdict(mapped.prediction))
    if training.curve is not None:
        report.figures = {
            "deposits used": number(training.deposits),
            "km² of training area": number(training.area_km2),
            "area under the success-rate curve": number(training.curve.auc, 3),
            "of deposits in the best 10 % of the area": percent(training.curve.capture(0.1), 2),
        }
    report.add("Map", prospectivity_map(mapped))
    if learner.report:
        report_module(learner.report).add_sections(report, fitted.fit, mapped, fitted.review)
    else:
        report.add("What it learned", Table.of({column: column for column in fitted.fit.columns}, fitted.fit.table()))
    report.conclude(*(Caution(text) for text in [*fitted.warnings(), *mapped.warnings] if not report.shows(text)))
    add_success(report, mapped.model, mapped.prediction)
    return report


def _fit_verdict(prediction: Prediction) -> list[str | Caution]:
    training, elsewhere = prediction.training, prediction.elsewhere
    if training.curve is None:
        return []
    grade = next(words for least, words in GRADES if training.curve.auc >= least)
    verdict: list[str | Caution] = [
        f"The map fits the known deposits {grade}: its best 10 % of the area holds "
        f"{percent(training.curve.capture(0.1), 2)} of the {counted(training.deposits, 'deposit')} it was trained on."
    ]
    if elsewhere.curve is None:
        verdict.append("A fit flatters. Test the map on deposits that it has not seen before you drill on it.")
    else:
        verdict.append(
            f"Beyond the training area, a fairer test, the best 10 % holds {percent(elsewhere.curve.capture(0.1), 2)} "
            f"of {counted(elsewhere.deposits, 'deposit')} (AUC {number(elsewhere.curve.auc, 3)})."
        )
    if training.deposits < FEW_DEPOSITS:
        verdict.append(Caution(f"With fewer than {FEW_DEPOSITS} deposits, one more or less can change the map."))
    return verdict
