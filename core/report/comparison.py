"""The report of the Compare methods tool."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..consensus.model import CONSENSUS, DISAGREEMENT
from ..learning.learner import Learner
from ..tasks.validate.comparison import MethodComparison
from ..tasks.validate.trials import best_first, leaks
from ..wording import listed, percent
from . import styles
from .method import prospectivity_map
from .page import Caution, Plot, Report, Table
from .plots import map_plot
from .skill import add_held_out, best_of, draw_intervals, held_out_figures, held_out_verdict, lead, skill_table

Gains = Sequence[Mapping[str, Any]]


def describe(comparison: MethodComparison) -> Report:
    titles = titles_of(comparison.learners) | {CONSENSUS: "Consensus"}
    held_out = {titles[name]: skill for name, skill in best_first(comparison.held_out).items()}
    verdict = held_out_verdict("The consensus", comparison.skill, comparison.trial)
    members = listed([f"'{titles[name]}'" for name in comparison.members])
    made_of = f"the mean area rank of {members}" if len(comparison.members) > 1 else f"the area rank of {members} alone"
    if comparison.skill is not None and len(comparison.learners) > 1:
        verdict.append(f"The map is {made_of}. Its figures allow for luck in that choice; the winner's own do not.")
    else:
        verdict.append(f"The map is {made_of}.")
    if methods := {title: skill for title, skill in held_out.items() if title != titles[CONSENSUS]}:
        best = best_of(methods)
        needed = f"Of the methods, '{best}' needs the least ground: {percent(methods[best].search_area, 2)}."
        verdict.append(" ".join([needed, *lead(methods)]))
    verdict += map(Caution, leaks(comparison.consensus.study))

    report = Report("Comparison of methods", verdict, held_out_figures(comparison.skill))
    add_held_out(report, held_out, comparison.trial)
    _add_maps(report, comparison)
    if comparison.gains:
        _add_gains(report, comparison.gains, titles)
    fits = {title: comparison.fits[name] for name, title in titles.items()}
    flattery = "Each method on the deposits that it learned from. The gap to its held-out figures is flattery."
    report.add("Fit", flattery, skill_table("Method", fits))
    return report


def titles_of(learners: Mapping[str, Learner]) -> dict[str, str]:
    """By name. Where two would read alike, their names tell them apart."""
    titles = [learner.describe() for learner in learners.values()]
    return {name: title if titles.count(title) == 1 else f"{title}: {name}" for name, title in zip(learners, titles)}


def _add_maps(report: Report, comparison: MethodComparison) -> None:
    plots = [prospectivity_map(comparison.map)]
    spread = comparison.map.prediction.rasters.get((DISAGREEMENT,))
    if spread and len(comparison.members) > 1:
        caption = "The standard deviation of the members' ranks. On dark ground the choice of method matters most."
        plots.append(map_plot(spread, styles.measurements(spread), caption))
    report.add("Consensus", *plots)


def _add_gains(report: Report, gains: Gains, titles: Mapping[str, str]) -> None:
    of_consensus = sorted((row for row in gains if row["method"] == CONSENSUS), key=lambda row: -row["auc_gain"])
    if useful := [f"'{row['layer']}'" for row in of_consensus if row["gain_low"] > 0]:
        report.conclude(f"The consensus clearly gains from {listed(useful)}.")
    caption = "The held-out AUC that the consensus loses without each layer. Layers that repeat another add little."
    plot = Plot(partial(_draw_gains, of_consensus), caption, (8.6, 1 + 0.3 * len(of_consensus)))
    rows: dict[str, dict[str, Any]] = {row["layer"]: {"layer": row["layer"]} for row in of_consensus}
    for row in gains:
        rows[row["layer"]][row["method"]] = round(row["auc_gain"], 3) + 0.0  # and never −0
    table = Table.of({"layer": "Layer", **titles}, rows.values(), "The gain in AUC for each method")
    report.add("What each layer adds", plot, table)


def _draw_gains(gains: Gains, figure: Any) -> None:
    rows = {row["layer"]: (row["auc_gain"], row["gain_low"], row["gain_high"]) for row in gains}
    draw_intervals(figure.subplots(), rows, 0, "Gain in AUC")
