"""The report on principal components."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..multivariate.components import Components
from ..raster.writing import Written
from ..wording import listed, number, percent
from .page import Plot, Report, Table
from .plots import BLUE, GREY, RED, literal, map_plot, tidy
from .styles import Style

WEAK_CONTRAST = 0.1  # the product of the two loadings, which is 0.5 at best
MOST_SHOWN = 12  # components in the table, and layers in the plot


def describe(components: Components, index: int) -> str:
    loadings = components.loadings[index]
    strongest = [f"{components.names[layer]} ({number(loadings[layer], 2)})" for layer in np.argsort(-abs(loadings))]
    share = percent(components.shares[index])
    return f"PC{index + 1} holds {share} of the variance. Its loadings are {listed(strongest, 6)}."


def mineral_caution(components: Components, index: int, reflects: int, absorbs: int) -> list[str]:
    if -components.loadings[index, reflects] * components.loadings[index, absorbs] >= WEAK_CONTRAST:
        return []
    return [
        f"PC{index + 1} does not clearly set '{components.names[reflects]}' against '{components.names[absorbs]}', "
        "so it may not show the mineral. About four bands, with only one where it absorbs, work best."
    ]


def components_report(
    components: Components, shown: int, mineral: tuple[int, int] | None, written: Written, style: Style
) -> Report:
    verdict = [describe(components, shown)]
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
    report.add("Map", map_plot(written, style, f"Scores of PC{shown + 1}, in classes of equal area."))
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
