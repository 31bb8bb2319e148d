"""The report of a saved model on other ground."""

from __future__ import annotations

from ..learning.model import PROBABILITY
from ..tasks.methods.mapping import ProspectivityMap
from ..wording import counted, number, percent
from .method import coverage_table, prospectivity_map, success_plot
from .page import Caution, Report


def describe(mapped: ProspectivityMap) -> Report:
    model, zone = mapped.model, mapped.prediction.training  # the whole study area, since nothing is trained here
    verdict = [f"A saved model ({model.method}) of {counted(len(model.names), 'layer')} was applied as it is."]
    figures = {"km² mapped": number(zone.area_km2)}
    if model.score == PROBABILITY:
        figures["deposits expected"] = number(zone.expected)
        verdict.append(
            "The deposits that it expects assume that this ground is as rich and as well explored as the training area."
        )
    if zone.curve is not None:
        figures |= {
            "deposits known": number(zone.deposits),
            "area under the success-rate curve": number(zone.curve.auc, 3),
        }
        verdict.append(f"The best 10 % of the area holds {percent(zone.curve.capture(0.1), 2)} of the known deposits.")
    report = Report("Saved model applied", [" ".join(verdict), *map(Caution, mapped.warnings)], figures)
    report.add("Map", prospectivity_map(mapped))
    report.add("Evidence", coverage_table(mapped.coverage, mapped.stack.grid.cell_km2))
    if zone.curve is not None:
        report.add("Success rate", success_plot({"Known deposits": zone.curve}))
    return report
