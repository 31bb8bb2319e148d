"""The sections of a report on a Gaussian process or on machine learning."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..counting.binning import Classes
from ..learning.learner import Review
from ..learning.model import UNFAMILIAR
from ..raster.prediction import NOTABLY_UNFAMILIAR
from ..supervised.encoding import CELLS_FOR_SCORES, even_sample
from ..supervised.fit import ScoringFit
from ..supervised.profile import BEST, RANGES, LayerProfile
from ..tasks.methods.mapping import ProspectivityMap
from ..wording import listed, percent
from .method import coverage_table, success_plot
from .page import Block, Plot, Report, Table
from .plots import BLUE, GREY, RED, literal, tidy
from .skill import auc_text

MOST_PANELS, PANELS_ACROSS = 9, 3
MOST_OPEN_ROWS = 15
LONGEST_TICK = 22


def add_sections(report: Report, fit: ScoringFit, mapped: ProspectivityMap, review: Review) -> None:
    _add_test(report, fit)
    _add_favourable_ground(report, fit, {layer.name: layer.band.unit for layer in mapped.stack.layers})
    if UNFAMILIAR in fit.model.results:
        report.add("Unfamiliar ground", *_unfamiliar_ground(fit, mapped))
    if any(layer.missing or layer.unfamiliar for layer in mapped.coverage):
        coverage = coverage_table(mapped.coverage, mapped.stack.grid.cell_km2)
        folded = f"{len(coverage.rows)} layers" if len(coverage.rows) > MOST_OPEN_ROWS else ""
        report.add("Missing data", "A gap in a layer counts as its average ground.", coverage._replace(folded=folded))


def _add_test(report: Report, fit: ScoringFit) -> None:
    if fit.held_out is None or fit.held_out.skill is None:
        return
    skill = fit.held_out.skill
    search_area = percent(skill.search_area, 2)
    report.figures = {"of the ground holds half the hidden deposits": search_area, **report.figures}
    report.add(
        "Test on hidden camps",
        f"Half the hidden deposits lay in the best {search_area} of the unexplored ground, with an AUC of "
        f"{auc_text(skill)}. {fit.held_out.folds.describe()}",
        success_plot({"Hidden deposits": skill.curve}),
        "This test sets how steeply the probability rises from poor ground to good. Its level is set so that the "
        "training area is expected to hold as many deposits as are known.",
    )


def _add_favourable_ground(report: Report, fit: ScoringFit, units: Mapping[str, str]) -> None:
    rows, shown = fit.table(), fit.profile[:MOST_PANELS]
    if leading := [f"'{row['layer']}'" for row in rows[:3] if row["contribution"] > rows[0]["contribution"] / 4]:
        report.conclude(f"The best ground owes most to {listed(leading)}.")
    headings = {"layer": "Layer", "contribution": "Contribution", "favourable": "Favourable ground"}
    if any(units.values()):
        headings["unit"] = "Unit"
    headings |= {"ground_median": "Median of all ground", "deposit_median": "At deposits"}
    if any(row["surroundings"] for row in rows):
        headings["surroundings"] = "Its surroundings"
    panel_rows = math.ceil(len(shown) / PANELS_ACROSS)
    caption = "How the ground and the deposits are shared among the values of the layers that contribute most."
    report.add(
        "What the favourable ground looks like",
        f"The favourable ground is the best {percent(BEST)} of the training area, and a range holds the middle 80 % of "
        "it. A contribution is what the layer adds to the logit there, on average. Layers that overlap share it.",
        Plot(lambda figure: _draw_profiles(figure, shown, units), caption, (8.6, 0.4 + 2.2 * panel_rows)),
        Table.of(
            headings,
            [row | {"contribution": round(row["contribution"], 2), "unit": units[row["layer"]]} for row in rows],
            f"{len(rows)} layers" if len(rows) > MOST_OPEN_ROWS else "",
        ),
    )


def _draw_profiles(figure: Any, layers: list[LayerProfile], units: Mapping[str, str]) -> None:
    across = min(len(layers), PANELS_ACROSS)
    for index, layer in enumerate(layers):
        axes = figure.add_subplot(math.ceil(len(layers) / across), across, index + 1)
        labels, codes = [*layer.binning.labels(), "no data"], np.flatnonzero(layer.ground + layer.deposits)
        if isinstance(layer.binning, Classes):
            codes = codes[np.argsort((layer.favourable + layer.ground / 2)[codes], kind="stable")][-RANGES:]
        places = np.arange(len(codes))
        axes.barh(places, 100 * layer.ground[codes], 0.8, color=GREY, alpha=0.45, label="All ground")
        axes.barh(places, 100 * layer.favourable[codes], 0.4, color=BLUE, label="Favourable ground")
        axes.plot(100 * layer.deposits[codes], places, "o", color=RED, markersize=4, label="Deposits")
        axes.set_yticks(places)
        axes.set_yticklabels([literal(_shortened(labels[code])) for code in codes])
        tidy(axes, "Share (%)", literal(units[layer.row["layer"]]), title=literal(_shortened(layer.row["layer"], 28)))
    figure.legend(*axes.get_legend_handles_labels(), loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3, frameon=False)


def _shortened(text: str, length: int = LONGEST_TICK) -> str:
    """The middle goes, since names often differ only at their ends."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def _unfamiliar_ground(fit: ScoringFit, mapped: ProspectivityMap) -> list[Block]:
    share = mapped.prediction.unfamiliar_share
    meaning = (
        "outside a layer's training range, in a class that training lacked, or in a combination of evidence that is "
        "rarer than 1 in 1,000 of the training cells"
    )
    if share < NOTABLY_UNFAMILIAR or mapped.survey is None:
        return [f"Under 1 % of the study area is unlike the training ground: {meaning}."]
    cells = even_sample(mapped.survey.sample.placed(), CELLS_FOR_SCORES)
    unfamiliar = fit.model_on_ground().predict(cells, [UNFAMILIAR])[UNFAMILIAR]
    x, y = mapped.stack.grid.centres(*np.asarray(cells.places).T)

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for chosen, colour, label in ((~unfamiliar, "#c9d0d6", "Familiar"), (unfamiliar, RED, "Unfamiliar")):
            axes.plot(x[chosen], y[chosen], "s", markersize=2, color=colour, label=label)
        tidy(axes)
        axes.set_aspect("equal")
        axes.ticklabel_format(useOffset=False, style="plain")
        axes.locator_params(nbins=5)
        axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=9, markerscale=4)

    return [
        f"{percent(share, 2)} of the study area is unlike the training ground: {meaning}. The map is a guess there.",
        Plot(draw, "Unfamiliar ground, at a sample of the cells.", (8.6, 4.6)),
    ]
