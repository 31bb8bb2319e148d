"""Skill in words, tables and plots, as the reports that judge maps share it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..validation.skill import CAPTURES, Skill, margin
from ..validation.trial import Trial
from ..wording import listed, number, percent
from .method import FEW_DEPOSITS
from .page import Caution, Plot, Report, Table
from .plots import BLUE, GREY, SERIES, draw_success, literal, tidy

INTERVALS = (
    "The search area is the share of the ground, best first, that holds half the deposits: 50 % is chance. AUC is "
    "the share of the ground that the average deposit outranks: 0.5 is chance and 1 is perfect. Its 95 % interval "
    "allows for how the deposits cluster and how smooth the map is."
)
WEAK_AUC = 0.6


def auc_text(skill: Skill) -> str:
    low, high = skill.interval()
    return f"{skill.auc:.2f} ({low:.2f}–{high:.2f})"


def skill_table(heading: str, skills: Mapping[str, Skill], folded: str = "") -> Table:
    """Held-out skills have their AUC in the permissive ground, and others their ROC's."""
    held_out = any(math.isfinite(skill.permissive_auc) for skill in skills.values())
    headings = [heading, "Search area", "AUC (95 % interval)", "AUC in permissive ground" if held_out else "ROC AUC"]
    rows: list[list[Any]] = []
    for name, skill in skills.items():
        other_auc = round(skill.permissive_auc if held_out else skill.roc_auc, 2)
        captures = [percent(skill.curve.capture(best / 100), 2) for best in CAPTURES]
        rows.append([name, percent(skill.search_area, 2), auc_text(skill), other_auc, *captures])
    return Table([*headings, *(f"In the best {best} %" for best in CAPTURES)], rows, folded)


def best_of(skills: Mapping[str, Skill]) -> str:
    return min(skills, key=lambda name: (round(skills[name].search_area, 9), -skills[name].auc))


def beats_chance(skill: Skill) -> bool:
    return skill.interval()[0] > 0.5


def lead(skills: Mapping[str, Skill]) -> list[str]:
    """Whether the best of several can be told from the others."""
    leader = best_of(skills)
    best = skills[leader]
    level = [
        f"'{name}'"
        for name, skill in skills.items()
        if name != leader and not best.auc - skill.auc > margin(best.ranks - skill.ranks, best.blocks)
    ]
    if level:
        return [f"These deposits cannot tell '{leader}' from {listed(level)}."]
    return [f"The lead of '{leader}' is significant."] if len(skills) > 1 else []


def doubts(skill: Skill) -> list[Caution]:
    cautions = []
    if not beats_chance(skill):
        cautions.append("The AUC's interval reaches 0.5: the map is not shown to be better than chance.")
    if len(skill.ranks) < FEW_DEPOSITS:
        cautions.append(f"With fewer than {FEW_DEPOSITS} deposits, one more or less can change the verdict.")
    return list(map(Caution, cautions))


def held_out_verdict(subject: str, skill: Skill | None, trial: Trial) -> list[str | Caution]:
    """What a test on hidden camps says of a map. `subject` starts a sentence, as 'The consensus' does."""
    if skill is None:
        return [Caution(trial.folds.describe())]
    verdict: list[str | Caution] = [
        f"{subject} finds half the hidden deposits in its best {percent(skill.search_area, 2)} of the ground, where "
        f"chance needs 50 %. Its AUC is {auc_text(skill)}."
    ]
    if math.isfinite(skill.permissive_auc):
        verdict.append(
            f"Within the permissive ground alone, which is {percent(trial.permissive_share, 2)} of the area, its AUC "
            f"is {skill.permissive_auc:.2f}."
        )
    if beats_chance(skill) and skill.permissive_auc < WEAK_AUC:
        verdict.append(Caution("The map finds the right belts, but says little of where to look within them."))
    if not trial.folds.gap:
        verdict.append(Caution("Leave-one-out trains on a deposit's neighbours, so it flatters where they cluster."))
    return [*verdict, *doubts(skill)]


def held_out_figures(skill: Skill | None) -> dict[str, str]:
    if skill is None:
        return {}
    figures = {
        "of the ground holds half the hidden deposits": percent(skill.search_area, 2),
        "AUC on hidden camps": f"{skill.auc:.2f}",
    }
    if math.isfinite(skill.permissive_auc):
        figures["AUC within the permissive ground"] = f"{skill.permissive_auc:.2f}"
    return figures | {"deposits": number(len(skill.ranks))}


def add_held_out(report: Report, skills: Mapping[str, Skill], trial: Trial) -> None:
    """A section on those skills, best first, if there are any."""
    if skills:
        curves = {name: skill.curve for name, skill in list(skills.items())[: len(SERIES)]}
        report.add(
            "Hidden camps",
            skill_table("Method", skills),
            f"{trial.folds.describe()} {INTERVALS}",
            auc_plot(skills, "Finding the right belt is easier than finding the ore within it."),
            Plot(
                lambda figure: draw_success(figure.subplots(), curves),
                "Prediction rates. Each reaches 50 % of the deposits at its search area.",
                (8.6, 4),
            ),
        )


def auc_plot(skills: Mapping[str, Skill], caption: str) -> Plot:
    return Plot(partial(_draw_aucs, skills), caption, (8.6, 1.2 + 0.22 * len(skills)))


def draw_intervals(axes: Any, rows: Mapping[str, Sequence[float]], chance: float, label: str) -> None:
    """Each row is a value and the ends of its interval."""
    places, (values, low, high) = -np.arange(len(rows)), zip(*rows.values())
    axes.axvline(chance, linestyle=":", color=GREY)
    axes.hlines(places, low, high, color=BLUE)
    axes.plot(values, places, "o", color=BLUE, label="All the ground")
    axes.set(yticks=places, yticklabels=list(map(literal, rows)), ylim=(0.4 - len(rows), 0.6))
    tidy(axes, f"{label}, with its 95 % interval")


def _draw_aucs(skills: Mapping[str, Skill], figure: Any) -> None:
    axes = figure.subplots()
    draw_intervals(axes, {name: (skill.auc, *skill.interval()) for name, skill in skills.items()}, 0.5, "AUC")
    within = [skill.permissive_auc for skill in skills.values()]
    axes.plot(within, -np.arange(len(skills)), "x", color="black", label="Permissive ground")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=2, frameon=False, fontsize=9)
