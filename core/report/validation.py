"""The report of the Validate maps tool."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import Any, Callable

import numpy as np

from ..tasks.validate.trials import TEST, TRAINING
from ..tasks.validate.validation import Validation
from ..validation.evaluation import Evaluation
from ..wording import counted, number, percent
from .page import Caution, Plot, Report, Table
from .plots import GREY, SERIES, draw_success, literal, tidy
from .skill import INTERVALS, auc_text, best_of, doubts, lead, skill_table

Results = Mapping[str, Evaluation]  # by map
TITLES = {TRAINING: "Training deposits", TEST: "Test deposits"}


def describe(validation: Validation) -> Report:
    kinds = list(next(iter(validation.results.values())))
    sets = {kind: {name: by_set[kind] for name, by_set in validation.results.items()} for kind in kinds}
    skills = {kind: {name: result.skill for name, result in results.items()} for kind, results in sets.items()}
    judged = skills[kinds[-1]]
    best = judged[best_of(judged)]
    report = Report("Validation", _verdict(validation, judged, kinds[-1]))
    report.figures = {
        "of the ground holds half the deposits": percent(best.search_area, 2),
        "AUC": f"{best.auc:.3f}",
        f"{kinds[-1]} deposits": number(len(best.ranks)),
        "km² compared": number(validation.area_km2),
    }

    def plot(draw: Callable[[Any, Results], None], caption: str) -> Plot:
        return Plot(partial(_side_by_side, draw, sets), caption, (8.6 if len(sets) > 1 else 6.2, 4))

    tables = [skill_table(f"Map, on {kind} deposits", skills[kind]) for kind in reversed(kinds)]
    rates = "The success rate is for training deposits, and the prediction rate for test deposits."
    roc = "Deposits found against cells without a deposit searched."
    crossing = "Deposits above each score (solid) and area below it (dotted). The higher they cross, the better."
    contrast = "The best ground against the rest. Its peak is the best-supported place to cut the map."
    report.add("Scores", *tables, INTERVALS)
    report.add("Success and prediction rates", plot(_draw_rates, rates))
    report.add("ROC", plot(_draw_roc, roc))
    report.add("Prediction-area", plot(_draw_prediction_area, crossing))
    report.add("Studentized contrast", plot(_draw_contrast, contrast), _cuts(sets[kinds[-1]], kinds[-1]))
    return report


def _verdict(validation: Validation, skills: Mapping[str, Any], kind: str) -> list[str | Caution]:
    leader = best_of(skills)
    best = skills[leader]
    verdict: list[str | Caution] = [
        f"'{leader}' holds half the {counted(len(best.ranks), f'{kind} deposit')} in its best "
        f"{percent(best.search_area, 2)} of the ground. Its AUC is {auc_text(best)}.",
        *lead(skills),
        *doubts(best),
    ]
    if kind == TRAINING:
        verdict.append("If a map was made from these deposits, this is only its fit. Give test deposits too.")
    if (shared := validation.shared).any():
        rest = "" if shared.all() else f" Without them that AUC is {best.ranks[~shared].mean():.3f}."
        text = f"Test deposits that share a cell with a training deposit flatter the result: {number(shared.sum())}."
        verdict.append(Caution(text + rest))
    backwards = [name for name, skill in skills.items() if skill.interval()[1] < 0.5]
    return verdict + [Caution(f"'{name}' is worse than chance. Is its good end the other one?") for name in backwards]


def _side_by_side(draw: Callable[[Any, Results], None], sets: Mapping[str, Results], figure: Any) -> None:
    for axes, (kind, results) in zip(figure.subplots(1, len(sets), squeeze=False)[0], sets.items()):
        draw(axes, results)
        axes.set_title(TITLES[kind], fontsize=10, loc="left")


def _draw_rates(axes: Any, results: Results) -> None:
    draw_success(axes, {name: result.skill.curve for name, result in results.items()})


def _draw_roc(axes: Any, results: Results) -> None:
    draw_success(axes, {name: result.roc for name, result in results.items() if result.roc.area.any()})
    tidy(axes, "False positive rate (%)", "True positive rate (%)")


def _draw_prediction_area(axes: Any, results: Results) -> None:
    """Scores are shown as percentiles, so that maps on different scales share one line for the area."""
    axes.plot([0, 100], [0, 100], ":", color=GREY)
    for colour, (name, result) in zip(cycle(SERIES), results.items()):
        (area, deposits), crossing = result.skill.curve.points(), result.skill.crossing()
        label = f"{literal(name)} ({percent(1 - crossing, 2)} in {percent(crossing, 2)})"
        axes.plot(100 - 100 * area, 100 * deposits, color=colour, label=label)
        axes.plot(100 - 100 * crossing, 100 - 100 * crossing, "o", color=colour)
    axes.set(xlim=(0, 100), ylim=(0, 101))
    tidy(axes, "Score (percentile of the area)", "Deposits above, area below (%)")
    axes.legend(loc="lower left", edgecolor="none", fontsize=9)


def _draw_contrast(axes: Any, results: Results) -> None:
    axes.axhline(1.96, linestyle=":", color=GREY, label="1.96")
    for colour, (name, result) in zip(cycle(SERIES), results.items()):
        area, studentized = 100 * result.skill.curve.points()[0], result.patterns().studentized
        axes.plot(area, studentized, ".-", markersize=3, linewidth=1, color=colour, label=literal(name))
    axes.set_xlim(0, 100)
    tidy(axes, "Area, best first (%)", "C / s(C)")
    axes.legend(loc="upper right", frameon=False, fontsize=9)


def _cuts(results: Results, kind: str) -> Table:
    rows = []
    for name, result in results.items():
        studentized = np.where(np.isnan(result.cutoffs), np.nan, result.patterns().studentized)
        if not np.isnan(studentized).all():
            peak = int(np.nanargmax(studentized))
            shares = [percent(values[peak]) for values in result.skill.curve.points()]
            rows.append([name, studentized[peak], result.cutoffs[peak], *shares])
    return Table(["Map", "Peak C / s(C)", "At the score", "Area", TITLES[kind]], rows)
