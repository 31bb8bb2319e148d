"""The report of any fitted method: its verdict, its map, the method's own sections and its success rate."""

from __future__ import annotations

import numpy as np

from ..raster.prediction import Prediction
from ..tasks.result import report_module
from ..tasks.study import StudyFit
from ..wording import counted, number, percent
from .method import FEW_DEPOSITS, add_success, prospectivity_map
from .page import Caution, Report, Table

CHANCE_SPREADS = 2  # one-sided 95 % for eight trials
GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.6, "weakly"), (0, "little better than chance"))


def describe(fitted: StudyFit) -> Report:
    mapped, learner = fitted.map or fitted.predict(), fitted.learner
    training = mapped.prediction.training
    report = Report(learner.describe(), _fit_verdict(fitted, mapped.prediction))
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


def _fit_verdict(fitted: StudyFit, prediction: Prediction) -> list[str | Caution]:
    training, elsewhere = prediction.training, prediction.elsewhere
    if training.curve is None:
        return []
    tested = fitted.fit.tested_auc()
    verdict: list[str | Caution] = [
        _against_chance(training.curve.auc, fitted.chance_aucs())
        if tested is None
        else f"The method finds deposits that were hidden from it {_grade(tested)} (AUC {tested:.2f}).",
        f"The map's best 10 % of the area holds {percent(training.curve.capture(0.1), 2)} of the "
        f"{counted(training.deposits, 'deposit')} that it was trained on.",
    ]
    if elsewhere.curve is None and tested is None:
        verdict.append("A fit flatters. Test it on hidden camps, with Compare methods, before you drill on it.")
    if elsewhere.curve is not None:
        verdict.append(
            f"Beyond the training area, a fairer test, the best 10 % holds {percent(elsewhere.curve.capture(0.1), 2)} "
            f"of {counted(elsewhere.deposits, 'deposit')} (AUC {number(elsewhere.curve.auc, 3)})."
        )
    if training.deposits < FEW_DEPOSITS:
        verdict.append(Caution(f"With fewer than {FEW_DEPOSITS} deposits, one more or less can change the map."))
    return verdict


def _against_chance(auc: float, chance: np.ndarray) -> str | Caution:
    """Many layers and few deposits fit well by chance, so the grade counts only what the fit adds to that."""
    if len(chance) < 2:
        return f"The map fits the known deposits with an AUC of {auc:.2f}."
    figures = f"its AUC is {auc:.2f}, and deposits moved at random are fitted with about {chance.mean():.2f}."
    if auc <= chance.mean() + CHANCE_SPREADS * chance.std(ddof=1):
        return Caution(f"The map fits the known deposits no better than chance would: {figures}")
    beyond_chance = (auc - chance.mean()) / (1 - chance.mean())
    return f"The map fits the known deposits {_grade(0.5 + beyond_chance / 2)}: {figures}"


def _grade(auc: float) -> str:
    return next(words for least, words in GRADES if auc >= least)
