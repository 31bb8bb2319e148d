"""The report on associations of elements."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..multivariate.components import Components
from ..multivariate.logratios import correlations
from ..raster.wkb import centres
from ..samples.headings import element_of
from ..tasks.anomalies.associations import Associations
from ..wording import listed, number, percent
from .page import Caution, Plot, Report, Table
from .plots import GREY, RED, literal, tidy
from .styles import COLD_TO_HOT
from .symbols import graded_symbols

PERCENTILES = (0, 25, 50, 75, 90, 95, 98, 100)
MOST_DOTS, MOST_ARROWS, MOST_NAMED = 5000, 30, 6
LABEL_WIDTH, LABEL_HEIGHT = 0.26, 0.15  # in the biplot's standard deviations
FEW_ELEMENTS = 5


def score_symbols(result: Associations) -> str:
    edges = np.nanpercentile(result.features.values[result.main_field], PERCENTILES).tolist()
    labels = [f"Best {100 - percentile} % (from {number(edge, 3)})" for percentile, edge in zip(PERCENTILES, edges)]
    return graded_symbols(result.features, result.main_field, ["The rest", *labels[1:-1]], COLD_TO_HOT, edges)


def describe(result: Associations) -> Report:
    components, kept = result.components, len(result.scores)
    labels = _labels(components.names)
    verdict: list[str | Caution] = [_meaning(components, index, labels) for index in range(kept)]
    if result.pathfinders:
        verdict.insert(0, f"The pathfinder score is high where {listed(result.pathfinders, 30)} are enriched.")
    if len(labels) < FEW_ELEMENTS:
        verdict.append(Caution("Among so few elements, log-ratios oppose each other by construction. Add the others."))
    figures = {
        "Samples": number(result.scores.shape[1]),
        "Elements": str(len(labels)),
        "Variance in the components kept": percent(components.shares[:kept].sum()),
    }
    report = Report("Element associations", verdict, figures)
    caption = "Elements whose arrows end close together keep a steady ratio. The dots are samples."
    biplots = [
        Plot(partial(_draw_biplot, result, labels, first), caption, (8.6, 6)) for first in (0, 2) if first + 1 < kept
    ]
    report.add("Components", *biplots, _loadings(components, kept))
    caption = "Robust correlations of the centred log-ratios, with like elements side by side."
    side = float(np.clip(2 + 0.14 * len(labels), 3.4, 8))
    report.add("Correlations", Plot(partial(_draw_correlations, components, labels), caption, (side + 0.6, side)))
    xy = centres(result.features.geometries or [])[:, :2]
    if np.isfinite(xy).any():
        scores = result.features.values[result.main_field]
        caption = f"The samples by {result.main_field}, with the highest on top."
        report.add("Map", Plot(partial(_draw_scores, xy, scores), caption, (8.6, 5.4)))
    return report


def _labels(fields: Sequence[str]) -> list[str]:
    """Symbols in place of headings such as 'Ag ICP-MS mg/kg', where that leaves no doubt."""
    symbols = [element_of(field) for field in fields]
    return [symbol if symbol and symbols.count(symbol) == 1 else field for symbol, field in zip(symbols, fields)]


def _meaning(components: Components, index: int, labels: Sequence[str]) -> str:
    loadings = components.loadings[index]

    def strongest(signed: np.ndarray) -> str:
        leading = np.argsort(-signed)[:MOST_NAMED]
        return listed([labels[element] for element in leading if signed[element] >= signed.max() / 2])

    share, high, low = percent(components.shares[index], 2), strongest(loadings), strongest(-loadings)
    return f"PC{index + 1}, with {share} of the variance, is high for {high}, and low for {low}."


def _loadings(components: Components, kept: int) -> Table:
    rows = [[name, *loadings] for name, loadings in zip(components.names, components.loadings[:kept].T.round(3))]
    headings = ["Element", *(f"PC{index + 1}" for index in range(kept))]
    return Table(headings, [*rows, ["Variance (%)", *(100 * components.shares[:kept])]], "Loadings")


def _draw_biplot(result: Associations, labels: Sequence[str], first: int, figure: Any) -> None:
    axes, components, pair = figure.subplots(), result.components, slice(first, first + 2)
    deviations = np.sqrt(np.maximum(components.variances[pair, None], 1e-12))
    dots = (result.scores[pair] / deviations)[:, :: result.scores.shape[1] // MOST_DOTS + 1]
    axes.plot(*dots, "o", markersize=2.2, mew=0, color=GREY, alpha=0.45)
    arrows = components.loadings[pair] * deviations
    lengths = np.hypot(*arrows)
    pathfinders = [components.names.index(field) for field in result.pathfinders]
    labelled: list[tuple[float, float]] = []
    for element in dict.fromkeys([*pathfinders, *np.argsort(-lengths)[:MOST_ARROWS].tolist()]):
        x, y = 3 * arrows[:, element] / lengths.max()
        colour = RED if components.names[element] in result.pathfinders else "#17245e"
        axes.annotate(
            "", (x, y), (0, 0), arrowprops={"arrowstyle": "->", "color": colour, "linewidth": 0.7, "alpha": 0.6}
        )
        outwards = 1 + 0.13 / max(np.hypot(x, y), 0.1)
        x, y = outwards * x, outwards * y
        # In a bundle of arrows, only the longest are named. The table of loadings has the rest.
        if all(abs(x - taken_x) > LABEL_WIDTH or abs(y - taken_y) > LABEL_HEIGHT for taken_x, taken_y in labelled):
            axes.text(x, y, literal(labels[element]), color=colour, fontsize=9, ha="center", va="center")
            labelled.append((x, y))
    axes.set(xlim=(-4, 4), ylim=(-3.4, 3.4), aspect="equal")
    tidy(axes, *(f"PC{index + 1} ({percent(components.shares[index], 2)}), in SDs" for index in (first, first + 1)))


def _draw_correlations(components: Components, labels: Sequence[str], figure: Any) -> None:
    from scipy.cluster.hierarchy import leaves_list, linkage

    matrix, axes = correlations(components), figure.subplots()
    order = leaves_list(linkage(np.maximum(1 - matrix[np.triu_indices(len(matrix), 1)], 0), "average"))
    picture = axes.imshow(matrix[np.ix_(order, order)], cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    names = [literal(labels[element]) for element in order]
    axes.set(xticks=range(len(names)), yticks=range(len(names)))
    axes.set_xticklabels(names, rotation=90, fontsize=7)
    axes.set_yticklabels(names, fontsize=7)
    figure.colorbar(picture, shrink=0.6).ax.tick_params(labelsize=8)


def _draw_scores(xy: np.ndarray, scores: np.ndarray, figure: Any) -> None:
    axes, edges = figure.subplots(), np.nanpercentile(scores, PERCENTILES)
    for rank, colour in enumerate(COLD_TO_HOT):
        rows = np.flatnonzero((scores >= edges[rank]) & (scores <= edges[rank + 1]))
        label = f"from {number(edges[rank], 3)}"
        axes.plot(
            *xy[rows[:: len(rows) // MOST_DOTS + 1]].T, "o", ms=2.5 + 0.4 * rank, mew=0, color=colour, label=label
        )
    tidy(axes)
    axes.set_aspect("equal", "datalim")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=9)
