"""The parts that the reports of all fitted methods have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..learning.coverage import Coverage
from ..learning.model import PROBABILITY, Model
from ..learning.success import SuccessCurve
from ..raster.prediction import Prediction
from ..tasks.methods.mapping import ProspectivityMap
from ..wording import number, percent
from . import styles
from .page import Block, Plot, Report, Table
from .plots import draw_success, map_plot

FEW_DEPOSITS = 20


def prospectivity_map(mapped: ProspectivityMap) -> Plot:
    written, survey = mapped.raster, mapped.survey
    deposits = None if survey is None else written.grid.centres(survey.deposits.rows, survey.deposits.columns)
    caption = f"{written.output.bands[0]}, coloured by rank."
    if mapped.model.score == PROBABILITY:
        caption += f" It is the chance of a deposit in a unit cell of {number(mapped.model.unit_km2)} km²."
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


def coverage_table(coverage: Sequence[Coverage], cell_km2: float) -> Table:
    headings = ["Layer", "Missing (km²)", "Share", "In unseen classes or outside the training range (km²)", "Share"]
    rows = [
        [
            layer.name,
            layer.missing * cell_km2,
            percent(layer.missing / layer.cells),
            layer.unfamiliar * cell_km2,
            percent(layer.unfamiliar / layer.cells),
        ]
        for layer in coverage
    ]
    return Table(headings, rows)
