"""The parts that the reports of all fitted methods have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..learning.model import PROBABILITY, Model
from ..learning.success import SuccessCurve
from ..raster.prediction import Prediction
from ..raster.survey import Survey
from ..wording import counted, listed, number, percent
from . import styles
from .page import Block, Caution, Plot, Report, Table
from .plots import draw_success, map_plot

FEW_DEPOSITS = 20
GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.6, "weakly"), (0, "little better than chance"))


def begin_report(
    title: str, survey: Survey, model: Model, prediction: Prediction, verdict: Sequence[str | Caution] = ()
) -> Report:
    """The verdict on the fit with the method's own added, the headline figures and the map."""
    training = prediction.training
    report = Report(title, [*_fit_verdict(prediction), *verdict, *_unseen_classes(survey, model)])
    if training.curve is not None:
        report.figures = {
            "deposits used": number(training.deposits),
            "km² of training area": number(training.area_km2),
            "area under the success-rate curve": number(training.curve.auc, 3),
            "of deposits in the best 10 % of the area": percent(training.curve.capture(0.1), 2),
        }
    report.add("Map", prospectivity_map(survey, model, prediction))
    return report


def prospectivity_map(survey: Survey, model: Model, prediction: Prediction) -> Plot:
    written = next(iter(prediction.rasters.values()))
    deposits = survey.stack.grid.centres(survey.deposits.rows, survey.deposits.columns)
    caption = f"{written.output.bands[0]}, coloured by rank."
    if model.score == PROBABILITY:
        caption += f" It is the chance of a deposit in a unit cell of {number(model.unit_km2)} km²."
    return map_plot(written, styles.prospectivity(written), caption, deposits)


def success_plot(curves: Mapping[str, SuccessCurve]) -> Plot:
    caption = "The share of the deposits found as ground is searched from the best cells down."
    return Plot(lambda figure: draw_success(figure.subplots(), curves), caption, (6.2, 4))


def add_success(report: Report, model: Model, prediction: Prediction) -> None:
    """The success-rate curve, and known against expected deposits inside and beyond the training area."""
    zones = {"Training area": prediction.training, "Rest of the study area": prediction.elsewhere}
    curves = {name: zone.curve for name, zone in zones.items() if zone.curve is not None}
    headings = {"name": "Ground", "area_km2": "Area (km²)", "deposits": "Known deposits"}
    headings |= {"expected": "Expected deposits"} if model.score == PROBABILITY else {}
    headings |= {"auc": "AUC", "5": "In the best 5 %", "10": "10 %", "15": "15 %"} if curves else {}
    rows = []
    for name, zone in zones.items():
        row: dict[str, Any] = {"name": name, **zone._asdict()}
        if zone.curve is not None:
            row["auc"] = zone.curve.auc
            row |= {str(best): percent(zone.curve.capture(best / 100)) for best in (5, 10, 15)}
        rows += [row] if zone.area_km2 else []
    blocks: list[Block] = [success_plot(curves)] if curves else []
    report.add("Success rate", *blocks, Table.of(headings, rows))


def unseen_classes(survey: Survey, model: Model) -> list[str]:
    """A sentence for each layer with classes that the model was not trained on."""
    sentences = []
    for layer, known in zip(survey.layers, model.classes()):
        if layer.classes is not None and known is not None:
            unseen = np.array(layer.classes.labels(), object)[~np.isin(layer.classes.values, known.values)].tolist()
            if unseen:
                count = counted(len(unseen), "class", "classes")
                sentences.append(
                    f"'{layer.name}' has {count} not seen in training, taken as missing: {listed(unseen)}."
                )
    return sentences


def _unseen_classes(survey: Survey, model: Model) -> list[Caution]:
    return [Caution(sentence) for sentence in unseen_classes(survey, model)]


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
