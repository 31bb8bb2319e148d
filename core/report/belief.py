"""The report of an evidential belief run, laid out for spotting spurious evidence."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..belief.fit import BeliefFit, LayerFit
from ..learning.learner import Review
from ..tasks.methods.mapping import ProspectivityMap
from ..wording import counted, listed, percent
from .page import Block, Caution, Plot, Report, Table
from .plots import BLUE, GREY, RED, literal, tidy

AMBER = "#d98a00"
MOST_BARS = 40
MOST_PLOTS = 30
HEADINGS = {
    "class": "Code",
    "label": "Class",
    "area_km2": "Area (km²)",
    "deposits": "Deposits",
    "bel": "Bel",
    "dis": "Dis",
    "unc": "Unc",
    "pls": "Pls",
    "note": "Note",
}


def add_sections(report: Report, fit: BeliefFit, mapped: ProspectivityMap, review: Review) -> None:
    report.conclude("Belief ranks the ground. It is not a probability.")
    if doubtful := [f"'{layer.beliefs.name}'" for layer in fit.layers if layer.doubts()]:
        report.conclude(Caution(f"Some evidence may be spurious: see {listed(doubtful)} below."))
    for index, layer in enumerate(fit.layers):
        blocks: list[Block] = [_strongest(layer), *map(Caution, layer.doubts())]
        blocks += [_plot(layer)] if index < MOST_PLOTS and layer.beliefs.bel.any() else []
        rows = layer.rows(fit.model.unit_km2, fit.cell_km2)
        report.add(layer.beliefs.name, *blocks, Table.of(HEADINGS, rows, "Beliefs per class"))


def _strongest(layer: LayerFit) -> str:
    if not layer.beliefs.bel.any():
        return ""
    best, (area, deposits) = int(np.argmax(layer.beliefs.bel)), layer.counts
    text = (
        f"Belief is highest in '{layer.beliefs.binning.labels()[best]}', with {counted(deposits[best], 'deposit')} "
        f"in {percent(area[best] / area.sum(), 2)} of the area."
    )
    if layer.ranges is None:
        text += " If a class with deposits can't host them, as with sediment cover, buffer the units beneath it."
    return text


def _plot(layer: LayerFit) -> Plot:
    shown = np.flatnonzero(layer.beliefs.seen)
    caption = "Belief per class, with the number of deposits above each bar."
    if len(shown) > MOST_BARS and layer.ranges is None:
        shown = np.sort(shown[np.argsort(-layer.beliefs.bel[shown], kind="stable")[:MOST_BARS]])
        caption += f" Only the {MOST_BARS} classes with the highest belief are shown."
    return Plot(partial(_draw, layer, shown), caption, (8.6, 3.8))


def _draw(layer: LayerFit, shown: np.ndarray, figure: Any) -> None:
    axes, places = figure.subplots(), np.arange(len(shown))
    bel, single, gap = layer.beliefs.bel[shown], layer.single[shown], layer.alternating[shown]
    for chosen, colour, label in (((bel > 0) & ~single, BLUE, "Belief"), (single, AMBER, "Rests on one deposit")):
        if chosen.any():
            axes.bar(places[chosen], bel[chosen], color=colour, label=label)
    for chosen, colour, label in (((bel == 0) & ~gap, GREY, "Barren"), (gap, RED, "Barren between fertile ranges")):
        if chosen.any():
            axes.plot(places[chosen], bel[chosen], "x", color=colour, clip_on=False, zorder=3, label=label)
    ticks, labels = places[:: -(-len(shown) // MOST_BARS)], layer.beliefs.binning.labels()
    for place in ticks[bel[ticks] > 0]:
        count = f"{layer.counts.deposits[shown[place]]:.0f}"
        axes.annotate(count, (place, bel[place]), (0, 2), textcoords="offset points", ha="center", fontsize=8)
    axes.set_xticks(ticks)
    axes.set_xticklabels([literal(labels[code]) for code in shown[ticks]], rotation=40, ha="right")
    axes.set(xlim=(-0.7, len(shown) - 0.3), ylim=(0, 1.12 * bel.max()))
    tidy(axes, "", "Bel")
    axes.grid(False, axis="x")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=4, frameon=False, fontsize=9)
