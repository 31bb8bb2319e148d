"""The report of the Screen evidence tool."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..tasks.validate.screenevidence import Screening
from ..tasks.validate.trials import leaks
from ..wording import counted, listed, number, percent
from .page import Caution, Plot, Report, Table
from .plots import literal
from .skill import INTERVALS, auc_plot, auc_text, beats_chance

MOST_TO_DRAW = 80
MOST_WITH_NUMBERS = 14
THIN_COVERAGE = 0.8


def describe(screening: Screening) -> Report:
    skills = {layer.name: layer.skill for layer in screening.layers if layer.skill is not None}
    useful, redundant = [name for name, skill in skills.items() if beats_chance(skill)], screening.redundant()
    figures = {"layers": number(len(screening.layers)), "groups of redundant layers": number(len(redundant))}
    if skills:
        figures["better than chance alone"] = number(len(useful))
    report = Report("Screening of the evidence", _verdict(screening, useful), figures)

    report.add("Each layer alone", _layer_table(screening), f"{screening.trial.folds.describe()} {INTERVALS}")
    if skills:
        shown = dict(list(skills.items())[:MOST_TO_DRAW])
        caption = "A layer whose interval reaches 0.5 may still help together with others."
        report.add("Skill on hidden camps", auc_plot(shown, caption))
    if len(screening.layers) > 1:
        caption = "Rank correlations, with like layers side by side. Classes are ordered by their weights."
        height = float(np.clip(3 + 0.25 * len(screening.layers), 4, 8.4))
        report.add("Correlations", Plot(partial(_draw_matrix, screening), caption, (height + 1, height)))
    if redundant:
        rows = [[group, names[0], ", ".join(names[1:])] for group, names in enumerate(redundant, 1)]
        report.add("Redundant layers", Table(["Group", "Its best layer", "Layers that repeat it"], rows))
    return report


def _verdict(screening: Screening, useful: list[str]) -> list[str | Caution]:
    best, verdict = screening.layers[0], list[Any]()
    if best.skill is None:
        verdict.append(Caution(screening.trial.folds.describe()))
    elif not useful:
        verdict.append(Caution("No layer alone finds hidden camps clearly better than chance."))
    else:
        names = listed([f"'{name}'" for name in useful])
        verdict.append(f"Clearly better than chance alone: {names}.")
        verdict.append(
            f"'{best.name}' needs the least ground: half the hidden deposits lie in its best "
            f"{percent(best.skill.search_area, 2)}."
        )
    if redundant := screening.redundant():
        repeats = counted(sum(len(group) - 1 for group in redundant), "layer")
        verdict.append(f"Keeping only the best of each redundant group would spare {repeats}.")
    if thin := [f"'{layer.name}'" for layer in screening.layers if layer.coverage < THIN_COVERAGE]:
        verdict.append(f"Data cover under {percent(THIN_COVERAGE)} of the area in {listed(thin)}.")
    if useful:
        verdict.append("Keeping only the layers that pass here flatters any later test on the same deposits.")
    return [*verdict, *map(Caution, leaks(screening.study))]


def _layer_table(screening: Screening) -> Table:
    headings = [
        "Layer",
        "Search area",
        "AUC (95 % interval)",
        "Deposits favour",
        "Area with data",
        "Deposits with data",
    ]
    rows = []
    for name, skill, favours, coverage, deposit_coverage in screening.layers:
        figures = ["", ""] if skill is None else [percent(skill.search_area, 2), auc_text(skill)]
        rows.append([name, *figures, favours, percent(coverage), percent(deposit_coverage)])
    return Table(headings, rows)


def _draw_matrix(screening: Screening, figure: Any) -> None:
    order = [index for group in screening.groups for index in group if index < MOST_TO_DRAW]
    labels, matrix = [literal(screening.layers[index].name) for index in order], screening.correlations[order][:, order]
    axes, size = figure.subplots(), 8 if len(order) <= 30 else 6
    figure.colorbar(axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1), shrink=0.6)
    axes.set(xticks=range(len(order)), yticks=range(len(order)))
    axes.set_xticklabels(labels, rotation=90, fontsize=size)
    axes.set_yticklabels(labels, fontsize=size)
    if len(order) <= MOST_WITH_NUMBERS:
        for row, column in np.argwhere(np.isfinite(matrix)):
            value = matrix[row, column]
            colour = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, number(round(value, 2) + 0.0), ha="center", va="center", size=8, color=colour)
