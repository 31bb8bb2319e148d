"""The report of the Compare methods tool."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..raster.survey import Survey
from ..tasks.validate.comparison import Comparison, describe
from ..validation.consensus import CONSENSUS, DISAGREEMENT
from ..validation.skill import Skill
from ..wording import listed, number, percent
from . import styles
from .page import Caution, Plot, Report, Table
from .plots import BLUE, GREY, draw_success, literal, map_plot, tidy
from .skill import INTERVALS, auc_text, doubts, skill_table

TITLES = {
    "wofe_classic": "Classic weights",
    "wofe_graded": "Graded weights",
    "modifiedwofe": "Modified weights",
    "logisticregression": "Logistic regression",
    "evidentialbelief": "Evidential belief",
    CONSENSUS: "Consensus",
}
Gains = Sequence[Mapping[str, Any]]


def comparison_report(survey: Survey, comparison: Comparison, cautions: Sequence[str]) -> Report:
    held_out = {TITLES[name]: skill for name, skill in comparison.held_out.items()}
    fit = {TITLES[name]: comparison.fit[name] for name in comparison.held_out}
    consensus = comparison.held_out[CONSENSUS]
    gains = sorted((row for row in comparison.gains if row["method"] == CONSENSUS), key=lambda row: -row["auc_gain"])
    report = Report("Comparison of methods", [*_verdict(comparison, held_out, gains), *map(Caution, cautions)])
    report.figures = {
        "deposits used": number(len(consensus.ranks)),
        "the consensus's held-out AUC": f"{consensus.auc:.3f}",
        "its AUC on training deposits": f"{comparison.fit[CONSENSUS].auc:.3f}",
        "of held-out deposits in its best 10 %": percent(consensus.curve.capture(0.1), 2),
    }
    caption = "Left: the further the fit lies from the held-out AUC, the more it flatters. Right: prediction rates."
    report.add(
        "Held-out skill",
        skill_table("Method", held_out),
        f"{describe(comparison.folds)} {INTERVALS}",
        Plot(partial(_draw_ranking, held_out, fit), caption, (9.4, 4)),
        skill_table("Method", fit, "The fit to the training deposits"),
    )
    if gains:
        caption = "The held-out AUC that the consensus loses without each layer. Layers that repeat another add little."
        plot = Plot(partial(_draw_gains, gains), caption, (8.6, 1 + 0.3 * len(gains)))
        report.add("What each layer adds", plot, _gain_table(comparison.gains, [row["layer"] for row in gains]))
    _add_maps(report, survey, comparison)
    return report


def _verdict(comparison: Comparison, held_out: Mapping[str, Skill], gains: Gains) -> list[str | Caution]:
    (leader, best), consensus = next(iter(held_out.items())), comparison.held_out[CONSENSUS]
    verdict: list[str | Caution] = [
        f"On deposits that it had not seen, '{leader}' does best, with an AUC of {auc_text(best)}.",
        *doubts(held_out),
        f"The consensus puts {percent(consensus.curve.capture(0.1), 2)} of them in its best 10 % of the area.",
    ]
    if useful := [f"'{row['layer']}'" for row in gains if row["gain_low"] > 0]:
        verdict.append(f"It clearly gains from {listed(useful)}.")
    if comparison.folds.block_size is None:
        verdict.append(
            Caution("Leave-one-out trains on a deposit's neighbours, so it flatters where deposits cluster.")
        )
    return verdict


def _add_maps(report: Report, survey: Survey, comparison: Comparison) -> None:
    deposits = survey.stack.grid.centres(survey.deposits.rows, survey.deposits.columns)
    written = comparison.rasters[CONSENSUS]
    plots = [map_plot(written, styles.prospectivity(written), "The methods' mean area rank.", deposits)]
    if spread := comparison.rasters.get(DISAGREEMENT):
        caption = "The standard deviation of their ranks. On dark ground the choice of method matters most."
        plots.append(map_plot(spread, styles.measurements(spread), caption))
    report.add("Consensus and disagreement", *plots)


def _draw_intervals(axes: Any, rows: Mapping[str, Sequence[float]], chance: float, label: str) -> None:
    """Each row is a value and the ends of its interval."""
    places, (values, low, high) = -np.arange(len(rows)), zip(*rows.values())
    axes.axvline(chance, linestyle=":", color=GREY)
    axes.hlines(places, low, high, color=BLUE)
    axes.plot(values, places, "o", color=BLUE, label="Held out")
    axes.set(yticks=places, yticklabels=list(map(literal, rows)), ylim=(0.4 - len(rows), 0.6))
    tidy(axes, f"{label}, with its 95 % interval")


def _draw_ranking(held_out: Mapping[str, Skill], fit: Mapping[str, Skill], figure: Any) -> None:
    ranking, curves = figure.subplots(1, 2)
    _draw_intervals(ranking, {name: (skill.auc, *skill.interval()) for name, skill in held_out.items()}, 0.5, "AUC")
    ranking.plot([skill.auc for skill in fit.values()], -np.arange(len(fit)), "x", color="black", label="Fit")
    ranking.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=2, frameon=False, fontsize=9)
    draw_success(curves, {name: skill.curve for name, skill in held_out.items()})


def _draw_gains(gains: Gains, figure: Any) -> None:
    rows = {row["layer"]: (row["auc_gain"], row["gain_low"], row["gain_high"]) for row in gains}
    _draw_intervals(figure.subplots(), rows, 0, "Gain in AUC")


def _gain_table(gains: Gains, layers: Sequence[str]) -> Table:
    rows: dict[str, dict[str, Any]] = {layer: {"layer": layer} for layer in layers}
    for row in gains:
        rows[row["layer"]][row["method"]] = round(row["auc_gain"], 3) + 0.0
    return Table.of({"layer": "Layer", **TITLES}, rows.values(), "The gain in AUC for each method")
