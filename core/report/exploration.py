"""The report of a whole exploration: the targets for the board, and then how the map was made and tested."""

from __future__ import annotations

import math

import numpy as np

from ..raster.shapes import LINE
from ..tasks.find.findtargets import Exploration
from ..wording import percent
from . import targets
from .method import success_plot
from .page import Caution, Report, Table
from .skill import INTERVALS, WEAK_AUC, beats_chance, skill_table

PROMISING = 0.25  # a search area that a reader would not take for chance


def describe(result: Exploration, pages: int = targets.PAGES) -> Report:
    lines = [layer.shapes for layer in result.layers if np.all(layer.shapes.dimensions == LINE)]
    skill = result.test.skill
    report = targets.describe(result.targets, _verdict(result), lines, pages)

    rows = [[each.source, each.made() or "Nothing", " ".join(each.remarks)] for each in result.stack.accounts]
    report.add_page(
        "What was made of each layer",
        f"The grid has {result.map.stack.grid.describe()}. {' '.join(result.stack.choices)}",
        Table(["Layer", "Evidence", "Remarks"], rows),
    )
    if skill is not None:
        report.add(
            "The test on hidden camps",
            f"The map is a {result.fit.learner.title}. {result.test.folds.describe()} {INTERVALS}",
            skill_table("Deposits", {"Hidden": skill}),
            success_plot({"Hidden deposits": skill.curve}),
        )
    return report


def _verdict(result: Exploration) -> list[str | Caution]:
    skill = result.test.skill
    if skill is None:
        return [Caution(f"This map could not be tested. {result.test.folds.describe()}")]
    finding = f"half of the hidden deposits lay in the best {percent(skill.search_area, 2)} of the ground"
    if not beats_chance(skill) and skill.search_area < PROMISING:
        return [
            Caution(
                "This evidence is not shown to predict the deposits better than chance. Don't drill on it alone: with "
                f"whole camps hidden from the map, {finding}, but with so few camps that may be luck."
            )
        ]
    if not beats_chance(skill):
        return [
            Caution(
                "This evidence predicts the deposits no better than chance, as far as a test can tell. Don't drill on "
                f"it alone: with whole camps hidden from the map, {finding}, and chance needs about 50 %."
            )
        ]
    verdict = f"When the map was made with whole camps hidden from it, {finding}. By chance it would take 50 %."
    if skill.permissive_auc < WEAK_AUC:
        return [verdict, Caution("The map finds the right belts, but says little of where to look within them.")]
    if math.isfinite(skill.permissive_auc):
        verdict += f" Within the known belts, they outranked {percent(skill.permissive_auc, 2)} of the ground."
    return [verdict]
