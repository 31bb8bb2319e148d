"""The report on principal components."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..multivariate.components import Components
from ..tasks.prepare.components import ComponentScores
from ..wording import number, percent
from .page import Plot, Report, Table
from .plots import BLUE, GREY, RED, literal, map_plot, tidy
from .styles import COLD_TO_HOT, Style, measurements

MOST_SHOWN = 12  # components in the table, and layers in the plot


def style_of(scores: ComponentScores) -> Style:
    return measurements(scores.written, COLD_TO_HOT)


def describe(scores: ComponentScores) -> Report:
    components, shown, mineral = scores.components, scores.first, scores.mineral
    verdict = [scores.summary()]
    if mineral:
        reflects, absorbs = (components.names[layer] for layer in mineral)
        verdict.append(f"It scores high where '{reflects}' is bright and '{absorbs}' is dark, as the mineral is.")
    figures = {
        "Layers": str(len(components.names)),
        "Cells with data in all": number(components.cells),
        f"Variance in PC{shown + 1}": percent(components.shares[shown]),
    }
    report = Report("Principal components", verdict, figures)
    caption = f"Each component's share of the variance, and the strongest loadings of PC{shown + 1}."
    report.add("Variance and loadings", Plot(partial(_draw, components, shown), caption), _table(components, shown))
    report.add("Map", map_plot(scores.written, style_of(scores), f"Scores of PC{shown + 1}, in classes of equal area."))
    return report


def _table(components: Components, shown: int) -> Table:
    columns = sorted({*range(min(len(components.names), MOST_SHOWN)), shown})
    rows = {
        "Eigenvalue": components.variances,
        "Variance (%)": 100 * components.shares,
        "Cumulative (%)": 100 * components.shares.cumsum(),
    }
    loadings = zip(components.names, components.loadings.T.round(3))
    cells = [[name, *values[columns].tolist()] for name, values in [*loadings, *rows.items()]]
    return Table(["Layer", *(f"PC{index + 1}" for index in columns)], cells)


def _draw(components: Components, shown: int, figure: Any) -> None:
    scree, bars = figure.subplots(1, 2)
    numbers = np.arange(1, len(components.names) + 1)
    scree.bar(numbers, 100 * components.shares, color=[BLUE if index == shown + 1 else GREY for index in numbers])
    scree.locator_params(axis="x", integer=True)
    tidy(scree, "Component", "Variance (%)")
    layers = np.sort(np.argsort(-abs(components.loadings[shown]))[:MOST_SHOWN])
    loadings, places = components.loadings[shown, layers], -np.arange(len(layers))
    bars.barh(places, loadings, color=[RED if loading > 0 else BLUE for loading in loadings])
    bars.set(xlim=(-1, 1), yticks=places, yticklabels=[literal(components.names[layer]) for layer in layers])
    tidy(bars, f"Loading on PC{shown + 1}")
